"""`Effect`: what the augmentations share that change only some of the examples."""

import abc
import dataclasses
import math
import numbers

import numpy as np

from mt3_events.augmentation.example import Example
from mt3_events.base.errors import InputError


@dataclasses.dataclass(frozen=True)
class Effect(abc.ABC):
    """A change that is made with some probability, and otherwise leaves the example as it is."""

    probability: float = dataclasses.field(default=1.0, kw_only=True)

    def __post_init__(self) -> None:
        """Refuses settings that are out of range."""
        check_range(self, "probability", 0, 1)
        self._check()

    def __call__(self, example: Example, rng: np.random.Generator) -> Example:
        """Draws whether to make the change and how large it is, and makes it.

        Args:
            example: The window so far.
            rng: Gives the random numbers.

        Returns:
            The changed example, or the same one.
        """
        return self._apply(example, rng) if rng.random() < self.probability else example

    @abc.abstractmethod
    def _check(self) -> None:
        """Raises InputError if one of the effect's own settings cannot be used."""

    @abc.abstractmethod
    def _apply(self, example: Example, rng: np.random.Generator) -> Example:
        """Makes the change."""


def check_range(step: object, name: str, least: float, most: float) -> None:
    """Raises InputError unless a step's setting `name` is a number within a range."""
    value = getattr(step, name)
    if not (isinstance(value, numbers.Real) and least <= float(value) <= most):
        raise InputError(f"{type(step).__name__}'s {name} is {value!r}; use {least} to {most}")


def check_bounds(step: object, lower: str, upper: str, least: float, most: float) -> None:
    """Raises InputError unless two of a step's settings are in order, and within a range."""
    check_range(step, lower, least, most)
    check_range(step, upper, least, most)
    if getattr(step, lower) > getattr(step, upper):
        raise InputError(f"{step}: {lower} is above {upper}; give both")


def log_uniform(rng: np.random.Generator, least: float, most: float) -> float:
    """Draws a number whose logarithm is uniform, as suits frequencies and durations."""
    return least * math.exp(rng.random() * math.log(most / least))
