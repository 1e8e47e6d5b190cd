"""Declares the standard tasks. Importing this reads no data."""

from mt3_events.transcription.names import task_name
from mt3_events.transcription.pretraining import register_events, register_text
from mt3_events.transcription.registry import register

__all__ = ["register", "register_events", "register_text", "task_name"]

# The builder's default name, then the names of MT3's datasets.
_STANDARD_DATASETS = (
    "default",
    "cerberus4",
    "guitarset",
    "maestrov1",
    "maestrov3",
    "musicnet",
    "musicnet_em",
    "slakh",
    "urmp",
)

for _name in _STANDARD_DATASETS:
    register(_name)
