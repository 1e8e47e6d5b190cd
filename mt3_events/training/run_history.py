"""The gin settings that a run has had: `config.gin`, then `config.2.gin` and so on."""

import dataclasses
import logging
import re
import tokenize
from typing import Any

from etils import epath

from mt3_events.base import atomic, terminal
from mt3_events.base.errors import InputError
from mt3_events.training import gin_text, model_dir

_logger = logging.getLogger(__name__)
_FILE_NAME = re.compile(r"config(?:\.(?P<number>\d+))?\.gin")
# These say how one start of the run was asked for, and nothing about how it goes on.
NOT_SETTINGS = ("MODEL_DIR", "CHECKPOINT_PATH", gin_text.FLAGS_MACRO)
_PATH_MACROS = ("DATA_DIR", "MERGES", "PROGRAM_GROUPING")


@dataclasses.dataclass(frozen=True)
class Record:
    """One of a run's gin files."""

    file: epath.Path
    text: str
    bindings: gin_text.Bindings

    @property
    def is_pretraining(self) -> bool:
        """Whether the run learns from events alone."""
        return repr(self.bindings.get("TRAIN_TASK")) == "@runs.pretraining_task()"


def latest(folder: str) -> Record | None:
    """Returns the settings that a run last had, or None if its directory does not hold them.

    Raises:
        InputError: The file is damaged.
    """
    files = _files_by_number(folder)
    if not files:
        return None
    file = files[max(files)]
    try:
        text = file.read_text()
        bindings = gin_text.read_bindings(text)
    except (SyntaxError, tokenize.TokenError, ValueError) as error:
        raise InputError(f"{file} cannot be read: {error}") from None
    # T5X's eval and infer write a `config.gin` too, wherever they are told to.
    if gin_text.script_of(bindings) != "train":
        return None
    return Record(file, text, bindings)


def record(folder: str, text: str, step: int) -> None:
    """Adds a file for a run's settings, and warns of each change, unless there is none.

    Args:
        folder: The model directory.
        text: gin's whole configuration.
        step: The step from which it holds.
    """
    number = max(_files_by_number(folder), default=0) + 1
    file = model_dir.absolute(folder) / ("config.gin" if number == 1 else f"config.{number}.gin")
    earlier = latest(folder)
    if earlier is None:
        atomic.write_text(file, text)
        return
    changes = _changes(earlier.bindings, gin_text.read_bindings(text))
    if changes:
        title = f"Settings that change at step {step}, from {earlier.file.name} to {file.name}"
        listing = terminal.listing(title, changes, in_report=False)
        comment = "".join(f"# {line}\n" for line in listing.splitlines())
        atomic.write_text(file, comment + text)
        _logger.warning(listing)


def with_absolute_path(name: str, value: Any) -> Any:
    """Returns a binding's value in the form that means the same in any working directory."""
    if name not in _PATH_MACROS or not isinstance(value, str) or not value:
        return value
    if name == "PROGRAM_GROUPING" and not epath.Path(value).is_file():
        return value  # The name of a grouping.
    return str(model_dir.absolute(value))


def _changes(old: gin_text.Bindings, new: gin_text.Bindings) -> list[str]:
    """Returns `name: old value -> new value` for each setting that differs."""
    changes = []
    for name in sorted((old.keys() | new.keys()).difference(NOT_SETTINGS)):
        is_in_both = name in old and name in new
        if is_in_both and with_absolute_path(name, old[name]) == with_absolute_path(
            name, new[name]
        ):
            continue
        before = repr(old[name]) if name in old else "not set"
        after = repr(new[name]) if name in new else "not set"
        changes.append(f"{gin_text.short_name(name)}: {before} -> {after}")
    return changes


def _files_by_number(folder: str) -> dict[int, epath.Path]:
    """Lists a run's gin files. `config.gin` is number 1."""
    files = {}
    for file in model_dir.absolute(folder).glob("config*.gin"):
        match = _FILE_NAME.fullmatch(file.name)
        if match:
            files[int(match["number"] or 1)] = file
    return files
