"""Opening a model and its tokenizer as data: weights come from safetensors alone, and none of its code is run."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from scfgkit import ScfgError
from scfgkit.plumbing.errors import choices_hint, listing
from scfgkit.plumbing.ledger import will_read

try:
    import torch
    import transformers
except ImportError as error:
    raise ScfgError(f"a Hugging Face model needs {error.name}: install scfgkit with its extra `hf`") from None

from srn.models.devices import usable_device
from srn.models.revisions import name_and_revisions

# The outputs for a window are held at once, and some models have windows of a million tokens.
_LONGEST_WINDOW = 4096
_SHORTEST_WINDOW = 4
_WINDOW_SETTINGS = ("max_position_embeddings", "max_seq_len", "context_length")
# The classes, in transformers 4 and 5, that take all from tokenizer.json.
_GENERIC_TOKENIZERS = ("PreTrainedTokenizerFast", "TokenizersBackend")
_NO_PICKLES = (
    "its weights are not in safetensors files, and a pickle is never opened; if you trust the model, load it with "
    "transformers and write it to a folder with save_pretrained"
)


class LoadedModel(NamedTuple):
    name: str  # for messages
    network: Any
    tokenizer: Any
    window: int  # the most tokens that it reads at once


def load_model(source: str, device: str, masked: bool) -> LoadedModel:
    name, place = f"hf:{source}", usable_device(device)
    source, revision = _located(source)
    loader = transformers.AutoModelForMaskedLM if masked else transformers.AutoModelForCausalLM
    with _explaining(name), _quiet():
        config = _read_config(source, revision)
        _check_kind(config, masked)
        _check_no_pickles(source, revision, config)
        tokenizer = _tokenizer_class(source, revision).from_pretrained(
            source, revision=revision, trust_remote_code=False
        )
        if not tokenizer.is_fast:
            raise ScfgError("its tokenizer cannot say where in the text each token is; it needs a tokenizer.json")
        if len(tokenizer) <= len(set(tokenizer.all_special_ids)):
            raise ScfgError("it has no tokenizer; write one beside it, with tokenizer.save_pretrained")
        network, report = loader.from_pretrained(
            source,
            revision=revision,
            config=config,
            dtype=torch.float32,
            use_safetensors=True,
            trust_remote_code=False,
            attn_implementation=None,  # a config could name a kernel to download
            output_loading_info=True,
        )
        if missing := sorted(report["missing_keys"]):
            raise ScfgError(f"it is not a whole language model: its files lack {listing(missing, 3)}")
        network.to(place).eval().requires_grad_(False)
        sizes = [getattr(config.get_text_config(), setting, None) for setting in _WINDOW_SETTINGS]
        window = min(size for size in (*sizes, tokenizer.model_max_length, _LONGEST_WINDOW) if size and size > 0)
        if window < _SHORTEST_WINDOW:
            raise ScfgError(f"it reads only {window} tokens at once")
    return LoadedModel(name, network, tokenizer, int(window))


def check_exists(source: str) -> None:
    """Without fetching its weights."""
    located = _located(source)
    with _explaining(f"hf:{source}"), _quiet():
        _read_config(*located)


def _located(source: str) -> tuple[str, str]:
    """The name or folder, and the revision. That of a folder is a folder within it, which transformers would ignore."""
    name, revisions = name_and_revisions(os.path.expanduser(source))
    if len(revisions) > 1:
        raise ScfgError(
            f"hf:{source} is several models; `srn eval`, `srn surprisal` and `srn.revision_curve` take those"
        )
    if not revisions:
        return _checked_source(name), "main"
    if not os.path.isdir(name):
        return _checked_source(name), revisions[0]
    within = sorted(config.parent.name for config in Path(name).glob("*/config.json"))
    if revisions[0] not in within:
        hint = choices_hint(revisions[0], within, "models in it") if within else "no folder in it holds a model"
        raise ScfgError(f"the folder {name} has no revision `{revisions[0]}`; {hint}")
    return _checked_source(os.path.join(name, revisions[0])), "main"


def _checked_source(source: str) -> str:
    folder = Path(source)
    if not source:
        raise ScfgError("`hf:` needs a model's name or folder after it, as in hf:openai-community/gpt2")
    if folder.is_dir():
        if not (folder / "config.json").is_file():
            raise ScfgError(f"the folder {source} holds no model: it has no config.json, which save_pretrained writes")
        for file in folder.glob("*"):
            if file.suffix == ".safetensors" or file.name.startswith(("config.", "tokenizer", "vocab.", "merges.")):
                will_read(file)
    elif folder.exists():
        raise ScfgError(f"{source} is a file; after `hf:` comes the model's folder")
    elif folder.is_absolute() or source.startswith(".") or len(folder.parts) > 2:
        raise ScfgError(f"there is no folder {source}")
    return source


def _read_config(source: str, revision: str) -> Any:
    try:
        return transformers.AutoConfig.from_pretrained(source, revision=revision, trust_remote_code=False)
    except OSError as error:
        if os.path.isdir(source):
            raise
        raise ScfgError(
            f"there is no such folder, and the hub gave no such model{' or revision' * (revision != 'main')}; check "
            f"the name, the network and, for a gated model, your login. {error}"
        ) from None


def _tokenizer_class(source: str, revision: str) -> Any:
    """Beside some configs, such as Qwen2's, `AutoTokenizer` takes that model's class, whatever class was saved."""
    saved = _read_json(source, revision, "tokenizer_config.json").get("tokenizer_class")
    is_whole = saved in _GENERIC_TOKENIZERS or (
        not saved and _read_json(source, revision, "tokenizer.json").get("model", {}).get("type") == "WordLevel"
    )
    return transformers.PreTrainedTokenizerFast if is_whole else transformers.AutoTokenizer


def _fetched(source: str, revision: str, name: str) -> str | None:
    return transformers.utils.cached_file(source, name, revision=revision, _raise_exceptions_for_missing_entries=False)


def _read_json(source: str, revision: str, name: str) -> dict[str, Any]:
    file = _fetched(source, revision, name)
    return json.loads(Path(file).read_bytes()) if file else {}


def _check_kind(config: Any, masked: bool) -> None:
    is_masked = any(each.endswith("ForMaskedLM") for each in config.architectures or ())
    if config.is_encoder_decoder:
        raise ScfgError(f"it is an encoder and a decoder ({config.model_type}), and not a language model")
    if masked and type(config) not in transformers.MODEL_FOR_MASKED_LM_MAPPING:
        raise ScfgError(f"it is not a masked model ({config.model_type}); leave out --masked")
    if is_masked and not masked:
        raise ScfgError("it is a masked model, which does not predict the next word; use `srn eval --masked`")


def _check_no_pickles(source: str, revision: str, config: Any) -> None:
    """`use_safetensors` does not cover the files that a config or an index of shards names."""
    named = getattr(config, "transformers_weights", None)
    index = _fetched(source, revision, named or "model.safetensors.index.json")
    files = [index] if index else []
    if index and index.endswith(".json"):
        files = json.loads(Path(index).read_bytes())["weight_map"].values()
    if not all(file.endswith(".safetensors") for file in files):
        raise ScfgError(_NO_PICKLES)


@contextmanager
def _explaining(name: str) -> Iterator[None]:
    """Damaged or absent files raise all kinds of error, down to a bare Exception from the tokenizer."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        if "trust_remote_code" in str(error):
            cause = "it needs code of its own, which is never run"
        elif isinstance(error, OSError) and "model.safetensors" in cause:
            cause = _NO_PICKLES
        raise ScfgError(f"cannot load {name}: {cause}") from None


@contextmanager
def _quiet() -> Iterator[None]:
    """Only a terminal is shown the bars of a download."""
    # Otherwise a model without safetensors has the hub start a job to convert it.
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
    logging = transformers.logging
    verbosity, hides_bars = logging.get_verbosity(), logging.is_progress_bar_enabled() and not sys.stderr.isatty()
    logging.set_verbosity_error()
    if hides_bars:
        logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if hides_bars:
            logging.enable_progress_bar()


def run_network(model: LoadedModel, tokens: Any, **inputs: Any) -> Any:
    """One forward pass, on an array of sequences x tokens."""
    network = model.network
    known = network.get_input_embeddings().weight.shape[0]
    if tokens.max() >= known:
        raise ScfgError(f"the tokenizer of {model.name} gives token {tokens.max():,}, but the model has only {known:,}")
    try:
        with torch.inference_mode():
            return network(input_ids=torch.as_tensor(tokens, device=network.device), **inputs)
    except torch.cuda.OutOfMemoryError:
        raise ScfgError(f"the device ran out of memory for {model.name}") from None


def tokens_in_a_pass(model: LoadedModel) -> int:
    """As many as keep the logits to about 128 MB, or 1 GB on an accelerator."""
    cells = 1 << (25 if model.network.device.type == "cpu" else 28)
    return min(cells // model.network.get_input_embeddings().weight.shape[0], cells >> 13)
