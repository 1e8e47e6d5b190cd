"""Counts and words what becomes of targets that do not fit."""

import logging
from typing import Any

_logger = logging.getLogger(__name__)


class TooLongCount:
    """Counts a task's targets that do not fit, and warns on the 1st, 2nd, 4th time and so on."""

    def __init__(self, task: str) -> None:
        self.total = 0
        self._task = task

    def problem(self, limit: int | None) -> str:
        """Returns the sentence that every message about them opens with."""
        return f"{self._task}: targets are longer than {limit} tokens"

    def refusal(self, limit: int | None, index: Any, length: Any) -> list[Any]:
        """Returns the parts of the error for a training example. The numbers may be tensors."""
        remedy = "Raise that length, or set skip_too_long=True"
        return [f"{self.problem(limit)}. {remedy}. Example", index, "needs", length]

    def add_skipped(self, limit: int | None) -> None:
        """Counts a training example that is left out."""
        self._add(limit, "Skipped")

    def add_cut(self, limit: int | None) -> None:
        """Counts an evaluation segment, which is never left out."""
        self._add(limit, "Kept, with the targets cut to fit,")

    def _add(self, limit: int | None, fate: str) -> None:
        self.total += 1
        if self.total.bit_count() == 1:
            _logger.warning("%s. %s so far: %s", self.problem(limit), fate, self.total)
