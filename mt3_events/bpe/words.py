"""Makes words single tokens of a Hugging Face BPE tokenizer."""

import collections
import itertools
import json
import os
import pathlib
from collections.abc import Iterable
from typing import Any, NamedTuple

from mt3_events.base.errors import InputError
from mt3_events.bpe.growing_vocabulary import GrowingVocabulary, Pair
from mt3_events.bpe.tokenizer_files import TokenizerFile
from mt3_events.files import atomic, outputs

_MAX_WORD_LENGTH = 200
_TEXTS_PER_BATCH = 256
_Path = str | os.PathLike[str]


def add_words(
    tokenizer: _Path,
    words: Iterable[str],
    out: _Path,
    *,
    spare: Iterable[str] | None = None,
    corpus: Iterable[str] | None = None,
    strict: bool = False,
    overwrite: bool = False,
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
            beside it, with the suffix `.report.json`.
        spare: Tokens whose ids may be reused, as the vocabulary spells them or as plain text.
        corpus: Texts to count tokens in. The ids of the rarest merged tokens are reused.
        strict: Whether a word that cannot be one token is an error. Otherwise the report lists it.
        overwrite: Whether `out` and the report may be replaced. `tokenizer` never is.

    Returns:
        The report, a dict with these keys:

        - `words`: the id of each word that is one token.
        - `refused`: a `word` and a `reason` for each word that cannot be one.
        - `ids`: an `id`, its `old` token or None, and its `new` token, for each id that changed.
        - `kept_spares`: those of `spare` that must stay, or that are not tokens.

    Raises:
        InputError: The tokenizer is unreadable or not BPE; `out` or the report exists, or cannot be
            written; `words` is one string; both `spare` and `corpus` are given; the corpus is
            empty; too few ids are spare; or a word is refused under `strict`, or would still be
            split by the new tokenizer.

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
    outputs.check_outputs(output_files(out), [tokenizer], overwrite)
    if isinstance(words, str) or (spare is not None and corpus is not None):
        raise InputError("Give a list of words, and spare tokens or a corpus but not both")

    file = TokenizerFile(tokenizer)
    grown = file.copy_vocabulary()
    word_tokens, refusals = _merge_words(file, grown, words, strict)

    kept_spares: list[str] = []
    if spare is not None:
        removable, kept_spares = _removable_spares(file, grown, spare, word_tokens.values())
        changes = grown.reuse_ids(removable)
    elif corpus is not None:
        changes = grown.reuse_ids(_rarest_tokens(file, grown, corpus, word_tokens.values()))
    else:
        changes = grown.append_ids()

    grown_json = file.grown_json(grown, word_tokens)
    report = {
        "words": {word: grown.vocab[token] for word, token in word_tokens.items()},
        "refused": refusals,
        "ids": [change._asdict() for change in sorted(changes)],
        "kept_spares": kept_spares,
    }
    _write(output_files(out), grown_json, report)
    return report


class OutputFiles(NamedTuple):
    """The two files that `add_words` writes."""

    tokenizer: pathlib.Path
    report: pathlib.Path


def output_files(out: _Path) -> OutputFiles:
    """Returns where `add_words` writes, for its argument `out`."""
    tokenizer = pathlib.Path(out)
    if tokenizer.is_dir():
        tokenizer /= "tokenizer.json"
    return OutputFiles(tokenizer, tokenizer.with_suffix(".report.json"))


def _write(files: OutputFiles, grown_json: str, report: dict[str, Any]) -> None:
    """Writes the tokenizer and its report. If either fails, both stay as they were."""
    with atomic.writing(files.tokenizer), atomic.drafting(files.tokenizer) as draft:
        draft.write_bytes(grown_json.encode())
        atomic.write_text(files.report, json.dumps(report, indent=1) + "\n")
        atomic.put_in_place(draft, files.tokenizer)


def _merge_words(
    file: TokenizerFile, grown: GrowingVocabulary, words: Iterable[str], strict: bool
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
                word_tokens[word] = _merge_symbols(grown, file.symbols(word), continuations)
        except ValueError as error:
            if strict:
                shown_word = word[:_MAX_WORD_LENGTH]
                raise InputError(f"{shown_word!r} cannot be one token: {error}") from None
            refusals.append({"word": word, "reason": str(error)})
    return word_tokens, refusals


def _merge_symbols(
    grown: GrowingVocabulary, symbols: list[str], continuations: frozenset[str]
) -> str:
    """Adds merges until a word's symbols become one token, and returns that token."""
    for symbol in symbols:
        grown.add_token(symbol)
    tokens = grown.apply_merges(symbols)
    while len(tokens) > 1:
        grown.add_merge(_next_pair(tokens, continuations))
        tokens = grown.apply_merges(symbols)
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
    file: TokenizerFile, grown: GrowingVocabulary, spare: Iterable[str], word_tokens: Iterable[str]
) -> tuple[list[str], list[str]]:
    """Returns the tokens of `spare` in their order of removal, and the entries that cannot go."""
    token_of_entry = {entry: file.token_of(entry) for entry in spare}
    costs = {token: 0 for token in token_of_entry.values() if token}
    order = _removal_order(file, grown, costs, word_tokens)
    removable = set(order)
    kept = sorted(entry for entry, token in token_of_entry.items() if token not in removable)
    return order, kept


def _rarest_tokens(
    file: TokenizerFile, grown: GrowingVocabulary, corpus: Iterable[str], word_tokens: Iterable[str]
) -> list[str]:
    """Returns the merged tokens that can be removed, with the rarest in the corpus first."""
    counts = _count_tokens(file, corpus)
    merged_tokens = map(grown.joined, grown.merges)
    costs = {token: counts[token] for token in merged_tokens if token in grown.vocab}
    return _removal_order(file, grown, costs, word_tokens)


def _removal_order(
    file: TokenizerFile, grown: GrowingVocabulary, costs: dict[str, int], word_tokens: Iterable[str]
) -> list[str]:
    """Orders the tokens of `costs` for removal, without words, symbols and special tokens."""
    symbols = [token for token in costs if file.is_symbol(token)]
    return grown.removal_order(costs, needed={*word_tokens, *symbols, *file.special_tokens()})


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
