"""Makes and reads the names of tasks, which follow MT3's."""

import dataclasses
import re
from typing import NamedTuple

from mt3_events.tokens import event_encodings
from mt3_events.tokens.note_codec import VocabularyConfig
from mt3_events.tokens.token_format import TokenFormat, settle_format

_AFTER_ENCODING = (
    r"(?:_(?=ss|ms|vb)(?:ss(?P<steps_per_second>\d+))?(?:ms(?P<max_shift_seconds>\d+))?"
    r"(?:vb(?P<num_velocity_bins>\d+))?)?"
    r"_(?P<suffix>train|validation|test|eval)"
)


def task_name(
    dataset: str,
    encoding: str = TokenFormat.encoding,
    vocab_config: VocabularyConfig = TokenFormat.vocab_config,
    suffix: str = "train",
    *,
    token_format: TokenFormat | None = None,
) -> str:
    """Returns the name under which `register` puts one of a dataset's tasks or mixtures.

    Args:
        dataset: The name that the dataset is built with.
        encoding: `onsets`, `notes` or `notes_ties`.
        vocab_config: The name shows the settings that differ from `VocabularyConfig()`, such as
            `vb1` for one velocity bin.
        suffix: `train`, `validation` or `test` for a task, and `eval` for the mixture.
        token_format: `encoding` and `vocab_config` as one value. A name shows nothing else of it.

    Returns:
        A name for `seqio.get_mixture_or_task`.

    Raises:
        InputError: The encoding is unknown, or an argument contradicts `token_format`.

    Example:
        >>> from mt3_events import TokenFormat, tasks
        >>> tasks.task_name("mine")
        'mine_notes_ties_vb1_train'
        >>> tasks.task_name("mine", suffix="test", token_format=TokenFormat(encoding="onsets"))
        'mine_onsets_vb1_test'
    """
    token_format = settle_format(token_format, encoding=encoding, vocab_config=vocab_config)
    parts = [dataset, token_format.encoding, token_format.vocab_config.abbrev_str, suffix]
    return "_".join(part for part in parts if part)


class NameParts(NamedTuple):
    """What the name of a task says."""

    dataset: str
    encoding: str
    vocab_config: VocabularyConfig
    suffix: str


def read_name(task: str) -> NameParts | None:
    """Takes a task's name apart, or returns None if `task_name` makes no such name."""
    encodings = "|".join(event_encodings.names())
    match = re.fullmatch(rf"(?P<dataset>.+?)_(?P<encoding>{encodings}){_AFTER_ENCODING}", task)
    if match is None:
        return None
    fields = [field.name for field in dataclasses.fields(VocabularyConfig)]
    vocab_config = VocabularyConfig(**{name: int(match[name]) for name in fields if match[name]})
    return NameParts(match["dataset"], match["encoding"], vocab_config, match["suffix"])
