"""Declares the standard tasks. Importing this reads no data."""

from mt3_events.augmentation.step_lists import Augmentation
from mt3_events.pipeline.pretraining import register_events, register_text
from mt3_events.pipeline.sequences import SequenceSource
from mt3_events.tasks.registry import register
from mt3_events.tokens.task_names import task_name

__all__ = [
    "Augmentation",
    "SequenceSource",
    "register",
    "register_events",
    "register_text",
    "task_name",
]

# `default` is the builder's default name. `mega` brings the six datasets of MT3's mixture.
for _name in ("default", "groove", "maestrov1", "musicnet", "mega"):
    register(_name)
