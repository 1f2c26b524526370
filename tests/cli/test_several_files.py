"""Files that belong together are replaced together."""

import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import scfgkit
from scfgkit.plumbing.files import atomic_write
from tests.support import bundled, scfg

posix = pytest.mark.skipif(os.name != "posix", reason="needs resource limits and locks")
SPLIT = ["split", "oz", "-n", "1000", "-o", "d"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def failing_rename(monkeypatch, number, error):
    renames, replace = iter(range(100)), Path.replace

    def rename(draft, target):
        if next(renames) == number:
            raise error
        replace(draft, target)

    monkeypatch.setattr(Path, "replace", rename)


@posix
def test_a_split_that_fills_the_disk_at_the_last_byte_changes_nothing():
    scfg(*SPLIT, "--seed", 1)
    size = Path("d/train.jsonl").stat().st_size - 1
    scfg(*SPLIT)
    before = contents("d")
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({size}, {size}))"
    command = [sys.executable, "-B", "-c", f"from scfgkit.cli import main; {limit}; main()", *SPLIT, "--seed", "1"]
    assert b"cannot write d/train.jsonl" in subprocess.run(command, capture_output=True).stderr
    assert contents("d") == before


@pytest.mark.parametrize("renamed", range(1, 6))
def test_a_split_killed_among_its_renames_is_refused_until_any_rerun(renamed, monkeypatch):
    scfgkit.split(bundled("oz"), "d", 50)
    for seed in (1, 2):
        with monkeypatch.context() as patch:
            failing_rename(patch, renamed, SystemExit)
            with pytest.raises(SystemExit):
                scfgkit.split(bundled("oz"), "d", 50, seed)
    with pytest.raises(scfgkit.ScfgError, match="stopped half-way"):
        list(scfgkit.read_sentences("d/train.jsonl"))
    Path("d/.train.jsonl.0123abcd.part").write_text("dead")
    Path("d/.deep.txt.0123abcd.part").write_text("dead")
    scfgkit.split(bundled("oz"), "d", 50, 3)
    scfgkit.split(bundled("oz"), "clean", 50, 3)
    assert contents("d") == contents("clean")


def test_an_interruption_among_the_renames_lets_them_finish(monkeypatch):
    scfgkit.split(bundled("oz"), "clean", 50, 1)
    scfgkit.split(bundled("oz"), "d", 50)
    failing_rename(monkeypatch, 2, KeyboardInterrupt)
    with pytest.raises(KeyboardInterrupt):
        scfgkit.split(bundled("oz"), "d", 50, 1)
    assert contents("clean").items() <= contents("d").items()


def test_reading_one_part_notices_that_another_is_from_another_split():
    scfgkit.split(bundled("oz"), "d", 50)
    scfgkit.split(bundled("oz"), "other", 50, 1)
    assert "warning" not in scfg("surprisal", "oz", "d/train.jsonl").stderr
    Path("other/test.jsonl").replace("d/test.jsonl")
    assert "does not describe `test.jsonl`" in scfg("surprisal", "oz", "d/train.jsonl").stderr


@pytest.mark.parametrize(("plot", "table"), [("kept.png", "nowhere/t.tsv"), ("nowhere/p.png", "kept.tsv")])
def test_when_one_output_of_a_command_fails_the_other_is_not_replaced(plot, table):
    for name in ("kept.png", "kept.tsv"):
        Path(name).write_text("earlier")
    scfg("predict", "oz", "dog", "--plot", plot, "-o", table, status=1)
    assert contents(".") == {"kept.png": b"earlier", "kept.tsv": b"earlier"}


@posix
def test_a_live_draft_is_not_cleared():
    with atomic_write("out") as slow:
        with atomic_write("out") as quick:
            quick.write("quick")
        slow.write("slow")
    assert contents(".") == {"out": b"slow"}


def test_a_closed_pipe_on_windows_is_no_failure(monkeypatch):
    def closed(*arguments, **options):
        monkeypatch.setattr(sys, "platform", "win32")
        raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(scfgkit.Grammar, "statistics", closed)
    assert "error" not in scfg("check", "oz").stderr


def test_a_stored_split_that_was_stopped_is_finished_unless_a_later_release_began_it():
    for folder in ("d", "later"):
        shutil.copytree(Path(__file__).parents[1] / "stored" / "split-1-stopped", folder)
        Path(folder, "train.txt").write_text("a")
    journal = Path("later/.unfinished-split.json")
    journal.write_text(journal.read_text().replace('"format_version": 1', '"format_version": 2'))
    assert "stopped half-way" in scfg("surprisal", "oz", "d/train.txt", status=1).stderr
    for command in (["surprisal", "oz", "later/train.txt"], ["split", "oz", "-o", "later"]):
        assert "from a newer scfgkit" in scfg(*command, status=1).stderr
    Path("d/train.txt").unlink()
    scfgkit.split(bundled("oz"), "d", 10)
    scfgkit.split(bundled("oz"), "clean", 10)
    assert contents("d") == contents("clean")
