"""Revisions, in a folder of checkpoints and in a mock of the hub's cache, which is read offline."""

import json
import shutil
from pathlib import Path

import pytest

import scfgkit
import srn
from srn.models.revisions import step_of
from tests.scoring.stimulus_support import table


@pytest.fixture
def checkpoints(tiny):
    return {"step10": tiny(), "step200": tiny("pieces", architecture="llama")}


def test_a_revision_of_the_hub_gives_its_own_weights_and_tokenizer(checkpoints, folder, monkeypatch):
    import huggingface_hub
    import transformers

    repository = folder / "cache/models--lab--tiny"
    (repository / "refs").mkdir(parents=True)
    for number, (revision, name) in enumerate(checkpoints.items()):
        shutil.copytree(name[3:], repository / "snapshots" / (commit := str(number) * 40))
        (repository / "refs" / revision).write_text(commit)
    (repository / "refs/main").write_text("0" * 40)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(folder / "cache"))
    for setting, value in {"_is_offline_mode": True, "TRANSFORMERS_CACHE": str(folder / "cache")}.items():
        monkeypatch.setattr(transformers.utils.hub, setting, value, raising=False)  # transformers 4 keeps its own

    def bits(name):
        return {"bits": sum(srn.surprisal_table(name, ["dog runs"])["surprisal"])}

    curve = srn.revision_curve("hf:lab/tiny@step200,step10", bits)
    assert curve["step"] == [10, 200]
    assert curve["bits"] == [bits(name)["bits"] for name in checkpoints.values()]
    assert bits("hf:lab/tiny")["bits"] == curve["bits"][0] != curve["bits"][1]
    with pytest.raises(scfgkit.ScfgError, match="no such model or revision"):
        srn.revision_curve("hf:lab/tiny@step10,step3", pytest.fail)


def test_several_revisions_give_a_curve(checkpoints, srn_command, pets_file):
    for revision, name in checkpoints.items():
        shutil.copytree(name[3:], Path("runs", revision))
    Path("pairs.txt").write_text("dog runs\ndog run\n")
    options = (pets_file, "--input", "-", "--pairs", "pairs.txt", "--first", "good", "--format", "json")
    text = srn_command("eval", "hf:runs@step10,step200", *options, "--plot", "c.svg", input="dog runs")
    alone = json.loads(srn_command("eval", "hf:runs/step200", *options, input="dog runs"))
    last = json.loads(text)["revisions"][1]
    assert (last["step"], last["divergence"]) == (200, alone["divergence"])
    assert last["pairs.accuracy"] == alone["pairs"]["pairs"]["accuracy"]
    assert [row["step"] for row in table(Path("c.plotted.csv").read_text("utf-8-sig").replace(",", "\t"))] == [
        "10",
        "200",
    ]
    models = [row["model"] for row in table(srn_command("surprisal", "hf:runs@step10,step200", "-", input="dog"))]
    assert models == ["hf:runs@step10", "hf:runs@step200"]
    assert "did you mean `step200`" in srn_command("predict", "hf:runs@step2000", fails=1)
    assert "is several models" in srn_command("predict", "hf:runs@step10,step200", fails=1)
    assert "has no revision `main`" in srn_command("predict", "hf:runs/step10@main", fails=1)


def test_the_step_is_read_from_the_name():
    steps = {"step1000": 1000, "step_20k": 20_000, "stage1-step500-tokens2B": 500, "checkpoint-7": 7, "300": 300}
    steps |= dict.fromkeys(["main", "v2", "1234567", "12ab345", "step1.5k", "step2M"])
    assert {name: step_of(name) for name in steps} == steps
