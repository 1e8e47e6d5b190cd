"""A model directory: T5X's checkpoints, and our settings beside them."""

import atexit
import dataclasses
import json
import os
import re
import tempfile

from etils import epath

from mt3_events.base.errors import InputError, check_version
from mt3_events.bpe import EventMerges
from mt3_events.tokens.note_codec import VocabularyConfig
from mt3_events.training.settings import PRESETS, ModelSettings

__all__ = ["find_checkpoint", "read_settings"]

FORMAT_VERSION = 1
SETTINGS_FILE = "mt3_events.json"
_CHECKPOINT = re.compile(r"checkpoint_(\d+)")
# A run may go on with other values of these.
_FREE = ("lengths", "log_mel_in_model", "dropout_rate", "dtype")
_Path = str | os.PathLike[str]


def find_checkpoint(path: _Path) -> str:
    """Returns the latest checkpoint in a model directory, or `path` if it is a checkpoint."""
    folder = _absolute(path)
    if steps := _steps(folder):
        return os.fspath(folder / steps[max(steps)])
    if (folder / "checkpoint").is_file() or (folder / "state").is_dir():
        return os.fspath(folder)
    raise InputError(f"{path} holds no checkpoint; give the model directory of a training run")


def uses_orbax(path: _Path) -> bool:
    """Whether the checkpoint is in T5X's newer format.

    The older one is left to T5X's own reader. Orbax, opened in it on a bucket, would take its
    weights for unfinished checkpoints and delete them.
    """
    return (epath.Path(find_checkpoint(path)) / "state").is_dir()


def numbered(checkpoint: str) -> str:
    """Returns a path to it whose name Orbax accepts. MT3's are published as `mt3` and so on."""
    if _CHECKPOINT.fullmatch(epath.Path(checkpoint).name):
        return checkpoint
    if "://" in checkpoint:
        raise InputError(f"Copy {checkpoint} to a local disk, or to a folder named checkpoint_0")
    scratch = tempfile.TemporaryDirectory(prefix="mt3_events_")
    atexit.register(scratch.cleanup)
    os.symlink(checkpoint, link := os.path.join(scratch.name, "checkpoint_0"))
    return link


def read_settings(path: _Path, preset: str | None = None) -> ModelSettings:
    """Returns the settings of a model directory, or of a checkpoint in one.

    Args:
        path: The folder.
        preset: `mt3` or `ismir2021`, in place of the settings that MT3's own checkpoints lack.
    """
    if preset:
        if preset not in PRESETS:
            raise InputError(f"The preset is {preset!r}; choose from {', '.join(PRESETS)}")
        return PRESETS[preset]
    file = settings_file(path)
    if not file.exists():
        raise InputError(
            f"{file} does not exist. For a checkpoint of magenta/mt3, set the preset to "
            f"{' or '.join(PRESETS)}"
        )
    try:
        fields = json.loads(file.read_text())
        check_version(fields.pop("format_version"), FORMAT_VERSION)
        fields["vocab_config"] = VocabularyConfig(**fields["vocab_config"])
        fields["merges"] = fields["merges"] and EventMerges.from_fields(fields["merges"])
        return ModelSettings(**fields)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{file} cannot be read: {error}") from None


def settings_file(path: _Path) -> epath.Path:
    folder = _absolute(path)
    return (folder.parent if _CHECKPOINT.fullmatch(folder.name) else folder) / SETTINGS_FILE


def write_settings(path: _Path, settings: ModelSettings) -> None:
    file = _absolute(path) / SETTINGS_FILE
    draft = file.with_suffix(".incomplete")
    fields = {"format_version": FORMAT_VERSION, **dataclasses.asdict(settings)}
    draft.write_text(json.dumps(fields, indent=1))
    draft.replace(file)


def claim(path: _Path, settings: ModelSettings) -> str:
    """Returns the absolute path that Orbax needs, unless another kind of model is there."""
    folder = _absolute(path)
    if _steps(folder) and (folder / SETTINGS_FILE).exists():
        before = read_settings(folder)
        for name, value in vars(settings).items():
            if name not in _FREE and value != getattr(before, name):
                raise InputError(
                    f"{path} holds a model whose {name} is {getattr(before, name)!r}, not "
                    f"{value!r}. Resume it with its own settings, or use a new model directory"
                )
    return os.fspath(folder)


def _absolute(path: _Path) -> epath.Path:
    text = os.fspath(path)
    return epath.Path(text if "://" in text else os.path.abspath(os.path.expanduser(text)))


def _steps(folder: epath.Path) -> dict[int, str]:
    names = (child.name for child in folder.iterdir()) if folder.is_dir() else ()
    return {int(found[1]): found[0] for found in map(_CHECKPOINT.fullmatch, names) if found}
