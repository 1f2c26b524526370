import csv
import io

import pytest

GRAMMAR = """
end "."
S -> "dog" Aside "runs" [3] | "dogs" Aside "run" [1]
Aside -> "" | "in" "parks"
"""
# item, condition, then the regions subject, aside and verb
DESIGN = [
    ("1", "good", "dog", "in parks", "runs"),
    ("1", "bad", "dog", "in parks", "run"),
    ("2", "good", "dogs", "", "run"),
    ("2", "bad", "dogs", "", "runs"),
]
REGIONS = ("subject", "aside", "verb")


def region_rows():
    rows = [(item, name, *cells) for item, name, *texts in DESIGN for cells in zip(REGIONS, texts, strict=True)]
    return [("item", "condition", "region", "text"), *rows]


def delimited(rows, delimiter=","):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows(rows)
    return file.getvalue()


def suite(*formulas, metric="sum"):
    items = {}
    for item, name, *texts in DESIGN:
        regions = [{"region_number": number, "content": text} for number, text in enumerate(texts, 1)]
        items.setdefault(int(item), []).append({"condition_name": name, "regions": regions})
    return {
        "meta": {"name": "dogs", "metric": metric},
        "region_meta": dict(zip("123", REGIONS, strict=True)),
        "predictions": [{"type": "formula", "formula": formula} for formula in formulas],
        "items": [{"item_number": item, "conditions": conditions} for item, conditions in items.items()],
    }


def table(text, delimiter="\t"):
    return list(csv.DictReader(io.StringIO(text), delimiter=delimiter))


def column(rows, name):
    return [float(row[name]) for row in rows]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "g.grammar").write_text(GRAMMAR)
    return tmp_path
