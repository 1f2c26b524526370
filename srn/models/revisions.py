"""The revisions in a name such as hf:NAME@step1,step8."""

import os
import re

from scfgkit import ScfgError
from srn.models.registry import PRETRAINED

# Seven digits or more, alone, may be the start of a commit's hash.
_STEP = re.compile(r"(?:(?:step|checkpoint)[-_]?|^(?=\d{1,6}k?$))(\d+)(k?)(?![^\W_]|\.\d)", re.IGNORECASE)


def name_and_revisions(source: str) -> tuple[str, list[str]]:
    """For what follows `hf:`. A folder may have an @ in its own path."""
    name, has_revisions, listed = source.rpartition("@")
    if not has_revisions or os.path.isdir(os.path.expanduser(source)):
        return source, []
    revisions = [each.strip() for each in listed.split(",")]
    if not (name and all(revisions)):
        raise ScfgError(f"hf:{source} lacks a name or a revision; write hf:NAME@REVISION, or hf:NAME@ONE,ANOTHER")
    return name, list(dict.fromkeys(revisions))


def each_revision(model: str) -> list[str]:
    """A name for each model that this one stands for."""
    if not model.startswith(PRETRAINED):
        return [model]
    name, revisions = name_and_revisions(model.removeprefix(PRETRAINED))
    return [f"{PRETRAINED}{name}@{revision}" for revision in revisions] or [model]


def step_of(revision: str) -> int | None:
    """As in step1000, step_20k, step500-tokens2B or checkpoint-500."""
    found = _STEP.search(revision)
    return int(found[1]) * (1000 if found[2] else 1) if found else None
