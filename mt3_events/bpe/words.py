"""Makes words single tokens of a Hugging Face BPE tokenizer."""

import collections
import itertools
import json
import os
import pathlib
from collections.abc import Iterable
from typing import Any

from mt3_events.base import atomic, outputs, text_files
from mt3_events.base.digests import digest
from mt3_events.base.errors import InputError
from mt3_events.bpe.growth import Growth, Pair
from mt3_events.bpe.tokenizer_files import TokenizerFile

_MAX_WORD_LENGTH = 200
_TEXTS_PER_BATCH = 256
_REPORT_KEYS = {"words", "refused", "ids", "kept_spares"}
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
    """Writes a copy of a BPE tokenizer in which each of the words is one token.

    The words are joined by new merges. By default the tokens of those merges get new ids after the
    highest. With `spare` or `corpus` they take the ids of other tokens, so that the vocabulary
    keeps its size. No token that stays changes its id.

    Args:
        tokenizer: The path of a Hugging Face `tokenizer.json` with a BPE model.
        words: The words, each exactly as it is to be encoded, with any leading space. A word may
            have up to 200 characters.
        out: The new file, or an existing folder to write `tokenizer.json` in. The report is written
            beside it, with the suffix `.report.json`. Only earlier outputs are replaced.
        spare: Tokens whose ids may be reused, as the vocabulary spells them or as plain text.
        corpus: Texts to count tokens in. The ids of the rarest merged tokens are reused.
        strict: Whether a word that cannot be one token is an error. Otherwise the report lists it.

    Returns:
        The report, a dict with these keys:

        - `words`: the id of each word that is one token.
        - `refused`: a `word` and a `reason` for each word that cannot be one.
        - `ids`: an `id`, its `old` token or None, and its `new` token, for each id that changed.
        - `kept_spares`: those of `spare` that must stay, or that are not tokens.
        - `digest`: of the new file, by which a later call knows that it may replace the file.

    Raises:
        InputError: The tokenizer is unreadable or not BPE; `out` or the report cannot be written,
            or would replace a file that this function did not write; `words` is one string; both
            `spare` and `corpus` are given; the corpus is empty; too few ids are spare; or a word is
            refused under `strict`, or would still be split by the new tokenizer.

    Example:
        >>> import tokenizers
        >>> from mt3_events import bpe
        >>> report = bpe.add_words("tokenizer.json", ["中文", "two words"], "with_words.json")
        >>> grown = tokenizers.Tokenizer.from_file("with_words.json")
        >>> grown.encode("中文", add_special_tokens=False).ids == [report["words"]["中文"]]
        True
        >>> [refusal["word"] for refusal in report["refused"]]
        ['two words']
    """
    out = _output_file(out)
    if out.resolve() == pathlib.Path(tokenizer).resolve():
        raise InputError(f"{out} is the tokenizer itself; write the new one elsewhere")
    if isinstance(words, str) or (spare is not None and corpus is not None):
        raise InputError("Give a list of words, and spare tokens or a corpus but not both")

    file = TokenizerFile(tokenizer)
    growth = file.start_growth()
    word_tokens, refusals = _merge_words(file, growth, words, strict)

    kept_spares: list[str] = []
    if spare is not None:
        removable, kept_spares = _removable_spares(file, growth, spare, word_tokens.values())
        changes = growth.reuse_ids(removable)
    elif corpus is not None:
        changes = growth.reuse_ids(_rarest_tokens(file, growth, corpus, word_tokens.values()))
    else:
        changes = growth.append_ids()

    grown_json = file.grown_json(growth, word_tokens)
    report = {
        "words": {word: growth.vocab[token] for word, token in word_tokens.items()},
        "refused": refusals,
        "ids": [change._asdict() for change in sorted(changes)],
        "kept_spares": kept_spares,
        "digest": digest(grown_json.encode()),
    }
    _write(out, grown_json, report)
    return report


def report_path(out: pathlib.Path) -> pathlib.Path:
    """Returns where `add_words` writes its report, for its argument `out`."""
    return _output_file(out).with_suffix(".report.json")


def _output_file(out: _Path) -> pathlib.Path:
    """Returns `out`, or the `tokenizer.json` in it if it is a folder."""
    if os.path.isdir(out):
        return pathlib.Path(out, "tokenizer.json")
    return pathlib.Path(out)


def _write(out: pathlib.Path, grown_json: str, report: dict[str, Any]) -> None:
    """Writes the tokenizer and its report. If either fails, both stay as they were."""

    def is_own(path: pathlib.Path) -> bool:
        return text_files.read(path) == grown_json or _fits_its_report(path)

    outputs.check_replaceable(report_path(out), _read_report, "vocab add")
    outputs.check_replaceable(out, is_own, "vocab add")
    with atomic.writing(out), atomic.drafting(out) as draft:
        draft.write_bytes(grown_json.encode())
        atomic.write_text(report_path(out), json.dumps(report, indent=1) + "\n")
        atomic.put_in_place(draft, out)


def _read_report(path: pathlib.Path) -> dict[str, Any]:
    """Returns a report of `add_words`. Raises ValueError for any other file."""
    report = json.loads(text_files.read(path))
    if not isinstance(report, dict) or not report.keys() >= _REPORT_KEYS:
        raise ValueError(f"{path} is no report")
    return report


def _fits_its_report(path: pathlib.Path) -> bool:
    """Returns whether a tokenizer is the one that the report beside it describes."""
    report = _read_report(report_path(path))
    if "digest" in report:
        return report["digest"] == digest(path.read_bytes())
    # The first release recorded no digest, but the tokens that it added tell its output.
    vocab = TokenizerFile(path).tokenizer.get_vocab()
    has_new_tokens = all(vocab.get(change["new"]) == change["id"] for change in report["ids"])
    return bool(report["ids"]) and has_new_tokens


def _merge_words(
    file: TokenizerFile, growth: Growth, words: Iterable[str], strict: bool
) -> tuple[dict[str, str], list[dict[str, str]]]:
    """Adds the merges that the words need. Returns each word's token, and the refusals."""
    continuations = file.continuation_symbols()
    word_tokens = {}
    refusals = []
    # Short words first, so that longer ones build on them.
    for word in sorted(set(words) - {""}, key=lambda word: (len(word), word)):
        try:
            if len(word) > _MAX_WORD_LENGTH:
                raise ValueError(f"it is past the limit of {_MAX_WORD_LENGTH} characters")
            if word in file.added_tokens:
                word_tokens[word] = word
            else:
                word_tokens[word] = _merge_symbols(growth, file.symbols(word), continuations)
        except ValueError as error:
            if strict:
                shown_word = word[:_MAX_WORD_LENGTH]
                raise InputError(f"{shown_word!r} cannot be one token: {error}") from None
            refusals.append({"word": word, "reason": str(error)})
    return word_tokens, refusals


def _merge_symbols(growth: Growth, symbols: list[str], continuations: frozenset[str]) -> str:
    """Adds merges until a word's symbols become one token, and returns that token."""
    for symbol in symbols:
        growth.add_token(symbol)
    tokens = growth.apply_merges(symbols)
    while len(tokens) > 1:
        growth.add_merge(_next_pair(tokens, continuations))
        tokens = growth.apply_merges(symbols)
    return tokens[0]


def _next_pair(tokens: list[str], continuations: frozenset[str]) -> Pair:
    """Returns the first pair that is split inside a character, or else the first pair.

    Characters are completed first, so that no new token ends inside the next character.
    """
    for left, right in itertools.pairwise(tokens):
        if right[0] in continuations:
            return left, right
    return tokens[0], tokens[1]


def _removable_spares(
    file: TokenizerFile, growth: Growth, spare: Iterable[str], word_tokens: Iterable[str]
) -> tuple[list[str], list[str]]:
    """Returns the tokens of `spare` in their order of removal, and the entries that cannot go."""
    token_of_entry = {entry: file.token_of(entry) for entry in spare}
    costs = {token: 0 for token in token_of_entry.values() if token}
    order = _removal_order(file, growth, costs, word_tokens)
    removable = set(order)
    kept = sorted(entry for entry, token in token_of_entry.items() if token not in removable)
    return order, kept


def _rarest_tokens(
    file: TokenizerFile, growth: Growth, corpus: Iterable[str], word_tokens: Iterable[str]
) -> list[str]:
    """Returns the merged tokens that can be removed, with the rarest in the corpus first."""
    counts = _count_tokens(file, corpus)
    merged_tokens = map(growth.joined, growth.merges)
    costs = {token: counts[token] for token in merged_tokens if token in growth.vocab}
    return _removal_order(file, growth, costs, word_tokens)


def _removal_order(
    file: TokenizerFile, growth: Growth, costs: dict[str, int], word_tokens: Iterable[str]
) -> list[str]:
    """Orders the tokens of `costs` for removal, without words, symbols and special tokens."""
    symbols = [token for token in costs if file.is_symbol(token)]
    return growth.removal_order(costs, needed={*word_tokens, *symbols, *file.special_tokens()})


def _count_tokens(file: TokenizerFile, corpus: Iterable[str]) -> collections.Counter[str]:
    """Counts how often the tokenizer, before it is grown, uses each token in the corpus."""
    counts: collections.Counter[str] = collections.Counter()
    texts = iter(corpus)
    while True:
        batch = list(itertools.islice(texts, _TEXTS_PER_BATCH))
        if not batch:
            break
        for encoding in file.tokenizer.encode_batch_fast(batch, add_special_tokens=False):
            counts.update(map(file.tokenizer.id_to_token, encoding.ids))
    if not counts:
        raise InputError("The corpus holds no text")
    return counts
