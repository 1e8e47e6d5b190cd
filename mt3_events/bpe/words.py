"""Makes words single tokens of a Hugging Face BPE tokenizer."""

import collections
import itertools
import json
import os
import pathlib
import re
from collections.abc import Iterable
from typing import Any

from mt3_events.base import atomic
from mt3_events.base.errors import InputError
from mt3_events.bpe.growth import Growth
from mt3_events.bpe.tokenizer_files import TokenizerFile

_BYTE = re.compile(r"<0x[0-9A-F]{2}>")
_MAX_WORD = 200
_Path = str | os.PathLike[str]


def add_words(
    tokenizer: _Path,
    words: Iterable[str],
    out: _Path,
    *,
    spare: Iterable[str] | None = None,
    corpus: Iterable[str] | None = None,
    strict: bool = False,
) -> dict[str, Any]:
    """Writes a tokenizer in which each word is one token, and a report beside it.

    Args:
        tokenizer: A `tokenizer.json` with a BPE model.
        words: Each exactly as it is to be encoded, with any leading space.
        out: The new file, or a folder for it.
        spare: Tokens whose ids may be reused, as the vocabulary spells them or as text.
        corpus: Texts, whose rarest tokens' ids are reused. With neither, ids are appended.
        strict: Whether a word that cannot be one token is an error, instead of being listed.

    Returns:
        The report: `words` (the id of each), `refused` (a `word` and a `reason`), `ids` (an `id`,
        its `old` and its `new` token) and `kept_spares` (those that must stay or do not exist).
    """
    out = pathlib.Path(out, "tokenizer.json") if os.path.isdir(out) else pathlib.Path(out)
    if out.resolve() == pathlib.Path(tokenizer).resolve():
        raise InputError(f"{out} is the tokenizer itself; write the new one elsewhere")
    if isinstance(words, str) or (spare is not None and corpus is not None):
        raise InputError("Give a list of words, and spare tokens or a corpus but not both")
    file, refused, tokens = TokenizerFile(tokenizer), [], {}
    growth, inner = file.growth(), file.inner_bytes()
    # Short words first, so that longer ones build on them.
    for word in sorted(set(words) - {""}, key=lambda word: (len(word), word)):
        try:
            if len(word) > _MAX_WORD:
                raise ValueError(f"it is past the limit of {_MAX_WORD} characters")
            tokens[word] = word if word in file.added else _join(growth, file.symbols(word), inner)
        except ValueError as error:
            if strict:
                raise InputError(f"{word[:_MAX_WORD]!r} cannot be one token: {error}") from None
            refused.append({"word": word, "reason": str(error)})

    order, kept = None, []
    if spare is not None:
        named = {text: file.token_of(text) for text in spare}
        order = _spare(growth, file, {t: 0 for t in named.values() if t}, tokens.values())
        usable = set(order)
        kept = sorted(text for text, token in named.items() if token not in usable)
    elif corpus is not None:
        counts = _counts(file, corpus)
        merged = (token for token in map(growth.joined, growth.merges) if token in growth.vocab)
        order = _spare(growth, file, {token: counts[token] for token in merged}, tokens.values())
    changes = growth.number(order)

    text = file.grown(growth, tokens)
    report = {
        "words": {
            word: growth.vocab.get(token, file.added.get(token)) for word, token in tokens.items()
        },
        "refused": refused,
        "ids": [{"id": number, "old": old, "new": new} for number, old, new in sorted(changes)],
        "kept_spares": kept,
    }
    atomic.write_text(report_path(out), json.dumps(report, indent=1) + "\n")
    atomic.write_text(out, text)
    return report


def report_path(out: pathlib.Path) -> pathlib.Path:
    return (out / "tokenizer.json" if out.is_dir() else out).with_suffix(".report.json")


def _join(growth: Growth, symbols: list[str], inner_bytes: frozenset[str]) -> str:
    """Completes characters first, so that no token ends inside the next character."""
    for symbol in symbols:
        growth.add_token(symbol)
    while len(tokens := growth.split(symbols)) > 1:
        pairs = list(itertools.pairwise(tokens))
        growth.add_merge(next((pair for pair in pairs if pair[1][0] in inner_bytes), pairs[0]))
    return tokens[0]


def _spare(
    growth: Growth, file: TokenizerFile, costs: dict[str, int], words: Iterable[str]
) -> list[str]:
    base = (token for token in costs if file.is_symbol(token) or _BYTE.fullmatch(token))
    return growth.spare(costs, {*words, *base, *file.special_tokens()})


def _counts(file: TokenizerFile, corpus: Iterable[str]) -> collections.Counter[str]:
    counts, texts = collections.Counter[str](), iter(corpus)
    while batch := list(itertools.islice(texts, 256)):
        for found in file.tokenizer.encode_batch_fast(batch, add_special_tokens=False):
            counts.update(map(file.tokenizer.id_to_token, found.ids))
    if not counts:
        raise InputError("The corpus holds no text")
    return counts
