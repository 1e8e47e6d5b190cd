"""Reads and rewrites a Hugging Face `tokenizer.json`.

A symbol is what BPE starts from: one character, or one byte in a byte-level model, with any mark
that the model puts inside or at the end of a word.
"""

import json
import os
import re
from collections.abc import Mapping
from typing import Any

from mt3_events.base.errors import InputError
from mt3_events.bpe.growing_vocabulary import GrowingVocabulary, Pair
from mt3_events.files import text_files

_FALLBACK_BYTE = re.compile(r"<0x[0-9A-F]{2}>")  # How a model with byte fallback spells a byte.
_CONTINUATION_BYTES = range(0x80, 0xC0)  # In UTF-8, the bytes of a character after its first.


class TokenizerFile:
    """A BPE tokenizer, and the JSON that it came from.

    Args:
        path: A `tokenizer.json`.

    Attributes:
        tokenizer: The `tokenizers.Tokenizer`, without padding, truncation or dropout.
        added_tokens: The id of each token that is split off before the model sees the text.

    Raises:
        InputError: The file cannot be read, or its model is not BPE.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        text = text_files.read(path)
        try:
            self._fields = json.loads(text)
            self._model = self._fields["model"]
            if "merges" not in self._model:
                raise ValueError(f"its model is {self._model.get('type')}")
            self.tokenizer = _load_tokenizer(text)
        except Exception as error:  # tokenizers raises nothing narrower.
            raise InputError(f"{os.fspath(path)} is no BPE tokenizer.json: {error}") from None
        self._prefix = self._model.get("continuing_subword_prefix") or ""
        self._suffix = self._model.get("end_of_word_suffix") or ""
        added_by_id = self.tokenizer.get_added_tokens_decoder()
        self.added_tokens = {token.content: token_id for token_id, token in added_by_id.items()}

    def copy_vocabulary(self) -> GrowingVocabulary:
        """Returns a copy of the model's vocabulary and merges, to add to."""
        merges = []
        for merge in self._model["merges"]:
            # Older files hold a merge as "left right", and newer ones as a list.
            left, right = merge.split(" ") if isinstance(merge, str) else merge
            merges.append((left, right))
        # On loading, an added token outside the model is numbered after it, so it would move.
        vocab = self._model["vocab"] | self.added_tokens
        return GrowingVocabulary(vocab, merges, self._prefix)

    def special_tokens(self) -> set[str]:
        """Returns the added tokens, and the token for unknown text."""
        unknown_token = self._model.get("unk_token") or ""
        return {*self.added_tokens, unknown_token}

    def is_symbol(self, token: str) -> bool:
        """Returns whether a token is one character or byte, without which some text is lost."""
        bare_token = token.removeprefix(self._prefix).removesuffix(self._suffix)
        return len(bare_token) <= 1 or _FALLBACK_BYTE.fullmatch(token) is not None

    def continuation_symbols(self) -> frozenset[str]:
        """Returns the symbols of the bytes that continue a character, in a byte-level model."""
        from tokenizers.pre_tokenizers import ByteLevel

        if "ByteLevel" not in json.dumps(self._fields.get("pre_tokenizer")):
            return frozenset()
        byte_level = ByteLevel(add_prefix_space=False, use_regex=False)
        symbols = set()
        for byte in _CONTINUATION_BYTES:
            # The character with this code has two bytes, of which this byte is the second.
            [(spelling, _)] = byte_level.pre_tokenize_str(chr(byte))
            symbols.add(spelling[1])
        return frozenset(symbols)

    def token_of(self, text: str) -> str | None:
        """Returns the token that is spelt `text` or that `text` encodes to, if there is one."""
        if text in self._model["vocab"]:
            return text
        tokens = self.tokenizer.encode(text, add_special_tokens=False).tokens
        return tokens[0] if len(tokens) == 1 else None

    def symbols(self, word: str) -> list[str]:
        """Returns a word's symbols. Raises ValueError if no merges can make it one token."""
        spelling = self._spelling(word)
        decoder = self.tokenizer.decoder
        first, *others = list(spelling)
        decoded = decoder.decode([spelling + self._suffix]) if decoder else spelling
        if decoded.strip() != word.strip():
            raise ValueError(f"the tokenizer changes it, so it would decode as {decoded!r}")
        symbols = [first, *(self._prefix + letter for letter in others)]
        symbols[-1] += self._suffix
        return symbols

    def grown_json(self, grown: GrowingVocabulary, word_tokens: Mapping[str, str]) -> str:
        """Returns the file's JSON with the grown vocabulary and merges.

        Args:
            grown: The grown model, in which every token has an id.
            word_tokens: The one token that each word is meant to become.

        Raises:
            InputError: `tokenizers` encodes one of the words in another way.
        """
        vocab = dict(sorted(grown.vocab.items(), key=lambda item: item[1]))
        model = self._model | {"vocab": vocab, "merges": self._in_file_style(grown.merges)}
        text = json.dumps(self._fields | {"model": model}, ensure_ascii=False)

        encodings = _load_tokenizer(text).encode_batch(list(word_tokens), add_special_tokens=False)
        for (word, token), encoding in zip(word_tokens.items(), encodings, strict=True):
            if encoding.ids != [vocab[token]]:
                raise InputError(f"{word!r} would still be {encoding.tokens}; leave it out")
        return text

    def _spelling(self, word: str) -> str:
        """Returns a word as the model receives it. Raises ValueError if it is split before that."""
        for token in self.added_tokens:
            if token in word:
                raise ValueError(f"it holds the added token {token!r}, which is split off first")
        normalizer = self.tokenizer.normalizer
        pre_tokenizer = self.tokenizer.pre_tokenizer
        text = normalizer.normalize_str(word) if normalizer else word
        # Each piece is its spelling for the model, and its span in `text`.
        pieces = pre_tokenizer.pre_tokenize_str(text) if pre_tokenizer else [(text, (0, len(text)))]
        if len(pieces) != 1 or not text:
            parts = [text[start:stop] for _, (start, stop) in pieces]
            raise ValueError(f"the pre-tokenizer splits it into {parts}, and no merge crosses that")
        spelling, _ = pieces[0]
        return spelling

    def _in_file_style(self, merges: list[Pair]) -> list[Pair] | list[str]:
        """Spells merges as "left right" if the file does, and no token holds a space."""
        old_merges = self._model["merges"]
        file_has_strings = len(old_merges) > 0 and isinstance(old_merges[0], str)
        if file_has_strings and not any(" " in left + right for left, right in merges):
            return [" ".join(pair) for pair in merges]
        return merges


def _load_tokenizer(text: str) -> Any:
    """Loads a tokenizer from JSON, set so that a text always gives its own tokens and no more."""
    import tokenizers

    tokenizer = tokenizers.Tokenizer.from_str(text)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.model.dropout = None
    return tokenizer
