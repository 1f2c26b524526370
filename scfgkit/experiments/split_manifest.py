"""A split's manifest, which says how to make it again, and its card, by which Hugging Face's `datasets` opens it."""

import json
import shlex
from collections.abc import Iterable, Mapping, Sequence
from decimal import Context, Decimal
from fractions import Fraction
from importlib.metadata import version
from typing import Any

from scfgkit.corpora.sentences import UNFINISHED
from scfgkit.corpora.split_files import FORMAT, FORMAT_VERSION, MANIFEST
from scfgkit.experiments.split_design import EXTENSIONS, PARTS, SplitDesign
from scfgkit.grammar.build import Build
from scfgkit.language.values import Items, Value, plain
from scfgkit.plain.condition import Condition
from scfgkit.plumbing import limits

_NUMBER_COLUMNS = ("label", "pair", "fails_at")


def file_name(design: SplitDesign, name: str) -> str:
    return f"{name}.{EXTENSIONS[design.form]}"


def manifest(
    build: Build, design: SplitDesign, command: str, figures: Mapping[str, Any], digests: Mapping[str, str]
) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "scfgkit": version("scfgkit"),
        "command": command,
        "grammar": build.source.file,
        "seed": design.seed,
        "parts": {
            name: {
                "file": file_name(design, name),
                "conditions": list(map(str, design.held_out.get(name, build.conditions))),
                **({"share": design.share(name)} if name in PARTS else {}),
                **figures[name],
            }
            for name in design.sizes
        },
        "sha256": dict(digests),
    }


def command_line(build: Build, design: SplitDesign, encoding: str) -> str:
    """All of the command but `-o`."""
    settings, negatives = build.settings, design.negatives
    options = [
        *(("--set", f"{name}={_literal(build.compiled.params[name])}") for name in settings.params),
        *(("--relax", name) for name in settings.relax),
        ("--start", settings.start),
        ("--as", settings.output),
        ("--finite", settings.finite),
        ("--encoding", encoding != "utf-8" and encoding),
        ("--max-rules", settings.max_rules != limits.RULES and settings.max_rules),
        *_options(build.conditions),
        ("-n", design.n),
        ("--seed", design.seed),
        ("--shares", ",".join(repr(share).removesuffix(".0") for share in design.shares)),
        *(("--hold-out", f"{name}={_joined(_options(each))}") for name, each in design.held_out.items()),
        ("--held-out-size", design.held_out_size),
        ("--unique", design.unique),
        ("--negatives", bool(negatives)),
        ("--edits", negatives and negatives.edits),
        *(("--kind", kind) for kind in (negatives.kinds if negatives else ())),
        ("--format", design.form),
    ]
    return f"scfg split {shlex.quote(build.source.file)} {_joined(options)}"


def _options(conditions: Iterable[Condition]) -> list[tuple[str, object]]:
    return [(f"--{condition.kind}", condition.argument) for condition in conditions]


def _joined(options: Iterable[tuple[str, object]]) -> str:
    given = ((name, value) for name, value in options if value is not None and value is not False)
    return " ".join(name if value is True else shlex.join([name, str(value)]) for name, value in given)


def _literal(value: Value) -> str:
    value = plain(value)
    if isinstance(value, Items):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, str):
        return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'
    if isinstance(value, Fraction):
        return str(Context(prec=60).divide(Decimal(value.numerator), value.denominator)).lower()
    return str(value).lower()


def card(design: SplitDesign, columns: Sequence[str], is_cut: bool) -> str:
    """Its head is YAML, written as JSON. Without it, `datasets` would guess the splits from the files' names."""
    names = ["text"] if design.form == "text" else columns
    numbers = _NUMBER_COLUMNS if design.negatives else ((UNFINISHED,) if is_cut else ())
    types = ["int64" if name in numbers else "string" for name in names]
    files = [{"split": name, "path": file_name(design, name)} for name in design.sizes]
    features = [{"name": name, "dtype": dtype} for name, dtype in zip(names, types, strict=True)]
    return (
        f"---\nconfigs: {json.dumps([{'config_name': 'default', 'data_files': files}])}\n"
        f"dataset_info: {json.dumps({'features': features}, ensure_ascii=False)}\n---\n\n"
        f"Sentences drawn by scfgkit. No two files share one. `{MANIFEST}` says how to make them again.\n"
    )
