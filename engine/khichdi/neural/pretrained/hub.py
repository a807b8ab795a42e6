"""Reading a checkpoint through transformers: quietly, running none of its code, and failing in one line."""

import logging
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from khichdi.errors import InputError

# Not the encoder's weights: a pooler, the numbers that older versions saved with them, and DeBERTa's spare copies.
_NOT_LEARNED = re.compile(r"pooler|(position_ids|token_type_ids|inv_freq|\.attn\.(masked_)?bias|\._weight)$")


def import_transformers(needed_by: str = "a pretrained backbone") -> Any:
    try:
        import transformers
    except ImportError:
        raise InputError(f"{needed_by} needs transformers: install khichdi with its `hf` extra") from None
    return transformers


def read_pretrained(name: str, kind: str = "AutoModel") -> tuple[Any, Any]:
    """The transformers model and tokenizer of a hub name or a folder."""
    needed_by = name if Path(name).is_dir() else f"there is no folder {name!r}, and a hub model"
    transformers = import_transformers(needed_by)
    with reading(name):
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        if config.is_encoder_decoder:
            raise InputError(f"{name} is an encoder-decoder ({config.model_type}): give an encoder, such as a BERT")
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        model, report = getattr(transformers, kind).from_pretrained(
            name, trust_remote_code=False, weights_only=True, dtype=torch.float32, output_loading_info=True
        )
    # transformers makes up whatever a folder lacks, and training on that would fail in silence.
    missing = sorted(key for key in report["missing_keys"] if "pooler" not in key)
    if missing:
        if all(key.startswith("classifier.") for key in missing):
            raise InputError(f"{name} has no layer that tags words: give a checkpoint trained to classify tokens")
        raise InputError(f"{name} lacks {len(missing)} of its weights, such as {missing[0]}")
    check_all_used(name, report["unexpected_keys"], model)
    if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
        raise InputError(f"{name} has no tokenizer files: save the tokenizer beside the model")
    if len(tokenizer) > model.get_input_embeddings().num_embeddings:
        raise InputError(f"the tokenizer of {name} has more pieces than the model: are they of one checkpoint?")
    return model, tokenizer


def check_all_used(name: str, left_over: Iterable[str], model: Any) -> None:
    """Of the weights that `model` has no place for, none may be the encoder's. A head's are of no use here."""
    parts = {model.base_model_prefix} | {key.partition(".")[0] for key in model.base_model.state_dict()}
    unused = sorted(key for key in left_over if key.partition(".")[0] in parts and not _NOT_LEARNED.search(key))
    if unused:
        raise InputError(
            f"{len(unused)} of the encoder's weights in {name} would go unused, such as {unused[0]}: "
            "check its config.json, or choose another checkpoint"
        )


@contextmanager
def reading(name: str) -> Iterator[None]:
    """transformers and the hub client raise a dozen kinds of error, each several lines long."""
    logs = [logging.getLogger(library) for library in ("transformers", "huggingface_hub")]
    levels = [log.level for log in logs]
    bars = import_transformers().logging
    had_bars = bars.is_progress_bar_enabled()
    for log in logs:
        log.setLevel(logging.CRITICAL)
    if Path(name).is_dir() or not sys.stderr.isatty():  # a download's bar is of use on a terminal alone
        bars.disable_progress_bar()
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(_cause(name, error)) from error
    finally:
        for log, level in zip(logs, levels, strict=True):
            log.setLevel(level)
        if had_bars:
            bars.enable_progress_bar()


def _cause(name: str, error: BaseException) -> str:
    errors = list(_with_causes(error))
    said = " ".join(f"{type(cause).__name__} {cause}" for cause in errors)
    if "trust_remote_code" in said:
        return f"{name} needs code of its own, which khichdi never runs: choose another checkpoint"
    if "UnpicklingError" in said:
        return f"the weights of {name} are damaged, or a pickle that would run code: use a safetensors copy"
    if not Path(name).is_dir():
        responses = (getattr(cause, "response", None) for cause in errors)
        if any(getattr(response, "status_code", 0) in (401, 403, 404) for response in responses):
            return f"no folder or open hub model is named {name!r}: check the spelling, or log in for a gated one"
        if any(sign in said for sign in ("Connect", "Timeout", "Offline", "LocalEntryNotFound")):
            return f"{name!r} is not a folder or in the cache, and the hub cannot be reached: is it spelled right?"
    first_line, _, _ = str(error).strip().partition("\n")
    return f"cannot load {name}: {first_line}"


def _with_causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__
