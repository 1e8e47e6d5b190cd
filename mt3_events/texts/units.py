"""The units that lengths are counted in, and cutting in those units."""

import functools
import os
from collections.abc import Callable, Sequence

import numpy as np

from mt3_events.base import text_files
from mt3_events.base.errors import InputError
from mt3_events.dedup.documents import Spans

# Takes text. Returns its ids, and the span of characters of each.
_Tokenizer = Callable[[str], tuple[Sequence[int], Sequence[tuple[int, int]]]]


def symbols(text: bytes, tokenizer: str | None) -> bytes | np.ndarray:
    return np.array(_load(tokenizer)(text.decode())[0], np.int64) if tokenizer else text


def cut(text: bytes, spans: Spans, tokenizer: str | None) -> bytes:
    """Removes the spans. A character that lies only partly in one stays."""
    if not spans:
        return text
    if tokenizer:
        characters = text.decode()
        offsets = [(0, 0), *_load(tokenizer)(characters)[1], (len(characters),) * 2]
        inside = [
            (max(offsets[a][1], offsets[a + 1][0]), min(offsets[b][1], offsets[b + 1][0]))
            for a, b in spans
        ]
        return "".join(characters[a:b] for a, b in _rest(inside, len(characters))).encode()

    def boundary(at: int, step: int) -> int:
        while 0 < at < len(text) and text[at] & 0xC0 == 0x80:
            at += step
        return at

    inside = [(boundary(first, 1), boundary(stop, -1)) for first, stop in spans]
    return b"".join(text[first:stop] for first, stop in _rest(inside, len(text)))


def _rest(spans: Spans, size: int) -> Spans:
    edges = [0, *(edge for span in spans if span[0] < span[1] for edge in span), size]
    return list(zip(edges[::2], edges[1::2], strict=True))


def _load(path: str) -> _Tokenizer:
    return _tokenizer(path, os.stat(path).st_ctime_ns)


@functools.lru_cache(1)
def _tokenizer(path: str, changed: int) -> _Tokenizer:
    import sentencepiece
    import tokenizers

    try:
        if not path.lower().endswith(".json"):
            model = sentencepiece.SentencePieceProcessor(model_file=path)

            def by_pieces(text: str) -> tuple[list[int], list[tuple[int, int]]]:
                found = model.encode(text, return_type="offset_mapping")
                return found["ids"], found["offsets"]

            return by_pieces
        tokenizer = tokenizers.Tokenizer.from_str(text_files.read(path))
    except Exception as error:  # tokenizers raises nothing narrower.
        raise InputError(f"{path} is no tokenizer.json or SentencePiece model: {error}") from None
    tokenizer.no_truncation()
    tokenizer.no_padding()
    tokenizer.post_processor = None  # It can trim the spaces from a token's span.

    def by_tokens(text: str) -> tuple[list[int], list[tuple[int, int]]]:
        found = tokenizer.encode(text, add_special_tokens=False)
        return found.ids, found.offsets

    return by_tokens
