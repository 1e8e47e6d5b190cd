"""A model directory: T5X's checkpoints, and the model's settings beside them."""

import atexit
import dataclasses
import json
import os
import re
import tempfile

from etils import epath

from mt3_events.audio.mel_filters import SpectrogramConfig
from mt3_events.base.errors import InputError, check_version
from mt3_events.bpe import EventMerges
from mt3_events.files import atomic
from mt3_events.tokens import event_encodings
from mt3_events.tokens.note_codec import VocabularyConfig
from mt3_events.training.settings import PRESETS, ModelSettings, token_differences

__all__ = ["find_checkpoint", "read_settings"]

FORMAT_VERSION = 1
SETTINGS_FILE = "mt3_events.json"
_CHECKPOINT_NAME = re.compile(r"checkpoint_(?P<step>\d+)")
# A folder that Orbax, or T5X in its older format, renames when it is whole.
_DRAFT_NAME = re.compile(r"checkpoint_\d+\.(orbax-checkpoint-)?tmp.*")
_COMMIT_FILE = "commit_success.txt"
# The weights mean the same whatever these settings are.
_MAY_CHANGE_ON_RESUMING = (
    "lengths",
    "log_mel_in_model",
    "dropout_rate",
    "dtype",
    "level",
    "takes_requests",
    "usual_request",
)
_Path = str | os.PathLike[str]


def find_checkpoint(path: _Path) -> str:
    """Finds the latest finished checkpoint of a training run.

    Args:
        path: A model directory, or one checkpoint under any name. It may be on a bucket.

    Returns:
        The absolute path of the checkpoint with the highest step, or of `path` itself if that is
        a checkpoint.

    Raises:
        InputError: `path` neither is a finished checkpoint nor holds one.
    """
    folder = absolute(path)
    checkpoints = whole_checkpoints(folder)
    if checkpoints:
        return os.fspath(checkpoints[max(checkpoints)])
    if _DRAFT_NAME.fullmatch(folder.name):
        is_whole = False
    elif _CHECKPOINT_NAME.fullmatch(folder.name) and folder.is_dir():
        is_whole = folder in whole_checkpoints(folder.parent).values()
    elif _is_older_checkpoint(folder) or _is_orbax_checkpoint(folder):
        is_whole = _is_whole(folder, needs_commit_file=False)
    else:
        raise InputError(
            f"{path} holds no checkpoint that is finished; give a training run's model directory"
        )
    if not is_whole:
        raise InputError(
            f"{path} is unfinished; give its model directory, to use the last whole one"
        )
    return os.fspath(folder)


def step_of(checkpoint: str) -> int | None:
    """Returns the step in a checkpoint's name, if it has one."""
    match = _CHECKPOINT_NAME.fullmatch(epath.Path(checkpoint).name)
    return int(match["step"]) if match else None


def whole_checkpoints(path: _Path) -> dict[int, epath.Path]:
    """Returns the finished checkpoints in a model directory, by their steps."""
    checkpoints = {}
    # Early versions of Orbax wrote no commit file on a disk. Once one is there, all later have one.
    needs_commit_file = False
    for step, checkpoint in sorted(_checkpoints_by_step(absolute(path)).items()):
        if _is_whole(checkpoint, needs_commit_file):
            checkpoints[step] = checkpoint
            needs_commit_file = needs_commit_file or (checkpoint / _COMMIT_FILE).exists()
    return checkpoints


def unused_start_warning(checkpoint: object, path: _Path) -> str:
    """Returns the warning that a resumed run does not start from the weights it was given."""
    return (
        f"The checkpoint {checkpoint} is not used, since the run in {path} is resumed. To start "
        "from it, use a new model directory."
    )


def uses_orbax(path: _Path) -> bool:
    """Returns whether the latest checkpoint at `path` is in T5X's newer format, that of Orbax.

    The older format must be left to T5X's own reader. If Orbax opened such a checkpoint on a
    bucket, it would take the weights for unfinished checkpoints and delete them.
    """
    return _is_orbax_checkpoint(epath.Path(find_checkpoint(path)))


def numbered(checkpoint: str) -> str:
    """Returns a path to a checkpoint that ends in `checkpoint_<step>`, as Orbax requires.

    MT3's checkpoints are published under names such as `mt3`. Those get a symbolic link, which
    lasts until the program ends.

    Raises:
        InputError: The checkpoint needs a link but is on a bucket.
    """
    if _CHECKPOINT_NAME.fullmatch(epath.Path(checkpoint).name):
        return checkpoint
    if _is_on_bucket(epath.Path(checkpoint)):
        raise InputError(f"Copy {checkpoint} to a local disk, or to a folder named checkpoint_0")
    scratch = tempfile.TemporaryDirectory(prefix="mt3_events_")
    atexit.register(scratch.cleanup)
    link = os.path.join(scratch.name, "checkpoint_0")
    os.symlink(checkpoint, link)
    return link


def read_settings(path: _Path, preset: str | None = None) -> ModelSettings:
    """Reads the settings that a model was trained with.

    Args:
        path: A model directory, or a checkpoint in one. It may be on a bucket.
        preset: `mt3` or `ismir2021`, for a checkpoint of magenta/mt3, which states no settings.

    Returns:
        The settings in the directory's `mt3_events.json`, or those of the preset.

    Raises:
        InputError: The preset is unknown or contradicts the file's tokens, or the file is missing,
            damaged or of a newer format.
    """
    if preset:
        if preset not in PRESETS:
            raise InputError(f"The preset is {preset!r}; choose from {', '.join(PRESETS)}")
        if path:
            check_tokens(path, PRESETS[preset], f"the preset {preset}")
        return PRESETS[preset]
    file = settings_file(path)
    if not file.exists():
        raise InputError(
            f"{file} does not exist. For a checkpoint of magenta/mt3, set the preset to "
            f"{' or '.join(PRESETS)}"
        )
    try:
        return _parse_settings(file.read_text())
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{file} cannot be read: {error}") from None


def check_tokens(path: _Path, settings: ModelSettings, subject: str) -> None:
    """Raises InputError if a model states other tokens or frames than `subject`'s `settings`."""
    try:
        stored_settings = read_settings(path)
    except InputError:
        return  # It states none, which is what presets are for.
    differences = token_differences(stored_settings.tokens, settings.tokens)
    if differences:
        raise InputError(f"{path} has other tokens than {subject}: {differences}")
    check_frames(path, stored_settings.spectrogram_config, subject, settings.spectrogram_config)


def check_frames(
    owner: object, config: SpectrogramConfig, subject: str, expected: SpectrogramConfig
) -> None:
    """Raises InputError if the spectrogram of a task or a model is not that of `subject`."""
    if config != expected:
        raise InputError(f"{owner} has {config}, but {subject} has {expected}")


def settings_file(path: _Path) -> epath.Path:
    """Returns where the settings of a model directory, or of a checkpoint in one, belong."""
    folder = absolute(path)
    if _CHECKPOINT_NAME.fullmatch(folder.name):
        return folder.parent / SETTINGS_FILE
    return folder / SETTINGS_FILE


def write_settings(path: _Path, settings: ModelSettings) -> None:
    """Stores settings in the model directory `path`, replacing any that are there."""
    fields = {"format_version": FORMAT_VERSION, **dataclasses.asdict(settings)}
    if settings.encoding in event_encodings.MODULES:
        fields["encoding_module"] = event_encodings.MODULES[settings.encoding]
    atomic.write_text(absolute(path) / SETTINGS_FILE, json.dumps(fields, indent=1))


def claim(path: _Path, settings: ModelSettings) -> str:
    """Checks that a run with these settings may start or resume in a model directory.

    Args:
        path: The model directory, which need not exist.
        settings: Those of the run.

    Returns:
        The directory as an absolute path, which Orbax needs.

    Raises:
        InputError: It holds checkpoints of a model with other tokens or another network.
    """
    folder = absolute(path)
    if whole_checkpoints(folder) and (folder / SETTINGS_FILE).exists():
        stored_settings = read_settings(folder)
        for field in dataclasses.fields(settings):
            stored = getattr(stored_settings, field.name)
            wanted = getattr(settings, field.name)
            if field.name not in _MAY_CHANGE_ON_RESUMING and stored != wanted:
                raise InputError(
                    f"{path} holds a model whose {field.name} is {stored!r}, not {wanted!r}. "
                    "Resume it with its own settings, or use a new model directory"
                )
    return os.fspath(folder)


def _parse_settings(text: str) -> ModelSettings:
    """Makes settings from the text of a settings file."""
    fields = json.loads(text)
    check_version(fields.pop("format_version"), FORMAT_VERSION)
    module = fields.pop("encoding_module", None)
    if module and fields["encoding"] not in event_encodings.names():
        raise InputError(
            f"its encoding {fields['encoding']} is defined in the module {module}. Import that, "
            f"such as with --imports {module}"
        )
    fields["vocab_config"] = VocabularyConfig(**fields["vocab_config"])
    fields["spectrogram_config"] = SpectrogramConfig(**fields.get("spectrogram_config", {}))
    if fields["merges"]:
        fields["merges"] = EventMerges.from_fields(fields["merges"])
    return ModelSettings(**fields)


def _checkpoints_by_step(folder: epath.Path) -> dict[int, epath.Path]:
    """Lists the folders that are named as checkpoints, finished or not."""
    if not folder.is_dir():
        return {}
    checkpoints = {}
    for child in folder.iterdir():
        match = _CHECKPOINT_NAME.fullmatch(child.name)
        if match:
            checkpoints[int(match["step"])] = child
    return checkpoints


def _is_whole(checkpoint: epath.Path, needs_commit_file: bool) -> bool:
    """Returns whether all of a checkpoint has been written.

    On a disk a checkpoint gets its name when it is whole. On a bucket Orbax writes it under that
    name, with the commit file last, and a copy of such a bucket may lie on a disk.
    """
    if _is_older_checkpoint(checkpoint) or (checkpoint / _COMMIT_FILE).exists():
        return True
    if needs_commit_file or _is_on_bucket(checkpoint):
        return False
    metadata = checkpoint / "_CHECKPOINT_METADATA"
    if metadata.exists() and '"commit_timestamp_nsecs": null' in metadata.read_text():
        return False
    return _is_orbax_checkpoint(checkpoint)


def _is_older_checkpoint(folder: epath.Path) -> bool:
    return (folder / "checkpoint").is_file()


def _is_orbax_checkpoint(folder: epath.Path) -> bool:
    return (folder / "state").is_dir()


def _is_on_bucket(path: epath.Path) -> bool:
    return not path.as_uri().startswith("file:")


def absolute(path: _Path) -> epath.Path:
    """Makes a local path absolute, and leaves one on a bucket as it is."""
    expanded = epath.Path(path).expanduser()
    return expanded if expanded.is_absolute() else expanded.resolve()
