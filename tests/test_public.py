"""`help()` is enough: what is public names its parameters, shows an example that runs, and has real types."""

import doctest
import importlib.util
import inspect
import re
from functools import cached_property

import pytest

import scfgkit
import srn

NEEDS = dict.fromkeys(["LSTM", "GRU", "Transformer"], "torch") | dict.fromkeys(
    ["Pretrained", "MaskedModel"], "transformers"
)
EXTRAS = {"to_frame": "pandas", "LSTM": "torch", "GRU": "torch", "Transformer": "torch", "hf:": "transformers"}
PUBLIC = {*dir(scfgkit), *dir(srn)}
EDITORS = {"Alternative", "Highlight", "Occurrence", "Place", "Referent"}  # parts of an Analysis, for editors alone
every_name = pytest.mark.parametrize(
    ("package", "name"),
    [
        pytest.param(package, name, id=f"{package.__name__}.{name}")
        for package in (scfgkit, srn)
        for name in dir(package)
    ],
)


def found(package, name):
    if name in NEEDS:
        pytest.importorskip(NEEDS[name])
    return getattr(package, name)


def is_ours(thing):
    return getattr(thing, "__module__", "").partition(".")[0] in ("scfgkit", "srn")


def members(thing):
    """The thing and, of a class, its public methods and properties, each by its name."""
    yield thing.__name__, thing
    for owner in filter(is_ours, thing.__mro__ if inspect.isclass(thing) else ()):
        for name, member in vars(owner).items():
            if (
                not name.startswith("_")
                and name not in ("send", "throw")
                and member is inspect.getattr_static(thing, name)
            ):
                member = member.func if isinstance(member, cached_property) else getattr(member, "fget", member)
                if inspect.isfunction(member := getattr(member, "__func__", member)):
                    yield f"{thing.__name__}.{name}", member


def annotations(member):
    """As text. Those of a class are its public fields', and its constructor's if users call that."""
    if not inspect.isclass(member):
        return [str(kind) for name, kind in member.__annotations__.items() if name != "self"]
    fields = [str(kind) for name, kind in inspect.get_annotations(member).items() if not name.startswith("_")]
    return fields + (annotations(member.__init__) if is_made_by_users(member) else [])


def is_made_by_users(kind):
    return inspect.isfunction(kind.__init__) and bool(re.search(rf">>>.*\b{kind.__name__}\(", kind.__doc__ or ""))


def parameters(member):
    if inspect.isclass(member):
        return parameters(member.__init__) if is_made_by_users(member) else []
    return [name for name in inspect.signature(member).parameters if name not in ("self", "cls")]


def explains(prose, parameter):
    """In backticks, or among the names before a colon at the start of a line."""
    return re.search(rf"`{parameter}\b|^(\w+, )*{parameter}(, \w+)*:", prose, re.MULTILINE)


@every_name
def test_it_is_documented(package, name):
    thing, faults = found(package, name), []
    for title, member in members(thing):
        prose = (inspect.getdoc(member) or "").partition(">>>")[0]
        faults += [f"{title} has no docstring"] * (not prose)
        faults += [f"{title} does not explain `{each}`" for each in parameters(member) if not explains(prose, each)]
        faults += [f"{title} has Any in its signature"] * any(
            re.search(r"\bAny\b", re.sub(r"numpy\.\w+\[.*Any\]*", "", each)) for each in annotations(member)
        )
        returned = "" if inspect.isclass(member) else str(member.__annotations__.get("return"))
        kinds = re.findall(r"(?:scfgkit|srn)\.[\w.]*\.([A-Z]\w*)", returned)
        faults += [f"{title} returns {kind}, which is not exported" for kind in kinds if kind not in PUBLIC | EDITORS]
    is_called = not inspect.isclass(thing) or any(parameters(member) for _, member in members(thing))
    if is_called and not any(">>>" in (member.__doc__ or "") for _, member in members(thing)):
        faults.append(f"{name} has no example")
    assert not faults, "\n".join(faults)


@every_name
def test_its_examples_run(package, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    for title, member in members(found(package, name)):
        text = member.__doc__ or ""
        code = "".join(example.source for example in doctest.DocTestParser().get_examples(text))
        if all(importlib.util.find_spec(extra) for sign, extra in EXTRAS.items() if sign in code):
            names = {each: getattr(package, each) for each in package.__all__ if each in code}
            runner.run(
                doctest.DocTestParser().get_doctest(text, {"scfgkit": scfgkit, "srn": srn} | names, title, None, 0)
            )
    assert not runner.failures


def test_dir_lists_the_learners_that_need_an_extra():
    assert {*srn.__all__, *NEEDS} == set(dir(srn))
