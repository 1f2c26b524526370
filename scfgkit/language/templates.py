"""Outputs: which item each name in a template means, and which texts each head is asked for."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from scfgkit.language.tree import SENTENCE, Alternative, Call, ItemText, Labelled, Mention, Name, Region, Template
from scfgkit.plumbing.errors import Diagnostic, choices_hint, did_you_mean, error_at, listing, warning

# The columns and fields that stand beside the outputs in what the commands write.
RESERVED_OUTPUTS = frozenset(
    {SENTENCE, "sentence_id", "probability", "log_probability", "share", "words", "tree", "depths", "categories"}
)

Rules = Mapping[str, Sequence[Alternative]]


class Labels:
    """The names of one alternative's items. `spans` says where each written item lies among the resolved ones."""

    def __init__(self, alternative: Alternative, spans: Sequence[range]) -> None:
        self._items, self._spans = alternative.items, spans
        self._written = alternative.labels or [None] * len(alternative.items)
        self._named: defaultdict[str, list[int]] = defaultdict(list)
        for position, item in enumerate(alternative.items):
            if isinstance(item, Call):
                self._named[item.name].append(position)
        self._named |= {label.text: [position] for position, label in enumerate(alternative.labels) if label}

    def find(self, name: Name) -> int:
        """The position of the written item."""
        found = self._named.get(name.text, [])
        if len(found) > 1:
            message = f"`{name.text}` stands {len(found)} times in this alternative, so it is unclear which is meant"
            raise error_at(name.place, message, f"label the one that you mean, as in `first:{name.text}`")
        if not found:
            hint = did_you_mean(name.text, self._named) or (
                f'label an item, as in `{name.text}:"word"`; a word needs quotes, and a variable braces'
            )
            raise error_at(name.place, f"no item of this alternative is named `{name.text}`", hint)
        return found[0]

    def span_of(self, name: Name) -> range:
        return self._spans[self.find(name)]

    def texts(self, mention: Mention, template: str) -> tuple[ItemText, ...]:
        position = self.find(mention.name)
        if mention.text and not isinstance(self._items[position], Call):
            message = f"`{mention.name.text}` is words, and only a nonterminal has a text such as `{mention.text.text}`"
            hint = f"write `{mention.name.text}` for the words; a row's cell goes in braces, as in {{n.word}}"
            raise error_at(mention.text.place, message, hint)
        return self._texts(position, mention.text or Name(template, mention.name.place))

    def _texts(self, position: int, text: Name) -> tuple[ItemText, ...]:
        name = text.text if isinstance(self._items[position], Call) else SENTENCE
        return tuple(ItemText(index, name, text.place) for index in self._spans[position])

    def default(self, output: str) -> Template:
        """The alternative's own items, in order."""
        regions = (
            Region(region_name(Labelled(label, item), at), self._texts(at, Name(output, item.place)), item.place)
            for at, (label, item) in enumerate(zip(self._written, self._items, strict=True))
        )
        return Template(output, self._items[0].place, tuple(regions), {}, is_default=True)


def region_name(labelled: Labelled, position: int) -> str:
    label, item = labelled
    if label:
        return label.text
    return item.name.text if isinstance(item, Mention) else item.name if isinstance(item, Call) else str(position + 1)


def misnamed(alternative: Alternative) -> Iterator[Diagnostic]:
    """Errors in the names that an alternative gives to its items, templates and regions."""
    names = [template.name for template in alternative.written_templates]
    for name in _repeated(alternative.labels):
        yield Diagnostic(name.place, f"the label `{name.text}` stands twice in this alternative", "rename one")
    for name in _repeated(names):
        yield Diagnostic(name.place, f"this alternative has two templates named `{name.text}`", "keep one")
    for name in names:
        if name.text == SENTENCE:
            hint = "the sentence is the alternative's own items; choose another name"
            yield Diagnostic(name.place, f"a template cannot be named `{SENTENCE}`", hint)
    for template in alternative.written_templates:
        for name in _repeated(label for label, _ in template.items):
            yield Diagnostic(name.place, f"the label `{name.text}` stands twice in this template", "rename one")


def _repeated(names: Iterable[Name | None]) -> Iterator[Name]:
    seen = set()
    for name in filter(None, names):
        if name.text in seen:
            yield name
        seen.add(name.text)


def reserved_outputs(outputs: Iterable[Name]) -> Iterator[Diagnostic]:
    for name in outputs:
        if name.text in RESERVED_OUTPUTS:
            message = f"an output cannot be named `{name.text}`: the commands already write a column or field so named"
            yield Diagnostic(name.place, message, "choose another name")


def texts_asked(
    rules: Rules, starts: Iterable[str], outputs: Collection[str]
) -> tuple[dict[str, frozenset[str]], list[Diagnostic]]:
    """The texts that the outputs of `starts` need of each head, and an error for each part that is lacking."""
    asked: defaultdict[str, set[str]] = defaultdict(set)
    errors: list[Diagnostic] = []
    pending: list[tuple[str, str, ItemText | None]] = [(start, name, None) for start in starts for name in outputs]
    while pending:
        head, name, asker = pending.pop()
        if name == SENTENCE or head not in rules or name in asked[head]:
            continue
        asked[head].add(name)
        if asker:
            errors += _lacking(head, rules[head], asker, outputs)
        for alternative in rules[head]:
            for piece in alternative.templates[name].pieces if name in alternative.templates else ():
                if isinstance(piece, ItemText) and isinstance(call := alternative.items[piece.item], Call):
                    pending.append((call.name, piece.name, piece))
    return {head: frozenset(names) for head, names in asked.items()}, errors


def _lacking(
    head: str, alternatives: Sequence[Alternative], asker: ItemText, outputs: Collection[str]
) -> Iterator[Diagnostic]:
    name, place = asker.name, asker.place
    lacking = [alternative for alternative in alternatives if name not in alternative.templates]
    if len(lacking) < len(alternatives):
        for alternative in lacking:
            where = f"line {place.line}" + (f" of {place.file}" if place.file != alternative.place.file else "")
            hint = f'{where} asks for it; add `=> {name}: …`, or `=> {name}: ""` if it is nothing here'
            yield Diagnostic(alternative.place, f"this alternative of `{head}` lacks the part `{name}`", hint)
    elif lacking:
        known = dict.fromkeys([*(each for alternative in lacking for each in alternative.templates), *outputs])
        if place.text == name:
            hint = choices_hint(name, [*known, SENTENCE], f"texts of `{head}`")
        else:
            hint = f"here `{place.text}` means `{place.text}.{name}`; its own words are `{place.text}.{SENTENCE}`"
        yield Diagnostic(place, f"no alternative of `{head}` states the part `{name}`", hint)


def unread_templates(
    alternatives: Iterable[Alternative], asked: Mapping[str, Collection[str]], outputs: Collection[str]
) -> Iterator[Diagnostic]:
    """One warning for each head and name."""
    seen = set()
    for alternative in alternatives:
        head = alternative.head.text
        read = asked.get(head, ())
        for name, template in alternative.templates.items():
            if template.is_default or name in read or (head, name) in seen:
                continue
            seen.add((head, name))
            if name in outputs:
                hint = f"no template on the way from the start symbol asks `{head}` for it"
            else:
                declared = f"; the outputs are {listing(outputs)}" if outputs else ""
                hint = did_you_mean(name, [*outputs, *read]) or (
                    f"declare it with `outputs {name}`, or ask for it with `{head}.{name}`{declared}"
                )
            yield warning(template.place, f"nothing reads the template `{name}` of `{head}`", hint)
