import ast
from collections import defaultdict
from pathlib import Path

import scfgkit
import srn


def test_no_two_classes_share_a_name():
    files = defaultdict(list)
    for package in (scfgkit, srn):
        for path in Path(package.__file__).parent.rglob("*.py"):
            for node in ast.parse(path.read_text("utf-8")).body:
                if isinstance(node, ast.ClassDef):
                    files[node.name].append(f"{path.parent.name}/{path.name}")
    assert {name: found for name, found in files.items() if len(found) > 1} == {}
