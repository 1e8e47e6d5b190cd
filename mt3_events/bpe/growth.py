"""Adds merges to a BPE model, and finds ids for their tokens."""

import collections
import heapq
import itertools
from collections.abc import Collection, Iterable, Mapping

from mt3_events.base.errors import InputError

Pair = tuple[str, str]


class Growth:
    """New merges rank after all others, so they change no split that earlier merges complete.

    Args:
        vocab: The ids of the tokens.
        merges: In the order of their ranks.
        prefix: What marks a token that continues a word.

    Attributes:
        new: The tokens that have no id yet, in order.
    """

    def __init__(self, vocab: Mapping[str, int], merges: Iterable[Pair], prefix: str = "") -> None:
        self.vocab, self.merges, self._prefix = dict(vocab), list(merges), prefix
        self._ranks = {pair: rank for rank, pair in enumerate(self.merges)}
        self.new: dict[str, None] = {}

    def joined(self, pair: Pair) -> str:
        return pair[0] + pair[1].removeprefix(self._prefix)

    def add_token(self, token: str) -> None:
        if token not in self.vocab:
            self.new[token] = None

    def add_merge(self, pair: Pair) -> None:
        self._ranks[pair] = len(self.merges)
        self.merges.append(pair)
        self.add_token(self.joined(pair))

    def split(self, symbols: list[str]) -> list[str]:
        """Applies the merges so far. `tokenizers` would need a new model after each one."""
        tokens = list(symbols)
        while found := [
            (self._ranks[pair], at)
            for at, pair in enumerate(itertools.pairwise(tokens))
            if pair in self._ranks
        ]:
            _, at = min(found)
            tokens[at : at + 2] = [self.joined((tokens[at], tokens[at + 1]))]
        return tokens

    def spare(self, costs: Mapping[str, int], needed: Collection[str]) -> list[str]:
        """Returns candidates in an order in which each is part of no merge that is left.

        The cheapest goes first, and the newest of those. Its parts then take on its cost.
        """
        parts, uses = collections.defaultdict[str, list[str]](list), collections.Counter[str]()
        for pair in self.merges:
            parts[self.joined(pair)] += pair
            uses.update(pair)
        cost = {token: value for token, value in costs.items() if token not in needed}
        ready = sorted((cost[t], -self.vocab[t], t) for t in cost if not uses[t])
        order = []
        while ready:
            _, _, token = heapq.heappop(ready)
            order.append(token)
            for part in parts[token]:
                uses[part] -= 1
                if part in cost:
                    cost[part] += cost[token]
                    if not uses[part]:
                        heapq.heappush(ready, (cost[part], -self.vocab[part], part))
        return order

    def number(self, spare: list[str] | None) -> list[tuple[int, str | None, str]]:
        """Gives the new tokens the ids of spare ones, or else higher ids.

        Returns each id, with its old and its new token.
        """
        old: list[str | None] = [None] * len(self.new)
        first = max(self.vocab.values()) + 1
        ids = list(range(first, first + len(self.new)))
        if spare is not None:
            if len(spare) < len(self.new):
                raise InputError(f"{len(self.new)} ids are needed, and only {len(spare)} are spare")
            old = list(spare[: len(self.new)])
            ids = [self.vocab.pop(token) for token in spare[: len(self.new)]]
            gone = set(old)
            self.merges = [pair for pair in self.merges if self.joined(pair) not in gone]
        changes = list(zip(ids, old, self.new, strict=True))
        self.vocab |= dict(zip(self.new, ids, strict=True))
        self.new = {}
        return changes
