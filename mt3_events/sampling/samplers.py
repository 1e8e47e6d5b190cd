"""Batch samplers that can be saved and resumed.

A sampler's batches follow from its seed and its epoch, so a state holds only a few numbers. An
epoch is one stage, unless it is resumed with another budget or number of hosts. The examples that
are left are then batched anew, as a further stage.
"""

import dataclasses
import hashlib
import warnings
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mt3_events.base.errors import InputError, check_count, check_version
from mt3_events.sampling import orders, plans

FORMAT_VERSION = 1
_DIGEST_CHARACTERS = 16


class _Stage(NamedTuple):
    """A part of an epoch with one budget and one number of hosts, and the steps taken in it."""

    max_tokens: int
    num_hosts: int
    num_steps: int


@dataclasses.dataclass(frozen=True)
class _Position:
    """Where a sampler stands: `step` counts from the end of this epoch's earlier stages."""

    epoch: int = 0
    step: int = 0
    earlier_stages: tuple[_Stage, ...] = ()


@dataclasses.dataclass(frozen=True)
class _SavedState:
    """The contents of a `state_dict`. The last of its stages is the one under way."""

    data_digest: str
    seed: int
    epoch: int
    stages: tuple[_Stage, ...]


class TokenBudgetSampler:
    """Batches examples of similar length, with as many in each batch as a budget of tokens allows.

    It yields lists of indices, and so serves as the `batch_sampler` of PyTorch's `DataLoader`. A
    loop over it runs to the end of the epoch, and the next loop has the next epoch's order.

    Args:
        lengths: [examples] the number of tokens in each.
        max_tokens: The most that a batch's size times its longest length may be.
        seed: Fixes the order. It must be the same on every host.
        num_shards: The number of hosts. Each gets as many batches.
        shard_index: This host's number, from 0.
        skip_too_long: Whether an example over the budget is skipped, instead of refused.

    Attributes:
        num_skipped: How many examples are over the budget.

    Raises:
        InputError: A number is out of range, an example is over the budget and is not to be
            skipped, or fewer examples fit than there are hosts.

    Example:
        >>> from mt3_events.sampling import TokenBudgetSampler
        >>> sampler = TokenBudgetSampler([10, 3, 9, 4, 4], max_tokens=20)
        >>> sorted(sorted(batch) for batch in sampler)
        [[0, 2], [1, 3, 4]]
        >>> sampler.epoch
        1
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
        orders.check_seed(seed)
        self._lengths = plans.checked_lengths(lengths)
        self._max_tokens = int(max_tokens)
        self._seed = int(seed)
        self._num_hosts = int(num_shards)
        self._host = shard_index

        is_too_long = self._lengths > max_tokens
        self.num_skipped = int(is_too_long.sum())
        if self.num_skipped and not skip_too_long:
            example = is_too_long.argmax()
            raise InputError(
                f"Example {example} has {self._lengths[example]} tokens, over the budget of "
                f"{max_tokens}. Raise that, or pass skip_too_long=True"
            )
        num_fitting = len(self._lengths) - self.num_skipped
        if num_fitting < num_shards:
            raise InputError(
                f"{num_fitting} examples fit the budget, too few for {num_shards} shards"
            )

        length_bytes = self._lengths.astype("<i8", copy=False).data
        self._data_digest = hashlib.sha256(length_bytes).hexdigest()[:_DIGEST_CHARACTERS]
        self._cached_plan: plans.Plan | None = None
        self._cached_plan_key: object = None
        self._position = _Position()
        self._loop_start = _Position()

    @property
    def epoch(self) -> int:
        """The epoch of the next batch, from 0."""
        return self._position.epoch

    @property
    def num_left_over(self) -> int:
        """How many examples this epoch leaves out, so that every host gets as many batches."""
        return self._plan(self._position).num_left_over

    def set_epoch(self, epoch: int) -> None:
        """Goes to the start of an epoch, unless the sampler is in it already.

        Args:
            epoch: The epoch's number, from 0.

        Raises:
            InputError: It is negative.
        """
        if epoch < 0:
            raise InputError(f"The epoch is {epoch}; they count from 0")
        if epoch != self.epoch:
            self._go_to(_Position(int(epoch)))

    def __len__(self) -> int:
        """Returns the number of this host's batches in this epoch, or since its re-batching."""
        return self._plan(self._position).num_steps

    def __iter__(self) -> Iterator[list[int]]:
        """Yields this host's batches from the present position to the end of the epoch."""
        start = self._position
        self._loop_start = start
        plan = self._plan(start)
        for num_yielded, step in enumerate(range(start.step, plan.num_steps), start=1):
            self._position = self._advance(start, num_yielded)
            yield plan.batch(step, self._host)

    def state_dict(self, consumed: int | None = None) -> dict[str, Any]:
        """Returns the sampler's state, for `load_state_dict`.

        Args:
            consumed: For a loader that reads ahead: how many batches of the latest loop have been
                used. By default, all that the sampler has yielded.

        Returns:
            A small dictionary, which is the same on every host and fits in JSON.

        Raises:
            InputError: `consumed` is negative, or more than the latest loop has yielded.
        """
        position = self._position if consumed is None else self._position_in_loop(consumed)
        current_stage = _Stage(self._max_tokens, self._num_hosts, position.step)
        return {
            "format_version": FORMAT_VERSION,
            "data": self._data_digest,
            "seed": self._seed,
            "epoch": position.epoch,
            "stages": [list(stage) for stage in (*position.earlier_stages, current_stage)],
        }

    def load_state_dict(self, state: Mapping[str, Any], rebatch: bool = False) -> None:
        """Goes on from a saved state, and takes over its seed.

        Args:
            state: What `state_dict` returned, on any host.
            rebatch: Allows another budget or number of hosts than the state's. The examples that
                its epoch has not seen are then batched anew.

        Raises:
            InputError: The state is damaged, of a later release or of other data, or it needs
                `rebatch`.
        """
        saved = _parse_state(state)
        if saved.data_digest != self._data_digest:
            raise InputError("This state is of other data: the lengths or the sampler differ")
        stage = saved.stages[-1]
        if stage.max_tokens == self._max_tokens and stage.num_hosts == self._num_hosts:
            position = _Position(saved.epoch, stage.num_steps, earlier_stages=saved.stages[:-1])
        elif rebatch:
            has_begun = len(saved.stages) > 1 or stage.num_steps > 0
            position = _Position(saved.epoch, earlier_stages=saved.stages if has_begun else ())
        else:
            raise InputError(
                f"This state has a budget of {stage.max_tokens} on {stage.num_hosts} hosts. Use "
                "those, or pass rebatch=True"
            )
        self._seed = saved.seed
        # If nothing is left of the epoch, this goes on to the next.
        self._go_to(self._advance(position, num_steps=0))

    def _go_to(self, position: _Position) -> None:
        """Moves to a position, from which `consumed` then counts."""
        self._position = position
        self._loop_start = position

    def _advance(self, position: _Position, num_steps: int) -> _Position:
        """Returns the position some steps later, or the next epoch's start after the last step."""
        step = position.step + num_steps
        if step >= self._plan(position).num_steps:
            return _Position(position.epoch + 1)
        return _Position(position.epoch, step, position.earlier_stages)

    def _position_in_loop(self, consumed: int) -> _Position:
        """Returns the position after the first `consumed` batches of the latest loop."""
        start = self._loop_start
        if self._position.epoch == start.epoch:
            num_yielded = self._position.step - start.step
        else:
            num_yielded = self._plan(start).num_steps - start.step
        if consumed not in range(num_yielded + 1):
            raise InputError(f"consumed is {consumed}, but this loop got {num_yielded}")
        return self._advance(start, int(consumed))

    def _plan(self, position: _Position) -> plans.Plan:
        """Returns the batches of a position's stage. The latest plan is kept."""
        key = (self._seed, position.epoch, position.earlier_stages)
        if self._cached_plan is None or key != self._cached_plan_key:
            self._cached_plan = self._replay_epoch(position)
            self._cached_plan_key = key
        return self._cached_plan

    def _replay_epoch(self, position: _Position) -> plans.Plan:
        """Plans the earlier stages again, to learn which examples they left for the present one."""
        present_stage = _Stage(self._max_tokens, self._num_hosts, num_steps=0)
        is_unseen = np.ones(len(self._lengths), bool)
        for number, stage in enumerate([*position.earlier_stages, present_stage]):
            examples = np.flatnonzero(is_unseen & (self._lengths <= stage.max_tokens))
            rng = orders.generator(self._seed, position.epoch, number)
            plan = self._plan_stage(examples, stage, rng)
            is_unseen[plan.seen(stage.num_steps)] = False
        return plan

    def _plan_stage(
        self, examples: np.ndarray, stage: _Stage, rng: np.random.RandomState
    ) -> plans.Plan:
        """Batches the examples, and warns if some are left over."""
        plan = plans.plan_by_budget(examples, self._lengths, stage.max_tokens, stage.num_hosts, rng)
        num_left_over = plan.num_left_over
        if num_left_over:
            warnings.warn(
                f"{num_left_over} examples cannot be shared evenly, and sit this epoch out",
                stacklevel=2,
            )
        return plan


class RandomBatchSampler(TokenBudgetSampler):
    """Yields random batches of one size, as lists of indices, and can be sharded and resumed.

    It is a `TokenBudgetSampler` in which every example counts as one token.

    Args:
        num_examples: The length of the data.
        batch_size: The number of examples in a batch, on each host.
        seed: Fixes the order. It must be the same on every host.
        num_shards: The number of hosts. Each gets as many batches.
        shard_index: This host's number, from 0.
        drop_last: Leaves a few random examples out of each epoch, so that no batch is smaller.

    Raises:
        InputError: A number is out of range, or there are too few examples for the hosts.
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
        if drop_last:
            self._data_digest += "-whole"  # Its batches differ, so other states must not load.

    def _plan_stage(
        self, examples: np.ndarray, stage: _Stage, rng: np.random.RandomState
    ) -> plans.Plan:
        """Batches the examples; with `drop_last`, into full batches only."""
        if self._drop_last:
            return plans.plan_full_batches(examples, stage.max_tokens, stage.num_hosts, rng)
        return super()._plan_stage(examples, stage, rng)


def _parse_state(state: Mapping[str, Any]) -> _SavedState:
    """Reads a `state_dict`, and raises InputError if no sampler can have made it."""
    try:
        check_version(state["format_version"], FORMAT_VERSION)
        data_digest = state["data"]
        seed = int(state["seed"])
        epoch = int(state["epoch"])
        *earlier_stages, last_stage = (
            _Stage(int(max_tokens), int(num_hosts), int(num_steps))
            for max_tokens, num_hosts, num_steps in state["stages"]
        )
        stages = (*earlier_stages, last_stage)
        stages_are_possible = all(
            stage.max_tokens >= 1 and stage.num_hosts >= 1 and stage.num_steps >= 0
            for stage in stages
        )
        if seed < 0 or epoch < 0 or not stages_are_possible:
            raise ValueError("it holds a number that is too low")
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"This is no state of a sampler: {error!r}") from None
    return _SavedState(data_digest, seed, epoch, stages)
