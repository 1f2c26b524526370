"""Options that several commands of `srn` have."""

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from scfgkit.cli.grammar_options import grammar_argument, take_loader
from scfgkit.cli.options import Command, given_encoding, stacked, warn_of_unused
from scfgkit.plumbing.progress import note

if TYPE_CHECKING:
    from scfgkit import Grammar

SENTENCES = 10_000

_MODEL_LOADER = "srn.model_loader"

sentences_option = click.option(
    "-n", "--sentences", metavar="N", type=click.IntRange(1), help=f"Draw so many sentences from G [{SENTENCES:,}]."
)
device_option = click.option("--device", metavar="NAME", help="Where a PyTorch learner runs, such as cuda [cpu].")
trusted_option = click.option("--learner", metavar="MODULE:CLASS", help="The class of a model of your own.")
encoding_option = click.option("--encoding", metavar="NAME", default="utf-8", help="The encoding of the file [utf-8].")


_PRETRAINED_OPTIONS = [
    click.option(
        "--subwords",
        type=click.Choice(["word", "sum"]),
        help="For hf: models: a word's probability includes that it ends there, or is the plain sum [word].",
    ),
    click.option(
        "--prose/--raw",
        default=None,
        help="For hf: models: add a capital and attach punctuation, or do not [a grammar's sentences are prose].",
    ),
    click.option("--start-token", metavar="TOKEN", help="For hf: models: what a text starts with [the model's own]."),
]


@dataclass(frozen=True)
class ModelOpener:
    """Opens MODEL, a file, hf:NAME, G or G@MEMORY, as the command's options say."""

    learner: str | None
    device: str | None
    settings: dict[str, Any]  # those given, for a pretrained model
    memory: str | None = None  # these three are for a grammar
    draws: int | None = None
    seed: int = 0
    masked: bool = False

    def reading(self, models: Sequence[str], memory: str | None, draws: int | None, seed: int) -> "ModelOpener":
        """With --memory for each grammar that names none of its own, and --draws for all."""
        from srn.models.readers import grammar_and_memory

        own = [parts[1] for parts in map(grammar_and_memory, models) if parts]
        if memory is not None and None not in own:
            raise click.UsageError("--memory is for a grammar that has no @MEMORY of its own, and there is none here.")
        if draws and memory is None and not any(own):
            raise click.UsageError("--draws samples memories, and needs --memory M or G@MEMORY.")
        return replace(self, memory=memory, draws=draws, seed=seed)

    def each(self, models: Sequence[str], vocabulary: Sequence[str]) -> dict[str, Callable[[], Any]]:
        """What opens each model and revision. Beside a pretrained one, the options for that are not for a learner."""
        from srn.models.revisions import each_revision
        from srn.models.storage import is_pretrained

        spared = replace(self, device=None, settings={}) if any(map(is_pretrained, models)) else self
        names = (name for model in models for name in each_revision(model))
        return {name: functools.partial(self if is_pretrained(name) else spared, name, vocabulary) for name in names}

    def __call__(self, model: str, vocabulary: Sequence[str] = ()) -> Any:
        """A pretrained model predicts the words of `vocabulary`; a learner has its own."""
        from srn.models.readers import COMPILE_FIRST, in_place_of_length, named_reader
        from srn.models.storage import is_pretrained, load, load_pretrained

        if self.masked:
            from srn.pretrained.masked import MaskedModel

            return MaskedModel(model, vocabulary, self.settings.get("prose"), self.device or "cpu")
        if is_pretrained(model):
            return load_pretrained(model, vocabulary, self.settings, self.device)
        if self.settings:
            note(f"warning: {model} reads whole words as they are, so the options for hf: models change nothing")
        context = click.get_current_context()
        encoding = context.params.get("encoding", "utf-8")
        loader = context.meta.get(_MODEL_LOADER)
        advice = f"Here --length is G's, and not the model's: {COMPILE_FIRST}"
        with nullcontext() if loader else in_place_of_length(advice):
            reader = named_reader(model, self.memory, self.draws, self.seed, encoding, loader)
        if reader and self.device:
            note(f"warning: {model} is a grammar, so --device changes nothing")
        return reader or load(model, self.learner, self.device)


def _models(options: dict[str, Any]) -> Sequence[str]:
    return options.get("models") or [*filter(None, [options.get("model")])]


def model_options(command: Command) -> Command:
    """The options for opening MODEL. The command receives `open_model`, a `ModelOpener`."""

    @functools.wraps(command)
    def run(learner: str | None, device: str | None, **options: Any) -> Any:
        from srn.models.readers import grammar_and_memory
        from srn.models.storage import is_pretrained

        if all(is_pretrained(each) or grammar_and_memory(each) for each in _models(options)):
            warn_of_unused("it names the class of a model file, and none is given", "--learner")
        given = {name: options.pop(name) for name in ("subwords", "prose", "start_token")}
        settings = {name: value for name, value in given.items() if value is not None}
        return command(open_model=ModelOpener(learner, device, settings), **options)

    return stacked(*_PRETRAINED_OPTIONS, trusted_option, device_option)(run)


def optional_grammar(command: Command, stand_in: click.Parameter | None = None) -> Command:
    """As `grammar_argument`, but the command is given None if G is left out.

    The options are then for each MODEL that is a grammar, and --cut is also for the texts that are read or drawn.
    """
    own = list(getattr(command, "__click_params__", ()))
    with_grammar = grammar_argument(command)
    parameters = with_grammar.__click_params__  # type: ignore[attr-defined]
    added = [parameter for parameter in parameters if parameter not in own and parameter.name != "grammar"]
    place = next(place for place, parameter in enumerate(parameters) if parameter.name == "grammar")
    parameters[place] = stand_in or click.Argument(["grammar"], required=False, metavar="[G]")

    @functools.wraps(with_grammar)
    def run(**options: Any) -> Any:
        if options["grammar"] is not None:
            return with_grammar(**options)
        from srn.models.readers import grammar_and_memory

        context = click.get_current_context()
        context.meta[_MODEL_LOADER] = take_loader(options)
        for_texts = ("encoding", "cut") if options.get("file") or "max_words" in options else ("encoding",)
        for parameter in added:
            is_given = context.get_parameter_source(parameter.name) is ParameterSource.COMMANDLINE
            if is_given and parameter.name not in for_texts and not any(map(grammar_and_memory, _models(options))):
                note(f"warning: {parameter.opts[0]} is an option of a grammar, and none is given")
        return command(**options)

    return run


def against_option(command: Command) -> Command:
    """As `optional_grammar`, with G given as --against G."""
    option = click.Option(["--against", "grammar"], metavar="G", help="The grammar whose sentences these are.")
    return optional_grammar(command, option)


def corpus_of(
    grammar: "Grammar", file: str | None, count: int | None, seed: int, is_numbered: bool = False
) -> Iterator[tuple[str, ...]]:
    from scfgkit import read_sentences
    from scfgkit.corpora.sentences import sentences_to_number

    read = sentences_to_number if is_numbered else read_sentences
    drawn = (
        islice(read(file, given_encoding(), negatives=False), count)
        if file
        else grammar.stream(count or SENTENCES, seed=seed)
    )
    return grammar.closed(drawn)
