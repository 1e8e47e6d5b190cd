"""The training stream: random windows, augmented. Example `i` needs no other example."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from mt3_events.augmentation.effect import Effect
from mt3_events.augmentation.example import Example, Step, updated
from mt3_events.augmentation.mix import Mix
from mt3_events.augmentation.stem_subset import StemSubset
from mt3_events.base.errors import InputError
from mt3_events.sampling import orders
from mt3_events.sampling.data_dirs import find_dataset
from mt3_events.sampling.stream.members import Member, listed_records, open_members
from mt3_events.sampling.stream.places import Place
from mt3_events.sampling.stream.slots import EvenSlots, RecordSlots
from mt3_events.sampling.stream.starts import Starts
from mt3_events.sampling.stream.streams import Item, Shape, Stream, TooLongCount
from mt3_events.sampling.stream.task_options import Datasets, TaskOptions

# These keep the random numbers of the epochs' orders apart from those of the examples.
_FOR_ORDER = 0
_FOR_EXAMPLE = 1
_MAX_DRAWS = 1000


class TrainingStream(Stream):
    """An endless stream of windows.

    Index `i` is place `i % epoch_size` in the shuffled slots of epoch `i // epoch_size`. All its
    other choices come from a generator of its own, which the seed and `i` fix.

    Args:
        datasets: What it reads.
        split: `train`, or `validation`, which is mixed but not otherwise augmented.
        seed: Fixes every example.
        options: What the examples are made with.
        shape: Their lengths.
        too_long: Counts those that are drawn again.
        by_record: Gives each record a slot, unshuffled, so that `indices_of` can find it.

    Raises:
        InputError: A dataset cannot be read, or stems are asked for and none are stored.
    """

    _slots: EvenSlots | RecordSlots

    def __init__(
        self,
        datasets: Datasets,
        split: str,
        seed: int,
        options: TaskOptions,
        shape: Shape,
        too_long: TooLongCount,
        by_record: bool = False,
    ) -> None:
        super().__init__(options, shape, too_long)
        orders.check_seed(seed)
        self._seed = int(seed)
        self._is_shuffled = not by_record
        members = open_members(datasets, split)
        recipe = datasets.recipe if split == "train" else None
        if recipe is None and not by_record:
            self._slots = _even_slots(members, options, shape.frames)
        else:
            self._slots = _record_slots(members, recipe, options, shape.frames)
        self.is_remote = any(member.reader.is_remote for member in members)
        self.epoch_size = self._slots.count
        self._steps = options.steps
        if split != "train":
            self._steps = tuple(step for step in self._steps if isinstance(step, Mix))
        if any(isinstance(step, StemSubset) for step in self._steps):
            _require_stems(datasets)

    def items(self, indices: Sequence[int]) -> list[Item]:
        """Makes some examples. One whose targets are too long is refused or drawn again."""
        items = self._with_targets([self._example(index, draw=0) for index in indices])
        return [
            item if self._fits(item) else self._drawn_again(index, len(item.targets))
            for index, item in zip(indices, items, strict=True)
        ]

    def indices_of(self, dataset: str, piece: int, first_frame: int, draw: int) -> np.ndarray:
        """Returns the examples of epoch `draw` that start in a stored record."""
        assert isinstance(self._slots, RecordSlots)
        return draw * self.epoch_size + self._slots.slots_of(dataset, piece, first_frame)

    def _drawn_again(self, index: int, length: int) -> Item:
        """Returns what stands in for a too long example. No other example moves."""
        problem = f"{self._too_long.task}: targets are longer than {self.shape.tokens} tokens"
        if not self.options.skip_too_long:
            raise InputError(
                f"{problem}. Raise that length, or set skip_too_long=True. "
                f"Example {index} needs {length}"
            )
        for draw in range(1, _MAX_DRAWS):
            self._too_long.add(self.shape.tokens, "Skipped")
            (item,) = self._with_targets([self._example(index, draw)])
            if self._fits(item):
                return item
        raise InputError(f"{problem} in {_MAX_DRAWS} windows in a row. Raise that length")

    def _example(self, index: int, draw: int) -> Example:
        rng = np.random.Generator(np.random.PCG64([self._seed, _FOR_EXAMPLE, draw, index]))
        if draw:
            return self._augmented(self._slots.draw(rng, None), self._steps, rng)
        epoch, slot = divmod(index, self.epoch_size)
        if self._is_shuffled:
            slot = int(_order(self._seed, epoch, self.epoch_size)[slot])
        return self._augmented(self._slots.place(slot, rng.random()), self._steps, rng)

    def _augmented(self, place: Place, steps: Sequence[Step], rng: np.random.Generator) -> Example:
        """Reads a window, and applies the steps to it in turn."""
        num_samples = self._window_samples(place.first_frame)
        example = place.read(num_samples)
        for number, step in enumerate(steps):
            given = example
            if not isinstance(step, Effect):  # Those draw no other window, and most often skip.
                draw = functools.partial(self._draw_another, place.dataset, steps[:number])
                given = updated(example, draw=draw)
            example = _checked(step(given, rng), step, given)
            if len(example.audio) > num_samples:
                example = updated(example, audio=example.audio[:num_samples], ends_piece=False)
        return example

    def _draw_another(
        self, dataset: str, steps: Sequence[Step], rng: np.random.Generator, across_datasets: bool
    ) -> Example:
        place = self._slots.draw(rng, None if across_datasets else dataset)
        return self._augmented(place, steps, rng)


def _even_slots(members: list[Member], options: TaskOptions, window_frames: int) -> EvenSlots:
    starts = [Starts(member.reader, member.is_kept, window_frames, options) for member in members]
    return EvenSlots(starts, [member.rate for member in members], window_frames)


def _record_slots(
    members: list[Member], recipe: Any, options: TaskOptions, window_frames: int
) -> RecordSlots:
    items = listed_records(members, recipe)
    starts = []
    for number, member in enumerate(members):
        is_listed = np.zeros_like(member.is_kept)
        is_listed[items[items[:, 0] == number, 1]] = True
        starts.append(Starts(member.reader, is_listed, window_frames, options))
    return RecordSlots(starts, items)


def _require_stems(datasets: Datasets) -> None:
    """Raises InputError unless some dataset was built with stems."""
    built = [find_dataset(name, datasets.data_dir) for name in datasets.names]
    if not any(dataset.metadata["has_stems"] for dataset in built):
        raise InputError(f"{built[0].folder} holds no stems; build it with --stems")


@functools.lru_cache(maxsize=8)
def _order(seed: int, epoch: int, num_slots: int) -> np.ndarray:
    return orders.generator(seed, _FOR_ORDER, epoch).permutation(num_slots)


def _checked(result: object, step: Step, given: Example) -> Example:
    """Returns a step's result, with the step's name among its changes if it does not say more."""
    if isinstance(result, Example) and (result is given or result.changes != given.changes):
        return result
    name = getattr(step, "__name__", None) or repr(step)
    if not isinstance(result, Example):
        raise InputError(
            f"The augmentation {name} returned {type(result).__name__}, not an example"
        )
    return updated(result, name)
