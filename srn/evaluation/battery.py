"""All the tests that one run of `srn eval` gives a model."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from scfgkit import Grammar, Reader, ResultTable, Scores, score
from scfgkit.corpora.sentences import Words
from scfgkit.plumbing.errors import listing
from scfgkit.plumbing.progress import counted, note, progress
from scfgkit.scoring.contrasts import Pairs
from srn.evaluation.accuracy import Suite
from srn.evaluation.pairs import accuracies, for_model
from srn.evaluation.shots import evaluate_shots
from srn.evaluation.suites import suite_accuracies
from srn.models.protocol import model_progress


class Findings(NamedTuple):
    """Of each test that was given."""

    scores: Scores | None = None
    pairs: Mapping[str, Mapping[str, float | None]] = {}
    suites: Mapping[str, Any] = {}
    shots: ResultTable | None = None

    def main_figures(self) -> dict[str, Any]:
        """Those that a curve by step shows."""
        figures: dict[str, Any] = {}
        if self.scores:
            figures |= {"divergence": self.scores.divergence, "illegal": self.scores.illegal}
            figures |= {f"{cause}.illegal": amount for cause, amount in (self.scores.blame or {}).items()}
        figures |= {f"{group}.accuracy": row["accuracy"] for group, row in self.pairs.items()}
        for number, each in enumerate(self.suites.get("suites", ()), 1):
            name = f"{each['suite']}.accuracy"
            figures[f"{name}.{number}" if name in figures else name] = each["accuracy"]
        for row in self.shots.rows() if self.shots else ():
            figures |= {f"{row['shots']}-shot.{name}": row[name] for name in ("divergence", "accuracy") if name in row}
        return figures


@dataclass(frozen=True, kw_only=True)
class Battery:
    """With a `grammar`, the `sentences` are scored against it or its `reader`. Give them as a list, to test twice."""

    grammar: Grammar | None
    reader: Reader | None
    sentences: Iterable[Words]
    count: int | None  # of the sentences, if that is known
    scoring: Mapping[str, Any]  # the keywords of `score`
    pairs: Pairs | None
    skip_unknown: bool
    suites: Sequence[Suite]
    prompting: Mapping[str, Any]  # the keywords of `evaluate_shots`; with any, that is the only test

    def given_to(self, model: Any) -> Findings:
        if self.grammar and self.prompting:
            sentences = list(self.sentences)
            with model_progress(model, "Scoring sentences", len(sentences) * len(set(self.prompting["shots"]))):
                return Findings(shots=evaluate_shots(model, self.grammar, sentences=sentences, **self.prompting))
        pairs = self.pairs and for_model(self.pairs, model, self.skip_unknown)
        found = Findings(scores=self._scores(model, self.grammar) if self.grammar else None)
        if pairs:
            with model_progress(model, "Scoring pairs' sentences and prefixes"):
                found = found._replace(pairs=accuracies(model, pairs))
        if self.suites:
            with model_progress(model, "Scoring suites' sentences", sum(len(each.stimuli) for each in self.suites)):
                found = found._replace(suites=suite_accuracies(model, self.suites))
        return found

    def _scores(self, model: Any, grammar: Grammar) -> Scores:
        if not getattr(model, "sees_ahead", False):
            with model_progress(model, "Scoring sentences", self.count) as advance:
                return score(self.reader or grammar, counted(self.sentences, advance), model, **self.scoring)
        from scfgkit.scoring.masked import score_masked

        if model.long_words:
            note(
                f"Some words are several tokens ({listing(model.long_words, 5)}), so at each gap both the model and "
                "the grammar are told how many tokens fill it."
            )
        with progress("Scoring sentences", self.count) as advance:
            return score_masked(grammar, self.sentences, lambda some: model.fill(some, advance), self.scoring["jobs"])
