"""Batch samplers that can be saved and resumed."""

import dataclasses
import hashlib
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mt3_events.base.errors import InputError, check_count, check_version
from mt3_events.sampling import orders, plans

FORMAT_VERSION = 1


@dataclasses.dataclass(frozen=True)
class _Place:
    """`earlier` holds the budget, hosts and steps of this epoch's stages before a re-batching."""

    epoch: int = 0
    step: int = 0
    earlier: tuple[tuple[int, int, int], ...] = ()


class TokenBudgetSampler:
    """Yields lists of indices of similar length. A loop over it runs to the end of the epoch.

    Args:
        lengths: The tokens of each example.
        max_tokens: The most that a batch's size times its longest length may be.
        seed: The same on every host.
        num_shards: The number of hosts. Each gets as many batches.
        shard_index: This host's number.
        skip_too_long: Whether an example over the budget is skipped, instead of refused.

    Attributes:
        num_skipped: How many examples are over the budget.
    """

    def __init__(
        self,
        lengths: ArrayLike,
        max_tokens: int,
        seed: int = 42,
        *,
        num_shards: int = 1,
        shard_index: int = 0,
        skip_too_long: bool = False,
    ) -> None:
        check_count("max_tokens", max_tokens)
        check_count("num_shards", num_shards)
        if shard_index not in range(num_shards):
            raise InputError(f"shard_index is {shard_index}; use 0 to {num_shards - 1}")
        orders.generator(seed)
        self._lengths, self._seed = plans.checked_lengths(lengths), int(seed)
        self._shape, self._host = (int(max_tokens), int(num_shards)), shard_index
        too_long = self._lengths > max_tokens
        self.num_skipped = int(too_long.sum())
        if self.num_skipped and not skip_too_long:
            raise InputError(
                f"Example {too_long.argmax()} has {self._lengths[too_long.argmax()]} tokens, over "
                f"the budget of {max_tokens}. Raise that, or pass skip_too_long=True"
            )
        if (fitting := len(too_long) - self.num_skipped) < num_shards:
            raise InputError(f"{fitting} examples fit the budget, too few for {num_shards} shards")
        self._data = hashlib.sha256(self._lengths.astype("<i8", copy=False).data).hexdigest()[:16]
        self._place = self._began = _Place()
        self._planned: tuple[object, plans.Plan] | None = None

    @property
    def epoch(self) -> int:
        return self._place.epoch

    @property
    def num_left_over(self) -> int:
        """How many examples this epoch leaves out, so that every host gets as many batches."""
        plan = self._plan(self._place)
        return len(plan.examples) - int(np.diff(plan.bounds).sum())

    def set_epoch(self, epoch: int) -> None:
        """Goes to the start of an epoch, unless the sampler is in it already."""
        if epoch < 0:
            raise InputError(f"The epoch is {epoch}; they count from 0")
        if epoch != self.epoch:
            self._place = self._began = _Place(int(epoch))

    def __len__(self) -> int:
        """This host's batches in this epoch, or since its re-batching."""
        return len(self._plan(self._place).bounds)

    def __iter__(self) -> Iterator[list[int]]:
        began = self._began = self._place
        plan = self._plan(began)
        for done, step in enumerate(range(began.step, len(plan.bounds)), 1):
            self._place = self._after(began, done)
            yield plan.batch(step, self._host)

    def state_dict(self, consumed: int | None = None) -> dict[str, Any]:
        """Returns the state, which is the same on every host and fits in JSON.

        Args:
            consumed: For a loader that reads ahead: the batches that the latest loop has used.
        """
        place = self._place
        if consumed is not None:
            began = self._began
            given = place.step if place.epoch == began.epoch else len(self._plan(began).bounds)
            if consumed not in range(given - began.step + 1):
                raise InputError(f"consumed is {consumed}, but this loop got {given - began.step}")
            place = self._after(began, int(consumed))
        return {
            "format_version": FORMAT_VERSION,
            "data": self._data,
            "seed": self._seed,
            "epoch": place.epoch,
            "stages": [*map(list, place.earlier), [*self._shape, place.step]],
        }

    def load_state_dict(self, state: Mapping[str, Any], rebatch: bool = False) -> None:
        """Goes on from a state, with its seed.

        Args:
            state: From `state_dict`.
            rebatch: Allows another budget or number of hosts. The examples that the state's epoch
                has not seen are then batched anew.
        """
        try:
            check_version(state["format_version"], FORMAT_VERSION)
            data, seed, epoch = state["data"], int(state["seed"]), int(state["epoch"])
            *earlier, last = (
                (int(budget), int(hosts), int(n)) for budget, hosts, n in state["stages"]
            )
            if any(min(b - 1, h - 1, n, seed, epoch) < 0 for b, h, n in (*earlier, last)):
                raise ValueError("it holds a number that is too low")
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"This is no state of a sampler: {error!r}") from None
        if data != self._data:
            raise InputError("This state is of other data: the lengths or the sampler differ")
        if last[:2] == self._shape:
            place = _Place(epoch, last[2], tuple(earlier))
        elif rebatch:
            place = _Place(epoch, 0, (*earlier, last) if earlier or last[2] else ())
        else:
            raise InputError(
                f"This state has a budget of {last[0]} on {last[1]} hosts. Use those, or pass "
                "rebatch=True"
            )
        self._seed = seed
        self._place = self._began = self._after(place, 0)

    def _after(self, place: _Place, steps: int) -> _Place:
        if place.step + steps >= len(self._plan(place).bounds):
            return _Place(place.epoch + 1)
        return _Place(place.epoch, place.step + steps, place.earlier)

    def _plan(self, place: _Place) -> plans.Plan:
        """Plans the earlier stages again, to learn which examples they left."""
        key = (self._seed, place.epoch, place.earlier)
        if not self._planned or self._planned[0] != key:
            unseen = np.ones(len(self._lengths), bool)
            for stage, (budget, hosts, steps) in enumerate([*place.earlier, (*self._shape, 0)]):
                examples = np.flatnonzero(unseen & (self._lengths <= budget))
                plan = self._cut(
                    examples, budget, hosts, orders.generator(self._seed, place.epoch, stage)
                )
                unseen[plan.seen(steps)] = False
            self._planned = key, plan
        return self._planned[1]

    def _cut(
        self, examples: np.ndarray, budget: int, hosts: int, rng: np.random.RandomState
    ) -> plans.Plan:
        plan = plans.plan(examples, self._lengths, budget, hosts, rng)
        if left := len(examples) - np.diff(plan.bounds).sum():
            warnings.warn(
                f"{left} examples cannot be shared evenly, and sit this epoch out", stacklevel=2
            )
        return plan


class RandomBatchSampler(TokenBudgetSampler):
    """Yields random batches of one size, and is saved and sharded as `TokenBudgetSampler` is.

    Args:
        num_examples: The length of the data.
        batch_size: On each host.
        drop_last: Leaves a few random examples out of each epoch, so that no batch is smaller.
    """

    def __init__(
        self,
        num_examples: int,
        batch_size: int,
        seed: int = 42,
        *,
        num_shards: int = 1,
        shard_index: int = 0,
        drop_last: bool = False,
    ) -> None:
        check_count("num_examples", num_examples)
        check_count("batch_size", batch_size)
        lengths = np.ones(num_examples, np.int8)
        super().__init__(lengths, batch_size, seed, num_shards=num_shards, shard_index=shard_index)
        if drop_last and num_examples < batch_size * num_shards:
            raise InputError(
                f"{num_examples} examples fill no batch on each of {num_shards} shards"
            )
        self._drop_last = drop_last
        self._data += "-whole" * drop_last

    def _cut(
        self, examples: np.ndarray, budget: int, hosts: int, rng: np.random.RandomState
    ) -> plans.Plan:
        if not self._drop_last:
            return super()._cut(examples, budget, hosts, rng)
        first = np.arange(len(examples) // (budget * hosts) * hosts).reshape(-1, hosts, 1) * budget
        return plans.Plan(rng.permutation(examples), first + np.array([0, budget]))
