"""The opening of a report: what was trained, on what, and how it was scored."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from srn.study.markdown import escaped, table
from srn.study.plan import CorpusPlan, LanguagePlan, StudyCondition, Test, TrainingStage
from srn.study.results import Results

Row = tuple[object, ...]

_MEASURES = (
    "Measures are means over the tokens of a test set, end markers included. They compare the learner's output with "
    "the exact distribution of the next word. Divergence is Kullback and Leibler's, from the exact distribution. An "
    "illegal word is one that the grammar does not allow there."
)
_KEPT = {
    "shared": "a new vocabulary, in which shared words and the end marker keep their embeddings",
    "fresh": "a new vocabulary, in which no word keeps its embeddings",
}


def _settings(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in values.items())


def _joined(*parts: object) -> str:
    return "; ".join(str(part) for part in parts if part)


def _language(language: LanguagePlan, base: LanguagePlan | None = None) -> str:
    """Only what differs from `base`, where they share a grammar."""
    shared = base.loading if base and base.grammar == language.grammar else {}
    own = {key: value for key, value in language.loading.items() if value and value != shared.get(key)}
    params = own.pop("params", {})
    changed = {name: value for name, value in params.items() if value != shared.get("params", {}).get(name)}
    return _joined(not shared and language.grammar, _settings(changed), _settings(own), _settings(language.filters))


def _corpus(draw: CorpusPlan, base: LanguagePlan, is_fresh: bool = False) -> str:
    return _joined(
        "new sentences for each batch" if is_fresh else f"{draw.sentences:,} sentences",
        _language(draw.language, base),
        draw.unique and "no repeats",
        draw.uniform and "all derivations equally likely",
        draw.seed and f"draw {draw.seed}",
    )


def _stages(condition: StudyCondition) -> Iterator[Row]:
    for name, stages in condition.regimens.items():
        if not stages:
            yield name, "", "none: the model is scored as it is", 0, ""
        for number, stage in enumerate(stages, 1):
            stepping = {key: value for key, value in vars(stage.schedule).items() if value} if stage.schedule else {}
            settings = _joined(_settings(stepping | stage.fit), stage.embeddings and _KEPT[stage.embeddings])
            epochs = stage.epochs if number > TrainingStage.first_tested(stages) else f"{stage.epochs}, of pretraining"
            yield name, number, _corpus(stage.draw, condition.language, bool(stage.schedule)), epochs, settings


def _further_scores(test: Test) -> str:
    counted = twins = ""
    if test.empirical:
        extra = [f"{test.empirical.extra:,} more sentences"] if test.empirical.extra else []
        counted = f"against frequencies counted in {' and '.join(['itself', *test.empirical.pool, *extra])}"
    if test.swap:
        pairs = ", ".join(map("/".join, zip(*test.swap.between, strict=True)))
        twins = f"twins that differ in word {test.swap.position} ({pairs}), compared after word {test.swap.read}"
    return _joined(counted, twins, test.blame and "blame")


def _tests(condition: StudyCondition) -> Iterator[Row]:
    for name, test in condition.tests.items():
        source = f"the file {test.file.name}" if test.file else _corpus(test.draw, condition.language)
        changes = _language(test.reference, condition.language)
        reference = f"its own language ({changes})" if changes else "the condition's grammar"
        reference = _joined(reference, test.memory and f"read with the memory {test.memory}")
        yield name, _joined(source, test.unseen and "none seen in training"), reference, _further_scores(test)


def _merged(results: Results, headings: tuple[str, ...], rows_of: Callable[[StudyCondition], Iterable[Row]]) -> str:
    """One table for all conditions, which says which have each row if they differ."""
    conditions = results.study.conditions
    owners = defaultdict(list)
    for condition in conditions.values():
        for row in rows_of(condition):
            owners[row].append(condition.name)
    if all(len(names) == len(conditions) for names in owners.values()):
        return table(headings, owners)
    rows = ((*row, "all" if len(names) == len(conditions) else ", ".join(names)) for row, names in owners.items())
    return table((*headings, "conditions"), rows)


def _runs(results: Results) -> str:
    study = results.study
    first = next(iter(study.conditions.values()))
    most = max(study.replications, *(run.replication for run in results.runs))
    planned = len(study.runs(list(study.conditions), most))
    sentences = [
        f"Each condition is crossed with its regimens and learners. Replications: {most:,}.",
        f"Runs done: {len(results.runs):,} of {planned:,}.",
        "Each replication has its own corpora and test sets, which its regimens and learners share, so the errors "
        "cover corpora as well as the learners' seeds."
        if first.resample
        else "A condition's runs share their corpora and test sets, so the errors cover only the learners' seeds.",
        f"Figures are means ± standard errors over the best {100 * study.keep_best:g}% of each cell's runs, by "
        "divergence on its first test set."
        if study.keep_best < 1
        else "Figures are means ± standard errors over each cell's runs.",
        f"The seed is {first.seed}.",
    ]
    return " ".join(sentences)


def _software(results: Results) -> str:
    used: dict[str, set[str]] = defaultdict(set)
    for record in results.runs.values():
        for name, version in record.get("versions", {}).items():
            used[name].add(version)
    return escaped(
        "Installed: " + ", ".join(f"{name} {' and '.join(sorted(each))}" for name, each in used.items()) + "."
    )


def mixing_warning(results: Results) -> str:
    names = results.mixed_conditions()
    cause = "since the releases that ran them draw differently; for one release alone, use a new folder"
    return f"warning: the runs of {', '.join(names)} did not all have the same sentences, {cause}" if names else ""


def design_section(results: Results) -> list[str]:
    # A run knows the defaults too.
    settings = {run.learner: record["settings"] for run, record in results.runs.items() if "settings" in record}

    def learners(condition: StudyCondition) -> Iterator[Row]:
        for name, plan in condition.learners.items():
            regimens = ", ".join(regimen for regimen, learner in condition.cells if learner == name)
            given = _settings(settings[name]) if name in settings else _joined(_settings(plan.settings), "defaults")
            yield name, plan.type, given, regimens

    languages = ((name, _language(condition.language)) for name, condition in results.study.conditions.items())
    return [
        escaped(results.study.description.strip()),
        _runs(results),
        escaped(mixing_warning(results)),
        table(("condition", "grammar"), languages),
        "A corpus is drawn from its condition's grammar, with any changes shown.",
        _merged(results, ("regimen", "stage", "corpus", "epochs", "training settings"), _stages),
        _merged(results, ("learner", "type", "settings", "regimens"), learners),
        _merged(results, ("test set", "sentences", "exact answers from", "further scores"), _tests),
        _MEASURES,
        _software(results),
    ]
