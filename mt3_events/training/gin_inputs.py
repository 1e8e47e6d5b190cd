"""Turns the options of `mt3-events train` into a gin file and gin bindings."""

import difflib
import pathlib
import re
from collections.abc import Sequence

from mt3_events.base import text_files
from mt3_events.base.errors import InputError
from mt3_events.training import gin_text

SHIPPED_CONFIGS = ("tiny", "drums", "mt3", "ismir2021", "finetune")
DEFAULT_CONFIG = "tiny"
_MAX_MIXTURE_NAME_LENGTH = 100
_MACRO_USE = re.compile(r"%(\w+)")
# A letter or an underscore, or the start of a path: ~, /, ./ or ../
_START_OF_WORD_OR_PATH = re.compile(r"[^\W\d]|[~/]|\.+/")
_CONSTANTS = ("True", "False", "None")


def find_config(config: str, lacks_weights: bool = False) -> pathlib.Path:
    """Returns the gin file that `--config` names.

    Args:
        config: The name of a shipped configuration, or the path of a gin file.
        lacks_weights: Whether the run is new, and has no checkpoint to start from.

    Raises:
        InputError: There is no such file, or `finetune` has no checkpoint.
    """
    is_shipped = config in SHIPPED_CONFIGS
    file = gin_text.SHIPPED_DIR / f"{config}.gin" if is_shipped else pathlib.Path(config)
    if not file.is_file():
        raise InputError(f"--config {file}: expected {', '.join(SHIPPED_CONFIGS)} or a gin file")
    if config == "finetune" and lacks_weights:
        raise InputError("--config finetune needs --checkpoint")
    return file


def option_bindings(
    datasets: Sequence[str],
    *,
    data_dir: str | None,
    model_dir: str,
    steps: int | None,
    batch_size: int | None,
    checkpoint: str | None,
) -> list[str]:
    """Returns a binding of a macro for each option. One that is None is left to the gin file."""
    is_mixture = len(datasets) > 1
    macros = {
        "DATASET": "_and_".join(datasets)[:_MAX_MIXTURE_NAME_LENGTH],
        "DATASETS": list(datasets) if is_mixture else None,
        "DATA_DIR": data_dir,
        "MODEL_DIR": model_dir,
        "TRAIN_STEPS": steps,
        "BATCH_SIZE": batch_size,
        "CHECKPOINT_PATH": checkpoint,
    }
    return [f"{name}={value!r}" for name, value in macros.items() if value is not None]


def preset_binding(name: str) -> str:
    """Returns the binding for `--augmentation`. An older run would not read a new macro."""
    return f"Augmentation.preset={None if name == 'none' else name!r}"


def quoted(text: str) -> str:
    """Returns a `--gin NAME=VALUE` in gin's syntax, with quotes around a bare word or path."""
    name, _, value = (part.strip() for part in text.partition("="))
    if _START_OF_WORD_OR_PATH.match(value) and value not in _CONSTANTS:
        return f"{name}={value!r}"
    return text


def check_macro(text: str, config_file: pathlib.Path, recorded: str) -> None:
    """Refuses a `--gin` for a macro that training does not read, which gin itself would accept.

    Args:
        text: The binding as the user typed it.
        config_file: The gin file of the run. Those beside it count too.
        recorded: The earlier settings of a run that is resumed, as gin's text.

    Raises:
        InputError: None of these, and no shipped file for training, reads the macro.
    """
    name = text.partition("=")[0].strip()
    texts = [recorded, *gin_text.shipped_texts("train")]
    if config_file.parent != gin_text.SHIPPED_DIR:
        texts += map(text_files.read, [config_file, *config_file.parent.glob("*.gin")])
    known_macros = set(_MACRO_USE.findall("\n".join(texts)))
    if "." in name or name in known_macros:
        return
    if name == "PRESET":
        raise InputError("--gin PRESET is for eval and infer; choose the model with --config")
    nearest = ", ".join(difflib.get_close_matches(name.upper(), known_macros, cutoff=0))
    raise InputError(f"--gin {name}: training does not read this; the nearest names are {nearest}")
