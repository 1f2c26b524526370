"""`scfg surprisal` with spillover on a table of a word a row: with many readers of each text, and with one."""

import scfgkit
from tests.benchmarks.measure import command

SIZES = 250_000, 1_000_000


def write_table(path, rows, readers):
    texts = scfgkit.load("rohde-plaut/e").stream(rows, seed=1)
    with open(path, "w") as file:
        file.write("participant,item,zone,word,rt\n")
        for item, words in enumerate(texts):
            for reader in range(readers):
                file.writelines(
                    f"p{reader},{item},{at},{word},{(rows + at) % 700}\n" for at, word in enumerate(words, 1)
                )
                if (rows := rows - len(words)) <= 0:
                    return


def main(scratch):
    table, output = scratch / "times.csv", scratch / "joined.csv"
    print(f"{'scfg surprisal --spillover 2':32}{'s':>9}{'CPU s':>9}{'MB':>7}")
    for readers in (100, 1):
        for rows in SIZES:
            write_table(table, rows, readers)
            cost = command("scfg", "surprisal", "rohde-plaut/e", table, "--spillover", 2, "-o", output)
            print(
                f"{rows:13,} rows, {readers:4} readers{cost.seconds:9.1f}{cost.cpu_seconds:9.1f}{cost.megabytes:7.0f}"
            )
