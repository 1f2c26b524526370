"""`srn eval` over a vocabulary of 1,254 words, where the rows of a million sentences would take 118 GB."""

from tests.benchmarks.measure import command
from tests.benchmarks.workloads import outside_grammar

SIZES = 10_000, 1_000_000


def main(scratch):
    if not (grammar := outside_grammar("white_cotterell.gr")):
        return
    model = scratch / "net.npz"
    command("srn", "train", grammar, "--sentences", 500, "--epochs", 1, "-o", model)
    command("srn", "eval", model, grammar, "--sentences", 1000)  # compiles the kernels, if they are not cached
    print(f"{'srn eval, white_cotterell.gr':32}{'s':>9}{'CPU s':>9}{'MB':>7}")
    for count in SIZES:
        cost = command("srn", "eval", model, grammar, "--sentences", count)
        print(f"{count:22,} sentences{cost.seconds:9.1f}{cost.cpu_seconds:9.1f}{cost.megabytes:7.0f}")
