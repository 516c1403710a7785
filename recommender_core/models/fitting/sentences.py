"""Turn the catalogue's texts into vectors, with a pretrained sentence model in ONNX format."""

import unicodedata
from collections.abc import Callable
from typing import Any

import numpy as np

from recommender_core.errors import InputError
from recommender_core.files.arrays import Floats
from recommender_core.files.catalogue import Catalogue
from recommender_core.files.reports.progress import with_progress
from recommender_core.files.training_data.vectors import ItemVectors
from recommender_core.models.fitting.sentence_files import (
    DEFAULT_MODEL,
    POOLING_FILE,
    find_sentence_model,
)

_OTHER_MODEL = (
    "Add English texts as `title_en` and `description_en`, or name a model for your language with "
    "--text-model, such as sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2."
)
ONLY_ENGLISH = f"This sentence model reads English, and the study's texts are not. {_OTHER_MODEL}"
_MAX_SHARE_UNREADABLE = 0.1
"""More unreadable items are an error. A few foreign titles are usual in any catalogue."""
_POOLINGS: dict[str, Callable[[Floats], Floats]] = {
    "mean": lambda tokens: tokens.mean(axis=0),
    "cls": lambda tokens: tokens[0],
    "max": lambda tokens: tokens.max(axis=0),
    "lasttoken": lambda tokens: tokens[-1],
    "weightedmean": lambda tokens: np.average(tokens, 0, np.arange(len(tokens)) + 1),
}


def text_vectors(catalogue: Catalogue, name: str, language: str) -> ItemVectors:
    """Return a vector for each item's title, description and category in this language.

    `name` is the sentence model: a folder, or a repository on Hugging Face.
    """
    import onnxruntime
    from tokenizers import Tokenizer, Truncation

    model = find_sentence_model(name)
    words = {item: _title_and_description(catalogue, item, language) for item in catalogue.ids}
    texts = [". ".join(filter(None, (words[item], catalogue.category(item)))) for item in words]
    if len(set(texts)) == 1:
        raise InputError("All items have the same text. Describe each in items.csv.")
    try:
        editable = Tokenizer.from_file(str(model.tokenizer))
        editable.padding = editable.truncation = None
        uncut = editable.compile()
        long_texts = [text for text in texts if len(uncut.encode(text)) > model.max_tokens]
        notes = _check_readable(words, uncut, only_latin=name == DEFAULT_MODEL)
        editable.truncation = Truncation(max_length=model.max_tokens)
        tokenizer = editable.compile()
        session = onnxruntime.InferenceSession(model.weights, providers=["CPUExecutionProvider"])
        encoded = (tokenizer.encode(text).ids for text in texts)
        steps = with_progress(encoded, len(texts), "Reading texts")
        vectors = np.array([_embed_text(session, tokens, model.pooling) for tokens in steps])
    except InputError:
        raise
    except Exception as error:  # Neither library has a base class for its errors.
        message = (
            f"This sentence model cannot be run ({error!s:.200}). Download it again, or name "
            "another with --text-model."
        )
        raise InputError(message, file=name) from None
    if not np.isfinite(vectors).all() or np.allclose(vectors, vectors[0], atol=1e-6):
        raise InputError(f"To the sentence model {name}, all texts are the same. {_OTHER_MODEL}")
    if long_texts:
        notes.append(
            f"Of {len(long_texts):,} long text(s), only the first {model.max_tokens} tokens count."
        )
    if not model.pooling and not _pooled_output(session):
        notes.append(
            f"The sentence model has no {POOLING_FILE}, so a text is the mean of its tokens. If "
            "it was trained otherwise, use a copy that has this file."
        )
    return ItemVectors(vectors, notes=tuple(notes))


def _title_and_description(catalogue: Catalogue, item: str, language: str) -> str:
    parts = [catalogue.cell(item, column, language) for column in ("title", "description")]
    return ". ".join(filter(None, parts))


def _check_readable(words: dict[str, str], tokenizer: Any, only_latin: bool) -> list[str]:
    """Return a note if the model cannot read a few texts, and raise an InputError for many.

    A text is unreadable if the model knows under half of its letters. `only_latin` is needed
    because an English model spells out Cyrillic or Greek letter by letter, and understands none.
    """
    unreadable = []
    for item, text in words.items():
        known = _letters(tokenizer.decode(tokenizer.encode(text).ids))  # Unknown tokens drop out.
        if only_latin:
            known = [letter for letter in known if "LATIN" in unicodedata.name(letter, "")]
        if 2 * len(known) < len(_letters(text)):
            unreadable.append(item)
    if not unreadable:
        return []
    message = (
        f"The sentence model cannot read {len(unreadable):,} of the {len(words):,} items' texts, "
        f"such as that of `{unreadable[0]}`: {words[unreadable[0]]!r:.60}. {_OTHER_MODEL}"
    )
    if len(unreadable) > _MAX_SHARE_UNREADABLE * len(words):
        raise InputError(message)
    return [message]


def _letters(text: str) -> list[str]:
    return [letter for letter in unicodedata.normalize("NFKD", text) if letter.isalpha()]


def _pooled_output(session: Any) -> list[str]:
    """Return the name of the output with the pooling built in, which only some exports have."""
    return [output.name for output in session.get_outputs() if output.name == "sentence_embedding"]


def _embed_text(session: Any, tokens: list[int], pooling: list[str]) -> Floats:
    """Run the model on one text's tokens, and return its vector, scaled to length 1."""
    ids = np.array([tokens], dtype=np.int64)
    given = {
        "input_ids": ids,
        "attention_mask": np.ones_like(ids),
        "token_type_ids": np.zeros_like(ids),
    }
    inputs = {wanted.name: given[wanted.name] for wanted in session.get_inputs()}
    output = session.run(_pooled_output(session) or None, inputs)[0]
    rows = output.reshape(-1, output.shape[-1])
    vector = np.concatenate([_POOLINGS[mode](rows) for mode in pooling or ["mean"]])
    return (vector / np.linalg.norm(vector)).astype(float)
