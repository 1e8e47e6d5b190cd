"""Makes and reads the names of tasks, which follow MT3's."""

import dataclasses
import logging
import re
from typing import NamedTuple

from mt3_events.base.errors import InputError
from mt3_events.tokens.encodings import ENCODINGS
from mt3_events.tokens.note_codec import VocabularyConfig
from mt3_events.tokens.token_format import TokenFormat, settle_format

_logger = logging.getLogger(__name__)
_NAME = re.compile(
    rf"(?P<dataset>.+)_(?P<encoding>{'|'.join(ENCODINGS)})"
    r"(?:_(?=ss|ms|vb)(?:ss(?P<steps_per_second>\d+))?(?:ms(?P<max_shift_seconds>\d+))?"
    r"(?:vb(?P<num_velocity_bins>\d+))?)?"
    r"_(?P<suffix>train|validation|test|eval)"
)
# The vocabulary that adds nothing to a name. It has 127 velocity bins, where a TokenFormat has 1.
_UNNAMED_VOCABULARY = VocabularyConfig()


def task_name(
    dataset: str,
    encoding: str = TokenFormat.encoding,
    vocab_config: VocabularyConfig = _UNNAMED_VOCABULARY,
    suffix: str = "train",
    *,
    token_format: TokenFormat | None = None,
) -> str:
    """Returns the name under which `register` puts one of a dataset's tasks or mixtures.

    Args:
        dataset: The name that the dataset is built with.
        encoding: `onsets`, `notes` or `notes_ties`.
        vocab_config: The name shows the settings that differ from `VocabularyConfig()`, such as
            `vb1` for one velocity bin. The default has 127 bins, unlike a `TokenFormat`'s, so
            leaving out both this and `token_format` gives a warning.
        suffix: `train`, `validation` or `test` for a task, and `eval` for the mixture.
        token_format: `encoding` and `vocab_config` as one value. A name shows nothing else of it.

    Returns:
        A name for `seqio.get_mixture_or_task`.

    Raises:
        InputError: The encoding is unknown, or an argument contradicts `token_format`.

    Example:
        >>> from mt3_events import TokenFormat, tasks
        >>> tasks.task_name("mine", token_format=TokenFormat())
        'mine_notes_ties_vb1_train'
        >>> tasks.task_name("mine", suffix="test", token_format=TokenFormat(encoding="onsets"))
        'mine_onsets_vb1_test'
    """
    if token_format is None:
        if vocab_config is _UNNAMED_VOCABULARY:
            _logger.warning(
                "task_name(%r) names a task with 127 velocity bins, while models, Segments and "
                "TokenFormat have 1 by default. Pass token_format or vocab_config to choose.",
                dataset,
            )
        token_format = TokenFormat(vocab_config, encoding)
    elif vocab_config not in (_UNNAMED_VOCABULARY, token_format.vocab_config):
        # `settle_format` would take one velocity bin for the default, and let it pass.
        raise InputError("vocab_config differs from that of token_format; give only one of them")
    token_format = settle_format(token_format, encoding=encoding)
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
    match = _NAME.fullmatch(task)
    if match is None:
        return None
    fields = [field.name for field in dataclasses.fields(VocabularyConfig)]
    vocab_config = VocabularyConfig(**{name: int(match[name]) for name in fields if match[name]})
    return NameParts(match["dataset"], match["encoding"], vocab_config, match["suffix"])
