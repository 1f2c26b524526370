"""What makes a study the same study. Its folder, the seeds of its corpora and the names of its files all rest on this.

Version 1, which every release has used, is the plan of each condition as `described` gives it, with the `fingerprint`
of each language and the text of each file of sentences. A hash is SHA-256 of JSON with sorted keys.

To add to a plan, give the new field a default that means "as before": it is then left out wherever it has that
default, and no stored study changes. Any other change to what is described needs a new version, and a migration.
"""

import hashlib
import json
from dataclasses import MISSING, Field, fields, is_dataclass
from typing import Any

IDENTITY_VERSION = 1


def _default(field: Field[Any]) -> object:
    return field.default if field.default_factory is MISSING else field.default_factory()


def described(plan: Any) -> Any:
    """A plan as JSON's values, without any field that is at its default."""
    if is_dataclass(plan):
        values = ((field, getattr(plan, field.name)) for field in fields(plan))
        return {field.name: described(value) for field, value in values if value != _default(field)}
    if isinstance(plan, dict):
        return {key: described(value) for key, value in plan.items()}
    return [*map(described, plan)] if isinstance(plan, list | tuple) else plan


def digest(plan: object) -> str:
    return hashlib.sha256(json.dumps(described(plan), sort_keys=True).encode()).hexdigest()


def derived_seed(*purpose: object) -> int:
    """A seed that depends on what it is for, and so not on the order of work or on what else the study holds."""
    return int(digest(purpose)[:12], 16)
