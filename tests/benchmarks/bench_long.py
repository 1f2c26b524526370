"""Long sentences, and a large split: whole commands, with the kernels cached."""

from tests.benchmarks.measure import command
from tests.benchmarks.workloads import outside_grammar

DYCK = ["dyck", "--set", "kinds=64", "--set", "depth=8"]


def main(scratch):
    sample = ["sample", "-o", scratch / "long.txt"]
    jobs = {
        "Dyck, 64 kinds, depth 8: 1,000 of length 2,048": [*sample, *DYCK, "--length", 2048, "-n", 1000],
    }
    if other := outside_grammar("white_cotterell.gr"):
        jobs["White & Cotterell: 100,000 under --length ..300"] = [*sample, other, "--length", "..300", "-n", 100_000]
    held_out = ["--hold-out", "deep=--depth RC=3..", "-o", scratch / "split"]
    jobs["Class E: a split of 100,000, with depth 3 held out"] = ["split", "rohde-plaut/e", "-n", 100_000, *held_out]
    # These compile the kernels, if they are not cached.
    command("scfg", *sample, *DYCK, "--length", 2048, "--max-rules", 200_000)
    command("scfg", "split", "rohde-plaut/e", *held_out)
    for name, arguments in jobs.items():
        cost = command("scfg", *arguments)
        print(f"{name:52} {cost.cpu_seconds:6.2f} CPU s {cost.megabytes:5.0f} MB")
