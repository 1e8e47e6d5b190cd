"""Makes and reads the names of tasks, which follow MT3's."""

import re

from mt3_events.base.errors import InputError
from mt3_events.tokens.encodings import ENCODINGS
from mt3_events.tokens.note_codec import VocabularyConfig
from mt3_events.tokens.token_format import TokenFormat, settle_format

_STANDARD_NAME = re.compile(
    rf"(?P<dataset>.+)_(?:{'|'.join(ENCODINGS)})(?:_vb1)?_(?:train|validation|test|eval)"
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
            `vb1` for one velocity bin. The default has 127 bins, unlike a `TokenFormat`'s.
        suffix: `train`, `validation` or `test` for a task, and `eval` for the mixture.
        token_format: `encoding` and `vocab_config` as one value. A name shows nothing else of it.

    Returns:
        A name for `seqio.get_mixture_or_task`.

    Raises:
        InputError: The encoding is unknown, or an argument contradicts `token_format`.

    Example:
        >>> from mt3_events import TokenFormat, tasks
        >>> tasks.task_name("mine")
        'mine_notes_ties_train'
        >>> tasks.task_name("mine", suffix="test", token_format=TokenFormat(encoding="onsets"))
        'mine_onsets_vb1_test'
    """
    if token_format is None:
        token_format = TokenFormat(vocab_config, encoding)
    elif vocab_config not in (_UNNAMED_VOCABULARY, token_format.vocab_config):
        # `settle_format` would take one velocity bin for the default, and let it pass.
        raise InputError("vocab_config differs from that of token_format; give only one of them")
    token_format = settle_format(token_format, encoding=encoding)
    parts = [dataset, token_format.encoding, token_format.vocab_config.abbrev_str, suffix]
    return "_".join(part for part in parts if part)


def dataset_of(task: str) -> str | None:
    """Returns the dataset in the name of a task with a standard vocabulary, or else None."""
    match = _STANDARD_NAME.fullmatch(task)
    return match["dataset"] if match else None
