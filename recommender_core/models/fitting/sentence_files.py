"""Find or download a sentence model's files, and read from them how it is to be used.

A model's `name` is a folder, or a repository on Hugging Face.
"""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from recommender_core.errors import InputError

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
"""The default is the ONNX export of sentence-transformers/all-MiniLM-L6-v2. It reads English."""
_DEFAULT_LENGTH = 256
"""The default model reads so many tokens. A model that states no length gets the same."""
_LENGTH_FILE = "sentence_bert_config.json"
POOLING_FILE = "1_Pooling/config.json"
_NO_LIMIT = 100_000
"""Hugging Face writes a huge number where a tokenizer has no maximum length."""


class SentenceModel(NamedTuple):
    """A SentenceModel names the local files of a model, and says how to run it."""

    weights: Path
    tokenizer: Path
    max_tokens: int
    pooling: list[str]
    """Pooling, such as `mean`, turns the tokens' vectors into the text's. It may be unknown."""


def find_sentence_model(name: str) -> SentenceModel:
    """Return the model of this name, and download its files if they are not here yet."""
    weights = _find_file(name, "onnx/model.onnx") or _find_file(name, "model.onnx")
    tokenizer = _find_file(name, "tokenizer.json")
    if not (weights and tokenizer):
        if Path(name).is_dir():
            message = "A sentence model's folder holds model.onnx and tokenizer.json. Add them."
            raise InputError(message, file=name)
        message = "This repository lacks onnx/model.onnx or tokenizer.json. Name an ONNX export."
        raise InputError(message, file=name)
    if name == DEFAULT_MODEL:  # Once it is downloaded, it needs no network.
        return SentenceModel(weights, tokenizer, _DEFAULT_LENGTH, ["mean"])
    original = _name_with_settings(name)
    pooling = _pooling_modes(_read_json(original, POOLING_FILE))
    return SentenceModel(weights, tokenizer, _max_tokens(original), pooling)


def _name_with_settings(name: str) -> str:
    """Return the name of the model whose files hold the settings, which is usually `name`.

    Many ONNX exports on Hugging Face lack the settings, but name the original that has them.
    """
    if Path(name).is_dir() or _find_file(name, POOLING_FILE):
        return name
    original = str(_read_json(name, "config.json").get("_name_or_path"))
    with suppress(InputError):  # The original may be private, or a folder of the exporter's.
        if re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", original) and _find_file(original, POOLING_FILE):
            return original
    return name


def _max_tokens(name: str) -> int:
    """Return how many tokens of a text the model reads."""
    stated = _read_json(name, _LENGTH_FILE).get("max_seq_length")
    if stated:
        return stated
    limits = [
        _read_json(name, "tokenizer_config.json").get("model_max_length"),
        _read_json(name, "config.json").get("max_position_embeddings"),
    ]
    usable = [limit for limit in limits if isinstance(limit, int) and limit < _NO_LIMIT]
    return min(usable, default=_DEFAULT_LENGTH)


def _pooling_modes(settings: dict[str, Any]) -> list[str]:
    """Return the modes of pooling, which the settings either name or mark as true."""
    named = settings.get("pooling_mode")
    if named:
        return [named] if isinstance(named, str) else named
    flags = (key for key, is_on in settings.items() if key.startswith("pooling_mode_") and is_on)
    return [key.removeprefix("pooling_mode_").split("_")[0] for key in flags]


def _read_json(name: str, file: str) -> dict[str, Any]:
    """Return the content of one of the model's JSON files, or {} if it has no such file."""
    path = _find_file(name, file)
    try:
        return dict(json.loads(path.read_bytes())) if path else {}
    except (ValueError, TypeError):
        raise InputError("This is not valid JSON. Download it again.", file=path) from None


def _find_file(name: str, file: str) -> Path | None:
    """Return the local path of one of the model's files, or None if the model lacks it."""
    if Path(name).is_dir():
        return Path(name, file) if Path(name, file).is_file() else None

    import huggingface_hub as hub

    is_missing = False
    try:
        # The cache also remembers which files a repository lacks.
        cached = hub.try_to_load_from_cache(name, file)
        if cached is not None:
            return Path(cached) if isinstance(cached, str) else None
        # Without a network this fails at once, where the download would retry for half a minute.
        answer = hub.get_session().head(hub.hf_hub_url(name, file), timeout=20)
        is_missing = answer.status_code == 404
        return Path(hub.hf_hub_download(name, file))
    except (OSError, ValueError):
        if is_missing:
            return None
        raise InputError(
            f"The sentence model `{name}` is not a folder here, and could not be downloaded from "
            "Hugging Face. Check the network and the name. Or copy its files into a folder, and "
            "name that with --text-model."
        ) from None
