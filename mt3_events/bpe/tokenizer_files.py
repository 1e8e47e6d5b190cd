"""Reads and rewrites a Hugging Face `tokenizer.json`."""

import json
import os
from collections.abc import Mapping
from typing import Any

from mt3_events.base import text_files
from mt3_events.base.errors import InputError
from mt3_events.bpe.growth import Growth


class TokenizerFile:
    """A BPE tokenizer, and the JSON that it came from. `added` holds its added tokens' ids."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        text = text_files.read(path)
        try:
            self._fields = json.loads(text)
            self._model = self._fields["model"]
            if "merges" not in self._model:
                raise ValueError(f"its model is {self._model.get('type')}")
            self.tokenizer = _loaded(text)
        except Exception as error:  # tokenizers raises nothing narrower.
            raise InputError(f"{os.fspath(path)} is no BPE tokenizer.json: {error}") from None
        self._prefix = self._model.get("continuing_subword_prefix") or ""
        self._suffix = self._model.get("end_of_word_suffix") or ""
        added = self.tokenizer.get_added_tokens_decoder()
        self.added = {token.content: number for number, token in added.items()}

    def growth(self) -> Growth:
        pairs = (m.split(" ") if isinstance(m, str) else m for m in self._model["merges"])
        # On loading, an added token outside the model is numbered after it, so it would move.
        return Growth(self._model["vocab"] | self.added, ((a, b) for a, b in pairs), self._prefix)

    def special_tokens(self) -> set[str]:
        return {*self.added, self._model.get("unk_token") or ""}

    def is_symbol(self, token: str) -> bool:
        return len(token.removeprefix(self._prefix).removesuffix(self._suffix)) <= 1

    def inner_bytes(self) -> frozenset[str]:
        """For a byte-level model, the symbols of the bytes that continue a character."""
        from tokenizers.pre_tokenizers import ByteLevel

        if "ByteLevel" not in json.dumps(self._fields.get("pre_tokenizer")):
            return frozenset()
        spell = ByteLevel(add_prefix_space=False, use_regex=False).pre_tokenize_str
        return frozenset(spell(chr(code))[0][0][1] for code in range(0x80, 0xC0))

    def token_of(self, text: str) -> str | None:
        if text in self._model["vocab"]:
            return text
        tokens = self.tokenizer.encode(text, add_special_tokens=False).tokens
        return tokens[0] if len(tokens) == 1 else None

    def symbols(self, word: str) -> list[str]:
        """Returns what the model starts from. Raises ValueError if no merge can join the word."""
        normalizer, splitter = self.tokenizer.normalizer, self.tokenizer.pre_tokenizer
        if inside := [token for token in self.added if token in word]:
            raise ValueError(f"it holds the added token {inside[0]!r}, which is split off first")
        text = normalizer.normalize_str(word) if normalizer else word
        pieces = splitter.pre_tokenize_str(text) if splitter else [(text, (0, len(text)))]
        if len(pieces) != 1 or not text:
            parts = [text[first:stop] for _, (first, stop) in pieces]
            raise ValueError(f"the pre-tokenizer splits it into {parts}, and no merge crosses that")
        first, *rest = list(pieces[0][0])
        symbols = [first, *(self._prefix + letter for letter in rest)]
        symbols[-1] += self._suffix
        whole, decoder = pieces[0][0] + self._suffix, self.tokenizer.decoder
        back = decoder.decode([whole]) if decoder else pieces[0][0]
        if back.strip() != word.strip():
            raise ValueError(f"the tokenizer changes it, so it would decode as {back!r}")
        return symbols

    def grown(self, growth: Growth, tokens: Mapping[str, str]) -> str:
        """Returns the new JSON, having checked with `tokenizers` that each word is its token."""
        merges: list[Any] = growth.merges
        as_text = any(isinstance(merge, str) for merge in self._model["merges"][:1])
        if as_text and not any(" " in a + b for a, b in merges):
            merges = [" ".join(pair) for pair in merges]
        vocab = dict(sorted(growth.vocab.items(), key=lambda item: item[1]))
        fields = self._fields | {"model": self._model | {"vocab": vocab, "merges": merges}}
        text = json.dumps(fields, ensure_ascii=False)
        found = _loaded(text).encode_batch(list(tokens), add_special_tokens=False)
        for (word, token), encoding in zip(tokens.items(), found, strict=True):
            if encoding.ids != [vocab[token]]:
                raise InputError(f"{word!r} would still be {encoding.tokens}; leave it out")
        return text


def _loaded(text: str) -> Any:
    import tokenizers

    tokenizer = tokenizers.Tokenizer.from_str(text)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.model.dropout = None
    return tokenizer
