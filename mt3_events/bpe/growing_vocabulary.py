"""Adds merges to a BPE model, and finds ids for their tokens."""

import collections
import heapq
import itertools
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from mt3_events.base.errors import InputError

Pair = tuple[str, str]


class IdChange(NamedTuple):
    """An id that a new token takes. `old` is the token that had it, if one did."""

    id: int
    old: str | None
    new: str


class GrowingVocabulary:
    """A BPE model while merges are added to it.

    New merges rank after all others, so they change no split that earlier merges complete. Their
    tokens have no ids until `append_ids` or `reuse_ids` is called.

    Args:
        vocab: The id of each token.
        merges: The pairs of tokens that are joined, in the order of their ranks.
        prefix: What marks a token that continues a word, such as "##".

    Attributes:
        vocab: The id of each token that has one.
        merges: The merges so far, in the order of their ranks.
        new_tokens: The tokens that have no id yet. It is a dict so that it keeps their order.
    """

    def __init__(self, vocab: Mapping[str, int], merges: Iterable[Pair], prefix: str = "") -> None:
        self.vocab = dict(vocab)
        self.merges = list(merges)
        self.new_tokens: dict[str, None] = {}
        self._prefix = prefix
        self._ranks = {pair: rank for rank, pair in enumerate(self.merges)}

    def joined(self, pair: Pair) -> str:
        """Returns the token that merging a pair gives."""
        left, right = pair
        return left + right.removeprefix(self._prefix)

    def add_token(self, token: str) -> None:
        """Adds a token, unless the model has it."""
        if token not in self.vocab:
            self.new_tokens[token] = None

    def add_merge(self, pair: Pair) -> None:
        """Adds a merge after all others, and the token that it gives."""
        self._ranks[pair] = len(self.merges)
        self.merges.append(pair)
        self.add_token(self.joined(pair))

    def apply_merges(self, symbols: list[str]) -> list[str]:
        """Returns the tokens that the merges so far make of a word's symbols.

        `tokenizers` does the same, but would need a new model after each added merge.
        """
        tokens = list(symbols)
        while True:
            candidates = [
                (self._ranks[pair], position, pair)
                for position, pair in enumerate(itertools.pairwise(tokens))
                if pair in self._ranks
            ]
            if not candidates:
                return tokens
            _, position, pair = min(candidates)
            tokens[position : position + 2] = [self.joined(pair)]

    def removal_order(self, costs: Mapping[str, int], needed: Collection[str]) -> list[str]:
        """Returns the tokens that can be removed, in the order in which to remove them.

        A token can go once no remaining merge is built on it. Of those the cheapest goes first,
        and of equally cheap ones that with the highest id. Text that used it falls back on its
        parts, so its cost is added to theirs.

        Args:
            costs: The candidates, each with the cost of losing it, such as its count in a corpus.
            needed: Tokens that must stay, even if they are candidates.
        """
        parts_of: dict[str, list[str]] = collections.defaultdict(list)
        merges_using: collections.Counter[str] = collections.Counter()
        for pair in self.merges:
            parts_of[self.joined(pair)].extend(pair)
            merges_using.update(pair)
        cost_of = {token: cost for token, cost in costs.items() if token not in needed}

        def heap_entry(token: str) -> tuple[int, int, str]:
            return cost_of[token], -self.vocab[token], token

        removable = [heap_entry(token) for token in cost_of if merges_using[token] == 0]
        heapq.heapify(removable)
        order = []
        while removable:
            _, _, token = heapq.heappop(removable)
            order.append(token)
            for part in parts_of[token]:
                merges_using[part] -= 1
                if part in cost_of:
                    cost_of[part] += cost_of[token]
                    if merges_using[part] == 0:
                        heapq.heappush(removable, heap_entry(part))
        return order

    def append_ids(self) -> list[IdChange]:
        """Gives the new tokens the ids after the highest."""
        first_id = max(self.vocab.values()) + 1
        changes = [
            IdChange(token_id, None, token)
            for token_id, token in enumerate(self.new_tokens, start=first_id)
        ]
        self._assign(changes)
        return changes

    def reuse_ids(self, spare: list[str]) -> list[IdChange]:
        """Gives the new tokens the ids of the first spare ones, which go with their merges.

        Raises:
            InputError: There are fewer spare tokens than new ones.
        """
        num_needed = len(self.new_tokens)
        if len(spare) < num_needed:
            raise InputError(f"{num_needed} ids are needed, and only {len(spare)} are spare")
        changes = []
        for old, new in zip(spare[:num_needed], self.new_tokens, strict=True):
            changes.append(IdChange(self.vocab.pop(old), old, new))
        removed = {change.old for change in changes}
        self.merges = [pair for pair in self.merges if self.joined(pair) not in removed]
        self._assign(changes)
        return changes

    def _assign(self, changes: list[IdChange]) -> None:
        """Moves the new tokens into the vocabulary."""
        for change in changes:
            self.vocab[change.new] = change.id
        self.new_tokens = {}
