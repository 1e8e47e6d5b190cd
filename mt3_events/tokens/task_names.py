"""MT3's task names."""

import re

from mt3_events.tokens.encodings import ENCODINGS, get_encoding
from mt3_events.tokens.note_codec import VocabularyConfig

_TASK = re.compile(
    rf"(?P<dataset>.+)_(?:{'|'.join(ENCODINGS)})(?:_vb1)?_(?:train|validation|test|eval)"
)
_DEFAULT = VocabularyConfig()


def task_name(
    dataset: str,
    encoding: str = "notes_ties",
    vocab_config: VocabularyConfig = _DEFAULT,
    suffix: str = "train",
) -> str:
    """Returns a name such as `mine_notes_ties_vb1_train`.

    Args:
        dataset: The name that it was built with.
        encoding: `onsets`, `notes` or `notes_ties`.
        vocab_config: Adds its settings that differ from the defaults.
        suffix: `train`, `validation` or `test` for a task, and `eval` for the mixture.
    """
    get_encoding(encoding)
    return "_".join(filter(None, [dataset, encoding, vocab_config.abbrev_str, suffix]))


def dataset_of(task: str) -> str | None:
    """Returns the dataset in the name of a task with a standard vocabulary."""
    match = _TASK.fullmatch(task)
    return match["dataset"] if match else None
