"""Turns text into the units that are searched, bytes or tokens, and their spans into text's."""

import functools
import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mt3_events.base.errors import InputError
from mt3_events.dedup.documents import Spans
from mt3_events.files import text_files

# Takes text. Returns its token ids, and each token's span of characters.
_Tokenize = Callable[[str], tuple[Sequence[int], Sequence[tuple[int, int]]]]

# In UTF-8, every byte of a character but the first has the bits 10xxxxxx.
_TOP_TWO_BITS = 0b1100_0000
_CONTINUATION = 0b1000_0000


def symbols(text: bytes, tokenizer: str | None) -> bytes | np.ndarray:
    """Returns the text's token ids if a tokenizer's file is named, and otherwise its bytes."""
    if not tokenizer:
        return text
    ids, _ = _load(tokenizer)(text.decode())
    return np.array(ids, np.int64)


def kept_characters(text: bytes, spans: Spans, tokenizer: str | None) -> Spans:
    """Returns the spans of characters that stay when sorted spans of `symbols` are removed.

    A character that is only partly in a span stays.
    """
    characters = text.decode()
    if tokenizer:
        removed = _characters_of_tokens(characters, spans, _load(tokenizer))
    else:
        removed = _characters_of_bytes(text, spans)
    return _kept_spans(removed, len(characters))


def _characters_of_bytes(text: bytes, spans: Spans) -> Spans:
    def is_inside_character(position: int) -> bool:
        return 0 < position < len(text) and text[position] & _TOP_TWO_BITS == _CONTINUATION

    removed = []
    bytes_passed = 0
    characters_passed = 0
    for start, stop in spans:
        while is_inside_character(start):
            start += 1
        while is_inside_character(stop):
            stop -= 1
        if start < stop:
            first_character = characters_passed + len(text[bytes_passed:start].decode())
            characters_passed = first_character + len(text[start:stop].decode())
            bytes_passed = stop
            removed.append((first_character, characters_passed))
    return removed


def _characters_of_tokens(text: str, spans: Spans, tokenize: _Tokenize) -> Spans:
    # With an empty token at each end, every real one has two neighbours. Token i is at i + 1.
    characters_of = [(0, 0), *tokenize(text)[1], (len(text), len(text))]
    removed = []
    for first_token, stop_token in spans:
        _, previous_end = characters_of[first_token]
        start, _ = characters_of[first_token + 1]
        _, end = characters_of[stop_token]
        next_start, _ = characters_of[stop_token + 1]
        # Several tokens can share a character, which stays if one of them does.
        removed.append((max(start, previous_end), min(end, next_start)))
    return removed


def _kept_spans(removed: Spans, length: int) -> Spans:
    """Returns the spans from 0 to `length` that lie between the removed ones."""
    kept = []
    kept_start = 0
    for start, stop in removed:
        if start < stop:
            kept.append((kept_start, start))
            kept_start = stop
    kept.append((kept_start, length))
    return kept


def _load(path: str) -> _Tokenize:
    """Returns the tokenizer in a file, which is read again only if it has changed."""
    return _load_cached(path, os.stat(path).st_ctime_ns)


@functools.lru_cache(1)
def _load_cached(path: str, change_time: int) -> _Tokenize:
    """Reads a tokenizer. `change_time` serves only as a key of the cache."""
    import sentencepiece
    import tokenizers

    try:
        if path.lower().endswith(".json"):
            return _from_tokenizers(tokenizers.Tokenizer.from_str(text_files.read(path)))
        return _from_sentencepiece(sentencepiece.SentencePieceProcessor(model_file=path))
    except Exception as error:  # tokenizers raises nothing narrower.
        raise InputError(f"{path} is no tokenizer.json or SentencePiece model: {error}") from None


def _from_tokenizers(tokenizer: Any) -> _Tokenize:
    tokenizer.no_truncation()
    tokenizer.no_padding()
    tokenizer.post_processor = None  # It can trim the spaces from a token's span.

    def tokenize(text: str) -> tuple[list[int], list[tuple[int, int]]]:
        encoding = tokenizer.encode(text, add_special_tokens=False)
        return encoding.ids, encoding.offsets

    return tokenize


def _from_sentencepiece(model: Any) -> _Tokenize:
    def tokenize(text: str) -> tuple[list[int], list[tuple[int, int]]]:
        encoding = model.encode(text, return_type="offset_mapping")
        return encoding["ids"], encoding["offsets"]

    return tokenize
