"""Reading NLTK's grammar objects, without importing NLTK."""

from typing import Any, Protocol, runtime_checkable

from scfgkit.interchange.collector import NLTK, Collector, Written
from scfgkit.interchange.rules import PlainSource, Symbol, no_rules, read_weight
from scfgkit.plumbing.errors import Place
from scfgkit.plumbing.text import normalise


@runtime_checkable
class NltkGrammar(Protocol):
    """A `CFG`, `PCFG` or `FeatureGrammar`."""

    def start(self) -> Any: ...

    def productions(self) -> Any: ...


def read_nltk_object(grammar: NltkGrammar) -> PlainSource:
    """Messages count lines as `print(grammar)` has them."""
    file = f"<{type(grammar).__name__}>"
    collector = Collector(file, NLTK)
    for number, production in enumerate(grammar.productions(), 2):
        place = Place(file, number, 1, normalise(str(production)))
        symbols: list[Symbol] = []
        for item in production.rhs():
            if hasattr(item, "symbol"):
                symbols.append(Symbol(_name(item), False))
                collector.mentions.setdefault(_name(item), place)
            else:
                symbols += [Symbol(word, True) for word in normalise(str(item)).split()]
        weight = read_weight(repr(float(production.prob())), place) if hasattr(production, "prob") else None
        collector.add(_name(production.lhs()), Written(tuple(symbols), weight, place))
    if not collector.rules:
        raise no_rules(file, "S -> 'hello'")
    start = _name(grammar.start())
    return collector.source(start, Place(file, 1, 1, f"start state = {start}"))


def _name(nonterminal: Any) -> str:
    return normalise(str(nonterminal))
