"""From a study file to a `Study`."""

import json
import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Any

from scfgkit.conditions.condition import read_conditions
from scfgkit.plumbing.errors import ScfgError, choices_hint
from scfgkit.plumbing.files import read_text
from srn.study.columns import EMPIRICAL_MEASURES, MEASURES
from srn.study.plan import (
    Anova,
    CorpusPlan,
    DesignCell,
    Empirical,
    Language,
    LearnerPlan,
    Published,
    Study,
    StudyCondition,
    Test,
    TrainingStage,
)
from srn.study.sections import Section, located

FORMAT_VERSION = 1
BUNDLED = Path(__file__).parent.parent / "studies"

_LOADING = {"params": dict, "relax": list, "start": str, "finite": bool, "encoding": str, "max_rules": int}
_FILTERS = ("length", "match", "count")
_CORPUS = (*_FILTERS, "sentences", "unique", "uniform", "seed")
_LANGUAGE = ("grammar", *_LOADING)
_KEYS = {
    "study": (
        *("format", "title", "seed", "replications", "keep_best", "resample", "curve_sentences", "save_models"),
        *("training", "conditions", "regimens", "learners", "test_sets", "figures", "published", "anova"),
    ),
    "condition": (*_LANGUAGE, "regimens", "learners", "test_sets", "show"),
    "stage": ("epochs", "fit", *_LANGUAGE, *_CORPUS),
    "learner": ("type", "settings", "regimens"),
    "test": ("unseen", "reference", "blame", "empirical", *_LANGUAGE, *_CORPUS),
    "published": (*DesignCell._fields, "measure", "value"),
    "anova": ("conditions", "regimens", "learner", "test_set", "measure", "by_position", "published"),
}


def bundled_studies() -> dict[str, Path]:
    return dict(sorted((path.stem, path) for path in BUNDLED.glob("*.toml")))


def read_study(name: str, encoding: str = "utf-8") -> Study:
    """The study in a file or, where there is none of that name, a bundled one."""
    path = Path(name)
    if not path.is_file():
        if name not in (bundled := bundled_studies()):
            raise ScfgError(f"`{name}` is no file and no bundled study; {choices_hint(name, bundled, 'studies')}")
        path, encoding = bundled[name], "utf-8"
    text = read_text(path, encoding)
    values = _parse(text, name)
    version = values.get("format", FORMAT_VERSION)
    if type(version) is int and version > FORMAT_VERSION:
        raise ScfgError(
            f"{name} is a study of format {version}, and this release reads up to {FORMAT_VERSION}; upgrade scfgkit"
        )
    top = Section(values, _KEYS["study"], name)
    top.count("format", FORMAT_VERSION, 1)
    keep_best = top.get("keep_best", float, 1.0)
    if not 0 < keep_best <= 1:
        raise top.error(f"`keep_best` is a share, above 0 and at most 1 (0.8 keeps 16 of 20), not {keep_best}")
    conditions = _conditions(top)
    counts = any(test.empirical for condition in conditions.values() for test in condition.tests.values())
    return Study(
        path=path,
        text=text,
        title=top.get("title", str, path.stem),
        replications=top.count("replications", 1, 1, 100_000),
        keep_best=keep_best,
        conditions=conditions,
        figures=top.names("figures", (*MEASURES, *(EMPIRICAL_MEASURES if counts else ())), ["divergence"]),
        published=[_published(entry, conditions) for entry in top.listed_tables("published", _KEYS["published"])],
        anovas=[_anova(entry, conditions) for entry in top.listed_tables("anova", _KEYS["anova"])],
    )


def _parse(text: str, name: str) -> dict[str, Any]:
    try:
        values = tomllib.loads(text)
        json.dumps(values)
    except (ValueError, RecursionError) as error:
        hint = "; TOML takes straight quotes, not curly ones" if set(text) & set("“”‘’") else ""
        raise ScfgError(f"{name} is not TOML: {error}{hint}") from None
    except TypeError:
        raise ScfgError(f"{name}: a date or a time must be in quotes") from None
    return values


def _conditions(top: Section) -> dict[str, StudyCondition]:
    training = top.table("training", _CORPUS)
    regimens = {}
    for name, regimen in top.named_tables("regimens", ["stages"], {}).items():
        regimens[name] = regimen.listed_tables("stages", _KEYS["stage"])
        if not regimens[name]:
            raise regimen.error("`stages` must list at least one stage")
    learners = top.named_tables("learners", _KEYS["learner"], {"srn": {}})
    tests = top.named_tables("test_sets", _KEYS["test"], {"test": {}})
    conditions = {}
    for name, section in top.named_tables("conditions", _KEYS["condition"], {}).items():
        language = _language(section, None)
        cells = [
            (regimen, learner)
            for regimen in section.names("regimens", regimens)
            for learner in section.names("learners", learners)
            if regimen in learners[learner].names("regimens", regimens)
        ]
        if not cells:
            raise section.error("none of its learners takes any of its regimens")
        chosen = section.names("test_sets", tests)
        conditions[name] = StudyCondition(
            name=name,
            language=language,
            regimens={used: [_stage(stage, training, language) for stage in regimens[used]] for used, _ in cells},
            learners={used: _learner(used, learners[used]) for _, used in cells},
            cells=cells,
            tests={test: _test(tests[test], language, [other for other in chosen if other != test]) for test in chosen},
            show=section.texts("show"),
            seed=top.count("seed", 0, most=2**63 - 1),
            resample=top.get("resample", bool, False),
            curve_sentences=top.count("curve_sentences", 500),
            save_models=top.get("save_models", bool, False),
        )
    return conditions


def _language(section: Section, base: Language | None) -> Language:
    """A section that names no grammar takes that of `base`, and adds to its params and to what it relaxes."""
    if base is None or "grammar" in section.values:
        base = Language(section.get("grammar", str), {}, {})
    loading = base.loading | {key: section.get(key, kind) for key, kind in _LOADING.items() if key in section.values}
    loading["params"] = base.loading.get("params", {}) | section.get("params", dict, {})
    loading["relax"] = sorted({*base.loading.get("relax", []), *section.texts("relax")})
    return replace(base, loading=loading)


def _filters(section: Section) -> dict[str, Any]:
    section.get("match", str, "")
    count = section.values.get("count", [])
    if isinstance(count, list):
        section.texts("count")
    elif not isinstance(count, str):
        section.get("count", dict)
    filters = {key: section.values[key] for key in _FILTERS if key in section.values}
    for key, value in filters.items():
        with located(f"{section.place}: `{key}`"):
            read_conditions(**dict.fromkeys(_FILTERS) | {key: value})
    return filters


def _draw(section: Section, defaults: Section, base: Language) -> CorpusPlan:
    return CorpusPlan(
        language=replace(_language(section, base), filters=_filters(defaults) | _filters(section)),
        sentences=section.count("sentences", defaults.count("sentences", 10_000, 1), 1),
        unique=section.get("unique", bool, defaults.get("unique", bool, False)),
        uniform=section.get("uniform", bool, defaults.get("uniform", bool, False)),
        seed=section.count("seed", defaults.count("seed", 0)),
    )


def _stage(section: Section, training: Section, base: Language) -> TrainingStage:
    return TrainingStage(_draw(section, training, base), section.count("epochs", 1, 1), section.get("fit", dict, {}))


def _learner(name: str, section: Section) -> LearnerPlan:
    return LearnerPlan(section.get("type", str, name), section.get("settings", dict, {}))


def _test(section: Section, base: Language, others: list[str]) -> Test:
    draw = _draw(section, section, base)
    empirical = None
    if "empirical" in section.values:
        counts = section.table("empirical", ("pool", "extra"))
        empirical = Empirical(counts.names("pool", others, []), counts.count("extra", 0))
    return Test(
        draw=draw,
        unseen=section.get("unseen", bool, False),
        reference=base if section.name("reference", ("own", "condition"), "own") == "condition" else draw.language,
        blame=section.get("blame", bool, False),
        empirical=empirical,
    )


def _measure(section: Section, tests: list[Test]) -> str:
    counted = EMPIRICAL_MEASURES if all(test.empirical for test in tests) else ()
    return section.name("measure", (*MEASURES, *counted), "divergence")


def _published(section: Section, conditions: dict[str, StudyCondition]) -> Published:
    condition = conditions[section.name("condition", conditions)]
    regimen = section.name("regimen", condition.regimens)
    learner = section.name("learner", [learner for used, learner in condition.cells if used == regimen])
    test = section.name("test_set", condition.tests)
    cell = DesignCell(condition.name, regimen, learner, test)
    return Published(cell, _measure(section, [condition.tests[test]]), section.get("value", float))


def _anova(section: Section, conditions: dict[str, StudyCondition]) -> Anova:
    chosen = [conditions[name] for name in section.names("conditions", conditions)]
    shared = [cell for cell in chosen[0].cells if all(cell in condition.cells for condition in chosen)]
    tests = [test for test in chosen[0].tests if all(test in condition.tests for condition in chosen)]
    if not shared or not tests:
        raise section.error("these conditions have no regimen, learner and test set in common")
    learner = section.name("learner", dict.fromkeys(learner for _, learner in shared))
    regimens = section.names("regimens", [regimen for regimen, used in shared if used == learner])
    if len(chosen) == len(regimens) == 1:
        raise section.error("there is nothing to compare: name two conditions or two regimens")
    test = section.name("test_set", tests)
    return Anova(
        conditions=[condition.name for condition in chosen],
        regimens=regimens,
        learner=learner,
        test_set=test,
        measure=_measure(section, [condition.tests[test] for condition in chosen]),
        by_position=section.get("by_position", bool, False),
        published=section.get("published", str, ""),
    )
