"""Finds the options that a task's name stands for, without seqio."""

import difflib
from collections.abc import Mapping
from typing import Any

from mt3_events.base.errors import InputError
from mt3_events.sampling.stream.task_options import SPLITS_BY_SUFFIX, DataDir, TaskOptions
from mt3_events.stored.built import built_names, data_root
from mt3_events.tokens import event_encodings, task_names

# What `tasks.register` was given in this process, by the name of the dataset or the mixture.
REGISTERED: dict[str, TaskOptions] = {}


def named_task(name: str, data_dir: DataDir, keywords: Mapping[str, Any]) -> TaskOptions:
    """Returns the task of a name, with the keywords of `tasks.register`.

    Without any keywords, it has those that this process registered the same data with.

    Raises:
        InputError: No task can have this name, or the keywords are not valid or contradict it.
    """
    parts = task_names.read_name(name)
    if parts is None:
        nearest = ", ".join(_nearest_names(name, data_dir))
        raise InputError(f"No task is named {name!r}. The nearest names are {nearest}")
    options = None if keywords else _registered(parts.dataset, data_dir)
    options = options or TaskOptions.of(parts.dataset, data_dir, **keywords)

    names_vocabulary = any(keywords.get(key) for key in ("token_format", "vocab_config", "merges"))
    vocab_config = options.token_format.vocab_config
    if names_vocabulary and vocab_config != parts.vocab_config:
        raise InputError(f"{name} has {parts.vocab_config}, but the options have {vocab_config}")
    suffix = "validation" if parts.suffix == "eval" else parts.suffix
    return options.with_tokens(parts.encoding, parts.vocab_config).replace(suffix=suffix)


def _registered(dataset: str, data_dir: DataDir) -> TaskOptions | None:
    options = REGISTERED.get(dataset)
    if options is None or data_dir is None:
        return options
    is_same_data = data_root(data_dir).resolve() == data_root(options.data_dir).resolve()
    return options if is_same_data else None


def _nearest_names(name: str, data_dir: DataDir) -> list[str]:
    datasets = {*built_names(data_dir), *REGISTERED} or {"mine"}
    names = [
        f"{dataset}_{encoding}{bins}_{suffix}"
        for dataset in sorted(datasets)
        for encoding in event_encodings.names()
        for bins in ("", "_vb1")
        for suffix in SPLITS_BY_SUFFIX
    ]
    # One who gives a dataset's name most likely means its usual task.
    meant = f"{name}_notes_ties_vb1_train" if name in datasets else name
    return difflib.get_close_matches(meant, names, cutoff=0)
