"""The training stream: random windows, augmented. Example `i` needs no other example."""

import functools
from collections.abc import Sequence

import numpy as np

from mt3_events.augmentation.effect import Effect
from mt3_events.augmentation.example import Example, Step, updated
from mt3_events.augmentation.mix import Mix
from mt3_events.augmentation.stem_subset import StemSubset
from mt3_events.augmentation.step_lists import with_rendering
from mt3_events.base.errors import InputError
from mt3_events.sampling import orders
from mt3_events.sampling.data_dirs import find_dataset
from mt3_events.sampling.stream.epochs import EvenEpoch, RecipeEpoch
from mt3_events.sampling.stream.fixed_sounds import with_fixed_sound
from mt3_events.sampling.stream.opened_splits import listed_records, used_records
from mt3_events.sampling.stream.start_frames import StartFrames
from mt3_events.sampling.stream.stream import Item, Lengths, Stream
from mt3_events.sampling.stream.task_options import TaskOptions
from mt3_events.sampling.stream.too_long import TooLongCount
from mt3_events.sampling.stream.window_start import WindowStart

# These keep the random numbers of the epochs' orders apart from those of the examples.
_FOR_ORDER = 0
_FOR_EXAMPLE = 1
_MAX_DRAWS = 1000


class TrainingStream(Stream):
    """An endless stream of windows.

    Index `i` is number `i % epoch_size` among the shuffled parts of epoch `i // epoch_size`. All
    its other choices come from a generator of its own, which the seed and `i` fix. The validation
    split is mixed, but not otherwise augmented, and each of its pieces has one sound.
    """

    def __init__(
        self, options: TaskOptions, split: str, lengths: Lengths, too_long: TooLongCount
    ) -> None:
        super().__init__(options, split, lengths, too_long)
        has_recipe = options.recipe is not None and split == "train"
        self._epoch = self._recipe_epoch() if has_recipe else self._even_epoch()
        self.epoch_size = self._epoch.count
        self._steps = options.steps
        if split != "train":
            self._steps = tuple(step for step in self._steps if isinstance(step, Mix))
        elif self.renders:
            self._steps = with_rendering(self._steps, self._soundfonts)
        if any(isinstance(step, StemSubset) for step in self._steps) and not self.renders:
            _require_stems(options)

    def examples(self, indices: Sequence[int], seed: int) -> list[Example]:
        """Makes some examples. Only `skip_too_long` needs their targets for that."""
        if self.options.skip_too_long:
            return [item.example for item in self.items(indices, seed)]
        return [self._example(index, seed, draw=0) for index in indices]

    def items(self, indices: Sequence[int], seed: int) -> list[Item]:
        """Makes some examples. One whose targets are too long is refused or drawn again."""
        items = self._with_targets([self._example(index, seed, draw=0) for index in indices])
        return [
            item if self._fits(item) else self._drawn_again(index, seed, len(item.targets))
            for index, item in zip(indices, items, strict=True)
        ]

    def _even_epoch(self) -> EvenEpoch:
        frames = self.lengths.frames
        starts = [
            StartFrames(opened.reader, opened.is_kept, frames, self.options)
            for opened in self._opened
        ]
        return EvenEpoch(starts, [opened.rate for opened in self._opened], frames)

    def _recipe_epoch(self) -> RecipeEpoch:
        recipe = self.options.recipe
        starts = [
            StartFrames(opened.reader, is_used, self.lengths.frames, self.options)
            for opened, is_used in zip(
                self._opened, used_records(self._opened, recipe), strict=True
            )
        ]
        return RecipeEpoch(starts, listed_records(self._opened, recipe))

    def _drawn_again(self, index: int, seed: int, length: int) -> Item:
        """Returns what stands in for a too long example. No other example moves."""
        limit = self.lengths.tokens
        if not self.options.skip_too_long:
            raise InputError(" ".join(map(str, self._too_long.refusal(limit, index, length))))
        for draw in range(1, _MAX_DRAWS):
            self._too_long.add_skipped(limit)
            (item,) = self._with_targets([self._example(index, seed, draw)])
            if self._fits(item):
                return item
        problem = self._too_long.problem(limit)
        raise InputError(f"{problem} in {_MAX_DRAWS} windows in a row. Raise that length")

    def _example(self, index: int, seed: int, draw: int) -> Example:
        rng = np.random.Generator(np.random.PCG64([seed, _FOR_EXAMPLE, draw, index]))
        if draw:
            return self._augmented(self._epoch.draw(rng, None), self._steps, rng)
        epoch, number = divmod(index, self.epoch_size)
        part = int(_order(seed, epoch, self.epoch_size)[number])
        return self._augmented(self._epoch.start_in(part, rng.random()), self._steps, rng)

    def _augmented(
        self, start: WindowStart, steps: Sequence[Step], rng: np.random.Generator
    ) -> Example:
        """Reads a window, and applies the steps to it in turn."""
        num_samples = self._window_samples(start)
        example = start.read(num_samples)
        if self.split != "train":
            example = with_fixed_sound(example, self._soundfonts)
        for number, step in enumerate(steps):
            given = example
            if not isinstance(step, Effect):  # Those draw no other window, and most often skip.
                draw = functools.partial(self._draw_another, start.dataset, steps[:number])
                given = updated(example, draw=draw)
            example = _checked(step(given, rng), step, given)
            if len(example.audio) > num_samples and not example.state.unplayed:
                example = updated(example, audio=example.audio[:num_samples], ends_piece=False)
        return example

    def _draw_another(
        self, dataset: str, steps: Sequence[Step], rng: np.random.Generator, across_datasets: bool
    ) -> Example:
        start = self._epoch.draw(rng, None if across_datasets else dataset)
        return self._augmented(start, steps, rng)


def _require_stems(options: TaskOptions) -> None:
    """Raises InputError unless some dataset was built with stems."""
    built = [find_dataset(name, options.data_dir) for name in options.datasets]
    if not any(dataset.metadata["has_stems"] for dataset in built):
        raise InputError(f"{built[0].folder} holds no stems; build it with --stems")


@functools.lru_cache(maxsize=8)
def _order(seed: int, epoch: int, num_parts: int) -> np.ndarray:
    return orders.generator(seed, _FOR_ORDER, epoch).permutation(num_parts)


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
