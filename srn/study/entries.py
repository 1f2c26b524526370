"""The keys of a study file that shape its report, and so may change after its runs are done."""

from collections.abc import Callable, Collection, Iterable, Mapping

from scfgkit.corpora.sentences import split
from scfgkit.plumbing.errors import prefixing
from scfgkit.plumbing.plot_file import inches_of
from srn.study.columns import EMPIRICAL_MEASURES, MEASURES, SWAP_MEASURES
from srn.study.plan import Anova, DesignCell, NextWord, Published, StudyCondition, Test
from srn.study.sections import Section

Conditions = Mapping[str, StudyCondition]

_ANOVA_KEYS = (
    *("conditions", "regimens", "learner", "learners", "test_set", "test_sets"),
    *("each", "measure", "by_position", "published"),
)


def _measures(tests: list[Test], enough: Callable[[Iterable[object]], bool] = all) -> list[str]:
    counted = EMPIRICAL_MEASURES if enough(test.empirical for test in tests) else ()
    swapped = SWAP_MEASURES if enough(test.swap for test in tests) else ()
    return [*MEASURES, *counted, *swapped]


def figures(top: Section, conditions: Conditions) -> list[str]:
    tests = [test for condition in conditions.values() for test in condition.tests.values()]
    return top.names("figures", _measures(tests, any), ["divergence"])


def figure_inches(top: Section) -> tuple[float, float] | None:
    size = top.get("figure_size", str, None)
    with prefixing(f"{top.place}: `figure_size`"):
        return None if size is None else inches_of(size)


def published(top: Section, conditions: Conditions) -> list[Published]:
    found = []
    for section in top.listed_tables("published", (*DesignCell._fields, "measure", "value")):
        condition = conditions[section.name("condition", conditions)]
        regimen = section.name("regimen", condition.regimens)
        learner = section.name("learner", [learner for used, learner in condition.cells if used == regimen])
        test = section.name("test_set", condition.tests)
        measure = section.name("measure", _measures([condition.tests[test]]), "divergence")
        found.append(
            Published(DesignCell(condition.name, regimen, learner, test), measure, section.get("value", float))
        )
    return found


def anovas(top: Section, conditions: Conditions) -> list[Anova]:
    return [_anova(section, conditions) for section in top.listed_tables("anova", _ANOVA_KEYS)]


def _one_or_more(section: Section, key: str, known: Collection[str]) -> list[str]:
    """The name under `key`, or the names under its plural."""
    if f"{key}s" not in section.values:
        return [section.name(key, known)]
    if key in section.values:
        raise section.error(f"give `{key}` or `{key}s`, not both")
    return section.names(f"{key}s", known)


def _anova(section: Section, conditions: Conditions) -> Anova:
    chosen = [conditions[name] for name in section.names("conditions", conditions)]
    shared = [cell for cell in chosen[0].cells if all(cell in condition.cells for condition in chosen)]
    shared_tests = [test for test in chosen[0].tests if all(test in condition.tests for condition in chosen)]
    if not shared or not shared_tests:
        raise section.error("these conditions have no regimen, learner and test set in common")
    learners = _one_or_more(section, "learner", dict.fromkeys(learner for _, learner in shared))
    taken = [regimen for regimen, _ in shared if all((regimen, learner) in shared for learner in learners)]
    if not taken:
        raise section.error("these learners have no regimen in common")
    tests = _one_or_more(section, "test_set", shared_tests)
    levels = (
        [condition.name for condition in chosen],
        section.names("regimens", dict.fromkeys(taken)),
        learners,
        tests,
    )
    each = sorted(map(DesignCell._fields.index, section.names("each", DesignCell._fields, [])))
    if each and "by_position" in section.values:
        raise section.error("`each` and `by_position` cannot go together")
    if all(len(names) == 1 or field in each for field, names in enumerate(levels)):
        raise section.error("there is nothing to compare: name two conditions, regimens, learners or test sets")
    measures = _measures([condition.tests[test] for condition in chosen for test in tests])
    return Anova(
        levels=levels,
        each=each,
        measure=section.name("measure", measures, "divergence"),
        by_position=section.get("by_position", bool, False),
        published=section.get("published", str, ""),
    )


def next_words(top: Section, conditions: Conditions) -> list[NextWord]:
    found = []
    for section in top.listed_tables("next_word", ("conditions", "after", "words")):
        after, words = split(section.get("after", str)), section.texts("words")
        if not words:
            raise section.error("`words` must list at least one word")
        for name in section.names("conditions", conditions):
            if not any(split(sentence)[: len(after)] == after for sentence in conditions[name].show):
                raise section.error(f"`after` must be the start of a sentence that condition {name} lists in `show`")
            found.append(NextWord(name, after, words))
    return found
