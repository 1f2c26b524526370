"""The tables of a study file, read with checks that name the key at fault."""

import json
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from scfgkit import ScfgError
from scfgkit.plumbing.errors import choices_hint, listing, prefixing, whole_number

REQUIRED: Any = object()

_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text", list: "a list", dict: "a table"}


class Section:
    """One table, which may have only these `keys`. `place` is the file, and `trail` the keys that lead here."""

    def __init__(self, values: Any, keys: Collection[str], place: str, trail: str = "") -> None:
        self._file, self._trail = place, trail
        self.place = f"{place}: in {trail}" if trail else place
        if not isinstance(values, dict):
            raise self.error(f"expected a table, not {_shown(values)}")
        self.values: dict[str, Any] = values
        for key in values:
            if key not in keys:
                is_setting = "fit" in keys and key in ("rate", "momentum", "memory")
                hint = f"write fit = {{ {key} = ... }}" if is_setting else choices_hint(key, keys, "keys")
                raise self.error(f"unknown key `{key}`; {hint}")

    def error(self, message: str) -> ScfgError:
        return ScfgError(f"{self.place}: {message}")

    def get(self, key: str, kind: type, default: Any = REQUIRED) -> Any:
        if key not in self.values:
            if default is REQUIRED:
                raise self.error(f"`{key}` is missing")
            return default
        value = self.values[key]
        if type(value) is not kind and not (kind is float and type(value) is int):
            raise self.error(f"`{key}` must be {_KINDS[kind]}, not {_shown(value)}")
        return value

    def count(self, key: str, default: int, least: int = 0, most: int = 10**9) -> int:
        with prefixing(self.place):
            return whole_number(key, self.values.get(key, default), least, most)

    def texts(self, key: str, default: Iterable[str] = ()) -> list[str]:
        texts = self.get(key, list, list(default))
        if not all(isinstance(text, str) for text in texts):
            raise self.error(f"`{key}` must be a list of texts in quotes, not {_shown(texts)}")
        return list(dict.fromkeys(texts))

    def names(self, key: str, known: Collection[str], default: Iterable[str] | None = None) -> list[str]:
        """Some of the `known` names; by default, all."""
        names = [self._known(key, name, known) for name in self.texts(key, known if default is None else default)]
        if not names and default is None:
            raise self.error(f"`{key}` cannot be empty")
        return names

    def name(self, key: str, known: Collection[str], default: str | None = None) -> str:
        """One of the `known` names. It may be left out where there is no choice."""
        if key not in self.values and default is None and len(known) != 1:
            raise self.error(f"`{key}` is missing; it is one of {listing(known)}")
        return self._known(key, self.get(key, str, default or next(iter(known))), known)

    def _known(self, key: str, name: str, known: Collection[str]) -> str:
        if name not in known:
            raise self.error(f"`{key}` cannot name `{name}`; {choices_hint(name, known, 'choices')}")
        return name

    def _inner(self, values: Any, keys: Collection[str], step: str) -> "Section":
        return Section(values, keys, self._file, f"{self._trail}.{step}" if self._trail else step)

    def table(self, key: str, keys: Collection[str]) -> "Section":
        return self._inner(self.values.get(key, {}), keys, key)

    def named_tables(self, key: str, keys: Collection[str], default: Mapping[str, Any]) -> dict[str, "Section"]:
        tables = self.get(key, dict, default)
        if not tables:
            raise self.error(f"a study needs at least one [{key}.NAME]")
        return {name: self._inner(values, keys, f"{key}.{name}") for name, values in tables.items()}

    def listed_tables(self, key: str, keys: Collection[str]) -> list["Section"]:
        return [self._inner(values, keys, f"{key}[{at}]") for at, values in enumerate(self.get(key, list, []), 1)]


def _shown(value: Any) -> str:
    return f"{json.dumps(value, ensure_ascii=False):.60}"
