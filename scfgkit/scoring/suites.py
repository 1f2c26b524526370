"""Reading a SyntaxGym suite."""

import json
import re
from typing import Any

from scfgkit.corpora.sentences import split
from scfgkit.plumbing.errors import ScfgError
from scfgkit.plumbing.text import normalise
from scfgkit.scoring.stimuli import Stimuli, Stimulus, StimulusRegion

_KINDS: dict[type, str] = {list: "a list", dict: "an object", str: "text"}


def read_suite(text: str, name: str) -> Stimuli:
    try:
        suite = json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":
            raise ScfgError(
                f"{name}:{error.lineno}: JSON lines need a field `sentence`, and a suite is one object"
            ) from None
        raise ScfgError(f"{name}:{error.lineno}:{error.colno}: this is not JSON: {error.msg}") from None
    except (ValueError, RecursionError) as error:
        raise ScfgError(f"{name}: this is not JSON: {error}") from None
    if not isinstance(suite, dict) or "items" not in suite:
        raise ScfgError(f"{name} has no `items`, as a SyntaxGym suite has, and no `sentence`, as JSON lines have")
    names = _field(suite, "region_meta", dict, name, default={})
    stimuli, labels = [], set()
    for number, item in enumerate(_field(suite, "items", list, name), 1):
        conditions = _field(item, "conditions", list, f"{name}, item {number}")
        label = str(item.get("item_number", number))
        if label in labels:
            raise ScfgError(f"{name}: two items have the `item_number` {label}")
        labels.add(label)
        stimuli += _conditions(conditions, label, names, f"{name}, item {label}")
    formulas = [
        each if isinstance(each, str) else _field(each, "formula", str, f"{name}, prediction {number}")
        for number, each in enumerate(_field(suite, "predictions", list, name, default=[]), 1)
    ]
    metric = _field(suite, "meta", dict, name, default={}).get("metric") or "sum"
    metric = str(metric[0] if isinstance(metric, list) and len(metric) == 1 else metric)
    return Stimuli(name, stimuli, ("item", "condition"), has_regions=True, formulas=tuple(formulas), metric=metric)


def _conditions(conditions: list[Any], item: str, names: dict[str, Any], where: str) -> list[Stimulus]:
    stimuli: dict[str, Stimulus] = {}
    for condition in conditions:
        name = normalise(_field(condition, "condition_name", str, where).strip())
        here = f"{where}, condition {name}"
        regions = []
        for region in _field(condition, "regions", list, here):
            words, number = split(_field(region, "content", str, here)), _region_number(region, here)
            regions.append(StimulusRegion(str(names.get(str(number), number)), number, words))
        if name in stimuli:
            raise ScfgError(f"{where}: two conditions are named `{name}`")
        if len({region.number for region in regions}) < len(regions):
            raise ScfgError(f"{here}: two regions have the same `region_number`")
        regions.sort(key=lambda region: region.number)
        stimuli[name] = Stimulus.of(regions, here, {"item": item, "condition": name})
        if not stimuli[name].words:
            raise ScfgError(f"{here}: every region is empty")
    if not stimuli:
        raise ScfgError(f"{where} has no conditions")
    return list(stimuli.values())


def _region_number(region: dict[str, Any], where: str) -> int:
    """Programs write 2, 2.0 or "2"."""
    if match := re.fullmatch(r"([0-9]{1,9})(\.0)?", str(region.get("region_number"))):
        return int(match[1])
    raise ScfgError(f"{where}: a region needs a `region_number`, which is a whole number")


def _field(holder: Any, key: str, kind: type, where: str, default: Any = None) -> Any:
    value = holder.get(key, default) if isinstance(holder, dict) else None
    if value is None:
        raise ScfgError(f"{where}: expected an object with `{key}`")
    if type(value) is not kind:
        raise ScfgError(f"{where}: `{key}` must be {_KINDS[kind]}, not {json.dumps(value):.40}")
    return value
