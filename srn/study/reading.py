"""From a study file to a `Study`."""

import json
import math
import tomllib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from scfgkit import ScfgError
from scfgkit.plain.condition import KEYWORDS, read_conditions
from scfgkit.plumbing.errors import choices_hint, listing, prefixing, whole_number
from scfgkit.plumbing.files import atomic_write, read_text, written_together
from srn.models.storage import is_pretrained
from srn.study import entries
from srn.study.columns import STIMULUS_MEASURES
from srn.study.plan import (
    GRAMMAR,
    IDEAL,
    PRETRAINED,
    CorpusPlan,
    DrawnItems,
    Empirical,
    LanguagePlan,
    LearnerPlan,
    SentenceFile,
    StimulusFile,
    StimulusPlan,
    Study,
    StudyCondition,
    Swap,
    Test,
    TrainingStage,
)
from srn.study.sections import Section
from srn.training.schedule import Schedule
from srn.training.start import EMBEDDINGS

FORMAT_VERSION = 1
MOST_REPLICATIONS = 100_000
BUNDLED = Path(__file__).with_name("bundled")

_LOADING = {
    "params": dict,
    "relax": list,
    "start": str,
    "output": str,
    "finite": bool,
    "encoding": str,
    "max_rules": int,
}
_CORPUS = (*KEYWORDS, "sentences", "unique", "uniform", "seed")
_LANGUAGE = ("grammar", "as", *_LOADING)
_ITEMS = ("items", "seed", "no_repeat", "uniform", *_LANGUAGE)
_STEPS = ("steps", "batch", "warmup", "decay", "log_every")
_KEYS = {
    "study": (
        *("format", "title", "seed", "replications", "keep_best", "resample", "curve_sentences", "save_models"),
        *("training", "conditions", "regimens", "learners", "test_sets", "stimuli"),
        *("description", "figures", "figure_format", "figure_size", "published", "anova", "next_word"),
    ),
    "condition": (*_LANGUAGE, "regimens", "learners", "test_sets", "stimuli", "show"),
    "stage": ("epochs", "fit", "embeddings", *_STEPS, *_LANGUAGE, *_CORPUS),
    "learner": ("type", "settings", "regimens"),
    "test": (
        *("unseen", "reference", "memory", "draws", "blame", "empirical", "swap", "file", "file_encoding"),
        *_LANGUAGE,
        *_CORPUS,
    ),
    "stimuli": ("file", "file_encoding", "regions", "first", *_ITEMS, "measure", "epochs", "formulas"),
}


def bundled_studies() -> dict[str, Path]:
    return dict(sorted((path.stem, path) for path in BUNDLED.glob("*.toml")))


def copy_bundled(name: str, folder: Path) -> list[Path]:
    """Copy a study with the files that it names, and give the copies."""
    if name not in (bundled := bundled_studies()):
        raise ScfgError(f"there is no bundled study `{name}`; {choices_hint(name, bundled, 'studies')}")
    copies = {folder / source.name: source for source in read_study(str(bundled[name])).files()}
    if taken := [str(copy) for copy in copies if copy.exists()]:
        raise ScfgError(f"{listing(taken)} would be overwritten; choose another folder")
    folder.mkdir(parents=True, exist_ok=True)
    with written_together():
        for copy, source in copies.items():
            with atomic_write(copy, binary=True) as file:
                file.write(source.read_bytes())
    return list(copies)


def read_study(name: str, encoding: str = "utf-8", title: str = "") -> Study:
    """The study in a file or, where there is none of that name, a bundled one. `title` is for one that has none."""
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
    stimuli = list(_stimuli(top, conditions))
    return Study(
        path=path,
        text=text,
        encoding=encoding,
        title=top.get("title", str, title or path.stem),
        description=top.get("description", str, ""),
        replications=top.count("replications", 1, 1, MOST_REPLICATIONS),
        keep_best=keep_best,
        conditions=conditions,
        figures=entries.figures(top, conditions),
        figure_format=top.name("figure_format", ("png", "pdf", "svg"), "png"),
        figure_inches=entries.figure_inches(top),
        published=entries.published(top, conditions),
        anovas=entries.anovas(top, conditions),
        next_words=entries.next_words(top, conditions),
        stimuli=stimuli,
        warnings=list(_unused_tables(top, conditions, stimuli)),
    )


def _unused_tables(top: Section, conditions: dict[str, StudyCondition], stimuli: list[StimulusPlan]) -> Iterator[str]:
    used = {
        "regimens": {name for each in conditions.values() for name in each.regimens},
        "learners": {name for each in conditions.values() for name in each.learners},
        "test_sets": {name for each in conditions.values() for name in each.tests},
        "stimuli": {each.name for each in stimuli},
    }
    for key, names in used.items():
        for name in top.values.get(key, {}):
            if name not in names:
                yield f"warning: no condition uses [{key}.{name}], so it is left out; see the lists of `{key}`"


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


def _regimens(top: Section) -> dict[str, list[Section]]:
    regimens = {}
    for name, regimen in top.named_tables("regimens", ["stages"], {}).items():
        regimens[name] = regimen.listed_tables("stages", _KEYS["stage"])
        if not regimens[name]:
            raise regimen.error("`stages` must list at least one stage")
        if "embeddings" in regimens[name][0].values:
            raise regimens[name][0].error("`embeddings` says what is kept from the stage before, and there is none")
    return regimens


def _kept_regimen(learner: LearnerPlan) -> str | None:
    """That of a model which is not trained."""
    return IDEAL if learner.type == GRAMMAR else PRETRAINED if is_pretrained(learner.type) else None


def _conditions(top: Section) -> dict[str, StudyCondition]:
    training = top.table("training", _CORPUS)
    learners = top.named_tables("learners", _KEYS["learner"], {"srn": {}})
    untrained = {name: kept for name, section in learners.items() if (kept := _kept_regimen(_learner(name, section)))}
    regimens = _regimens(top) if len(untrained) < len(learners) or "regimens" in top.values else {}
    for name, kept in untrained.items():
        if "regimens" in learners[name].values:
            raise learners[name].error("this model is scored as it is, so it takes no `regimens`")
        if kept in regimens:
            raise top.error(f"the regimen name `{kept}` is kept for models that are not trained; choose another")
    tests = top.named_tables("test_sets", _KEYS["test"], {"test": {}})
    conditions = {}
    for name, section in top.named_tables("conditions", _KEYS["condition"], {}).items():
        language = _language(section, None)
        taking_part = section.names("learners", learners)
        cells = [
            (regimen, learner)
            for regimen in (section.names("regimens", regimens) if regimens else ())
            for learner in taking_part
            if learner not in untrained and regimen in learners[learner].names("regimens", regimens)
        ] + [(untrained[learner], learner) for learner in taking_part if learner in untrained]
        if not cells:
            raise section.error("none of its learners takes any of its regimens")
        chosen = section.names("test_sets", tests)
        conditions[name] = StudyCondition(
            name=name,
            language=language,
            regimens={
                used: [_stage(stage, training, language) for stage in regimens.get(used, ())] for used, _ in cells
            },
            learners={used: _learner(used, learners[used]) for _, used in cells},
            cells=cells,
            tests={test: _test(tests[test], language, [other for other in chosen if other != test]) for test in chosen},
            show=section.texts("show"),
            seed=top.count("seed", 0, most=2**63 - 1),
            resample=top.get("resample", bool, False),
            curve_sentences=top.count("curve_sentences", 500),
            save_models=_save_models(top),
        )
        if any(stage.schedule for stages in conditions[name].regimens.values() for stage in stages):
            for test in (test for test in chosen if conditions[name].tests[test].unseen):
                raise tests[test].error("`unseen` needs the training corpora, and a stage by `steps` keeps none")
    return conditions


def _save_models(top: Section) -> bool | Literal["epochs"]:
    if (value := top.values.get("save_models", False)) != "epochs" and not isinstance(value, bool):
        raise top.error('`save_models` must be true, false or "epochs"')
    return value


def _stimuli(top: Section, conditions: dict[str, StudyCondition]) -> Iterator[StimulusPlan]:
    sections = top.named_tables("stimuli", _KEYS["stimuli"], {}) if "stimuli" in top.values else {}
    for name, own in top.named_tables("conditions", _KEYS["condition"], {}).items():
        last = max(map(conditions[name].epochs, conditions[name].regimens))
        for chosen in own.names("stimuli", sections, sections):
            section = sections[chosen]
            with prefixing(section.place):
                epochs = sorted({whole_number("epochs", each, 0, last) for each in _listed(section, "epochs")})
            yield StimulusPlan(
                condition=name,
                name=chosen,
                source=_stimulus_source(section, conditions[name]),
                measure=section.name("measure", STIMULUS_MEASURES, "surprisal"),
                epochs=epochs,
                formulas=section.texts("formulas"),
            )


def _listed(section: Section, key: str) -> list[Any]:
    value = section.values.get(key, [])
    return value if isinstance(value, list) else [value]


def _stimulus_source(section: Section, condition: StudyCondition) -> StimulusFile | DrawnItems:
    if file := _file(section, _ITEMS):
        first = section.name("first", ("good", "bad")) if "first" in section.values else None
        return StimulusFile(file.name, file.encoding, section.texts("regions"), first)
    if "items" not in section.values or section.values.keys() & {"regions", "first"}:
        raise section.error("give a `file` of stimuli, or the number of `items` to draw from the grammar's outputs")
    return DrawnItems(
        language=_language(section, condition.language),
        items=section.count("items", 1, 1),
        seed=section.count("seed", 0),
        no_repeat=section.texts("no_repeat"),
        uniform=section.get("uniform", bool, False),
    )


def _language(section: Section, base: LanguagePlan | None) -> LanguagePlan:
    """A section that names no grammar takes that of `base`, and adds to its params and to what it relaxes."""
    if base is None or "grammar" in section.values:
        base = LanguagePlan(section.get("grammar", str), {}, {})
    loading = base.loading | {key: section.get(key, kind) for key, kind in _LOADING.items() if key in section.values}
    if "as" in section.values:
        if "output" in section.values:
            raise section.error("`as` and `output` are two names for one key; give one")
        loading["output"] = section.get("as", str)
    loading["params"] = base.loading.get("params", {}) | section.get("params", dict, {})
    loading["relax"] = sorted({*base.loading.get("relax", []), *section.texts("relax")})
    return replace(base, loading=loading)


def _filters(section: Section) -> dict[str, Any]:
    for key in ("match", "not_match"):
        section.get(key, str, "")
    for key in ("count", "depth"):
        if isinstance(section.values.get(key, []), list):
            section.texts(key)
        elif not isinstance(section.values[key], str):
            section.get(key, dict)
    filters = {key: section.values[key] for key in KEYWORDS if key in section.values}
    for key, value in filters.items():
        with prefixing(f"{section.place}: `{key}`"):
            read_conditions(**{key: value})
    return filters


def _draw(section: Section, defaults: Section, base: LanguagePlan) -> CorpusPlan:
    return CorpusPlan(
        language=replace(_language(section, base), filters=_filters(defaults) | _filters(section)),
        sentences=section.count("sentences", defaults.count("sentences", 10_000, 1), 1),
        unique=section.get("unique", bool, defaults.get("unique", bool, False)),
        uniform=section.get("uniform", bool, defaults.get("uniform", bool, False)),
        seed=section.count("seed", defaults.count("seed", 0)),
    )


def _stage(section: Section, training: Section, base: LanguagePlan) -> TrainingStage:
    draw, fit = _draw(section, training, base), section.get("fit", dict, {})
    embeddings = section.name("embeddings", EMBEDDINGS) if "embeddings" in section.values else None
    stepping = {key: section.values[key] for key in _STEPS if key in section.values}
    if not stepping:
        return TrainingStage(draw, section.count("epochs", 1, 1), fit, None, embeddings)
    if "steps" not in stepping:
        raise section.error(f"`{next(iter(stepping))}` needs `steps`")
    if draw.unique or draw.uniform or section.values.keys() & {"epochs", "sentences"}:
        raise section.error(
            "`steps` draws new sentences for each batch: leave out epochs, sentences, unique and uniform"
        )
    with prefixing(section.place):
        schedule = Schedule.checked(**stepping)
    return TrainingStage(draw, math.ceil(schedule.steps / schedule.log_every), fit, schedule, embeddings)


def _learner(name: str, section: Section) -> LearnerPlan:
    plan = LearnerPlan(section.get("type", str, name), section.get("settings", dict, {}))
    if plan.type == GRAMMAR:
        section.table("settings", ("memory", "draws")).get("memory", str, None)
    return plan


def _test(section: Section, base: LanguagePlan, others: list[str]) -> Test:
    draw = _draw(section, section, base)
    empirical = None
    if "empirical" in section.values:
        counts = section.table("empirical", ("pool", "extra"))
        empirical = Empirical(counts.names("pool", others, []), counts.count("extra", 0))
    if "memory" in section.values and section.get("blame", bool, False):
        raise section.error("`blame` is for words that the grammar rules out, so it cannot go with a `memory`")
    return Test(
        draw=draw,
        unseen=section.get("unseen", bool, False),
        reference=base if section.name("reference", ("own", "condition"), "own") == "condition" else draw.language,
        blame=section.get("blame", bool, False),
        empirical=empirical,
        file=_file(section, ("sentences", "unique", "uniform", "seed")),
        swap=_swap(section.table("swap", ("position", "read", "between"))) if "swap" in section.values else None,
        memory=section.get("memory", str, None),
        draws=section.get("draws", int, None),
    )


def _file(section: Section, for_drawing: tuple[str, ...]) -> SentenceFile | None:
    if "file" not in section.values:
        if "file_encoding" in section.values:
            raise section.error("there is a `file_encoding`, but no `file`")
        return None
    if drawing := [key for key in for_drawing if key in section.values]:
        raise section.error(f"the sentences are those of `file`, and none is drawn, so leave out {listing(drawing)}")
    return SentenceFile(section.get("file", str), section.get("file_encoding", str, None))


def _swap(section: Section) -> Swap:
    between = section.get("between", list)
    sides = [side for side in between if isinstance(side, list) and all(isinstance(word, str) for word in side)]
    if len(between) != 2 or len(sides) != 2 or not 0 < len(sides[0]) == len(sides[1]):
        raise section.error('`between` must be two lists of as many words, such as [["boy", "cat"], ["boys", "cats"]]')
    if len({*sides[0], *sides[1]}) < 2 * len(sides[0]):
        raise section.error("a word may stand only once in `between`")
    position = section.count("position", 1, 1)
    return Swap(position, section.count("read", section.get("read", int), position), sides)
