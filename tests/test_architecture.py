"""docs/architecture.md, against the folders."""

import ast
import re
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGE = (ROOT / "docs/architecture.md").read_text("utf-8")
PICTURE = re.search(r"```text\n(.*?)```", PAGE, re.DOTALL)[1]


def imported_folders(folder):
    trees = (ast.parse(path.read_text("utf-8")) for path in folder.glob("*.py"))
    modules = (node.module for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ImportFrom))
    return {module.split(".")[1] for module in modules if module.startswith(f"{folder.parent.name}.")} - {folder.name}


@pytest.mark.parametrize("package", ["scfgkit", "srn"])
def test_the_page_names_every_folder_and_what_it_imports(package):
    table = PAGE.partition(f"| In `{package}/`")[2].partition("\n\n")[0]
    rows = re.findall(r"^\| `(\w+)/` \| ?(\w*) \| (.*) \|$", table, re.MULTILINE)
    order = [folder for folder, _, _ in rows]
    assert set(order) == {path.parent.name for path in (ROOT / package).glob("*/__init__.py")}
    for folder, ceiling, holds in rows:
        allowed = order[: order.index(ceiling) + 1] if ceiling else []
        assert imported_folders(ROOT / package / folder) <= set(allowed), folder
        files = set(re.findall(r"`(\w+)`", holds))
        assert files <= {path.stem for path in (ROOT / package / folder).glob("*.py")}


def test_the_picture_is_that_of_the_contracts():
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["importlinter"]["contracts"]
    stated = {each["containers"][0]: " > ".join(each["layers"]) for each in contracts if "containers" in each}
    drawn = {
        part.split()[0]: " > ".join(line[10:].partition("  ")[0] for line in part.splitlines()).replace(",", " |")
        for part in PICTURE.split("\n\n")
    }
    assert drawn == stated
