"""No output takes the place of an input, and an interruption leaves earlier files whole."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

import scfgkit.cli
import srn.cli
from scfgkit.cli.options import INPUT, OUTPUT
from tests.support import scfg

RUN = [sys.executable, "-c", "from scfgkit.cli import main; main()"]
PROGRAMS = {"scfg": scfgkit.cli.main, "srn": srn.cli.main}
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and links")


def run(command):
    program, *arguments = command.split()
    return CliRunner().invoke(PROGRAMS[program], arguments, catch_exceptions=False)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def files(folder):
    Path("words.csv").write_text("word\na\nb\n")
    Path("base.grammar").write_text('table W from "words.csv"\nS -> {w} for w in W\n')
    Path("g.grammar").write_text('include "base.grammar"\n')
    Path("c.txt").write_text("a\n")
    assert not run("srn train g.grammar --learner ngram -n 5 --epochs 1 -o m.npz").exit_code
    assert not run("srn predict m.npz --input c.txt -o p.npz").exit_code
    os.symlink("c.txt", "soft.txt")
    os.link("c.txt", "hard.txt")
    return lambda: {path.name: path.read_bytes() for path in folder.iterdir()}


@posix
@pytest.mark.parametrize(
    "command",
    [
        "scfg sample g.grammar -o g.grammar",
        "scfg sample g.grammar -o ./base.grammar",
        "scfg compile g.grammar -o words.csv",
        "scfg check g.grammar --plot g.grammar",
        "scfg sample g.grammar --exclude c.txt -o c.txt",
        "scfg surprisal g.grammar c.txt -o soft.txt",
        "scfg surprisal g.grammar soft.txt -o hard.txt",
        "scfg predict g.grammar -o c.txt --input c.txt",
        "scfg score g.grammar c.txt --predictions p.npz -o p.npz",
        "srn predict m.npz --input c.txt -o m.npz",
        "srn train g.grammar --input c.txt -o c.txt",
        "srn train g.grammar -o words.csv",
        "srn eval m.npz g.grammar -o m.npz",
    ],
)
def test_an_output_that_names_an_input_is_refused(command, files):
    before = files()
    result = run(command)
    assert (result.exit_code, files()) == (1, before)
    assert "would be lost" in result.stderr


@posix
def test_standard_input_counts(files):
    with open("c.txt") as source:
        result = subprocess.run([*RUN, "surprisal", "g.grammar", "-", "-o", "c.txt"], stdin=source, capture_output=True)
    assert b"the input on standard input" in result.stderr
    assert Path("c.txt").read_text() == "a\n"


@posix
def test_a_model_may_be_resumed_in_place(files):
    before = files()["m.npz"]
    assert not run("srn train g.grammar --resume m.npz -n 9 --epochs 1 -o m.npz").exit_code
    assert files()["m.npz"] != before


@posix
@pytest.mark.parametrize("name", ["new.npz", "new.checkpoint.npz"])
def test_training_by_steps_keeps_its_test_file(files, name):
    Path(name).write_text("a\n")
    result = run(f"srn train g.grammar --learner ngram --steps 1 --test own={name} -o new.npz")
    assert result.exit_code == 1
    assert "input" in result.stderr
    assert Path(name).read_text() == "a\n"


def test_two_outputs_cannot_share_a_file():
    assert "two outputs" in scfg("check", "oz", "--plot", "a.png", "-o", "./a.png", status=1).stderr
    assert not Path("a.png").exists()


def parameters(group):
    return [(f"{name} {each.name}", each) for name, command in group.commands.items() for each in command.params]


def test_every_file_of_every_command_is_in_the_ledger():
    undeclared = {
        name
        for name, each in parameters(scfgkit.cli.main) + parameters(srn.cli.main)
        if any(sign in (each.metavar or each.name.upper()) for sign in ("FILE", "MODEL", "CORPUS", "TREES", "F."))
        and each.type not in (INPUT, OUTPUT)
        and not (isinstance(each, click.Option) and each.is_flag)
    }
    assert undeclared == {"train resume", "train test", "study name"}


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_leaves_earlier_output_whole(name, folder):
    def listen():  # a test run in the background inherits "ignore"
        signal.signal(getattr(signal, name), signal.SIG_DFL)

    Path("out.txt").write_text("earlier")
    command = [*RUN, "sample", "oz", "-n", "100000000", "-o", "out.txt"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=listen) as process:
        while process.poll() is None and not any(path.stat().st_size for path in folder.glob(".*.part")):
            time.sleep(0.01)
        process.send_signal(getattr(signal, name))
        assert process.stderr.read().endswith(b"Interrupted.\n")
    assert process.returncode == 130
    assert [(path.name, path.read_text()) for path in folder.iterdir()] == [("out.txt", "earlier")]
