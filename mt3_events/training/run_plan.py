"""Settles what `mt3-events train` gives to gin, for a new run and for one that is resumed."""

import ast
import dataclasses
import difflib
import logging
import pathlib
import re
import tokenize
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import gin
from etils import epath

from mt3_events.base.errors import InputError
from mt3_events.training import gin_values, model_dir, saved_config
from mt3_events.training.saved_config import FLAGS_MACRO, NOT_SETTINGS, SavedConfig

_logger = logging.getLogger(__name__)
SHIPPED_CONFIGS = ("tiny", "drums", "pitched", "mt3", "ismir2021", "finetune")
DEFAULT_CONFIG = "tiny"
# What gin raises for wrong syntax, and for a parameter, name or module that does not exist.
GIN_ERRORS = (SyntaxError, tokenize.TokenError, ValueError, NameError, AttributeError, ImportError)
_SHIPPED_DIR = pathlib.Path(__file__).parents[1] / "gin"
# While one of these is set, DATASET is only a name for it.
_DATA_MACROS = {"DATASETS", "RECIPE"}
# A letter or an underscore, or the start of a path: ~, /, ./ or ../
_START_OF_WORD_OR_PATH = re.compile(r"[^\W\d]|[~/]|\.+/")

# A value in gin's syntax, by the name of its macro or parameter.
Flags = Mapping[str, str]


@dataclasses.dataclass(frozen=True)
class RunPlan:
    """The sources of a run's settings.

    Attributes:
        files: Gin files. A run that is resumed without `--config` has none.
        flags: What this command's flags set. They override all else.
        saved: The settings of a run that is resumed.
        typed_names: The names of the flags that were given with `--gin`.
    """

    files: Sequence[pathlib.Path]
    flags: Flags
    saved: SavedConfig | None = None
    typed_names: Sequence[str] = ()

    def parse(self) -> None:
        """Reads the settings into gin's configuration."""
        if self.saved is None:
            self._parse_files(self.flags)
            return
        try:
            gin.parse_config(self.saved.text)
        except GIN_ERRORS as error:
            raise InputError(f"{self.saved.file} cannot be read: {one_line(error)}") from None
        dataset = _literal(self.flags.get("DATASET", ""))
        is_same_data = dataset in (None, gin_values.bound_value("%DATASET"))
        outdated = set() if is_same_data else _DATA_MACROS & gin_values.defined_macros()
        saved_flags = gin_values.bound_value(f"%{FLAGS_MACRO}")
        earlier = _by_name(saved_flags or [])
        flags = {name: earlier[name] for name in earlier if name not in outdated} | {**self.flags}

        if self.files and saved_flags is not None:
            # The file may have been edited, so of the saved settings only the flags override it.
            gin.clear_config()
            self._parse_files(flags)
            return
        if self.files:
            _logger.warning(
                "%s is not used: the run has no record of its flags, so it keeps all its settings. "
                "--gin changes them.",
                self.files[0],
            )
        gin.parse_config([f"{name}=None" for name in outdated])
        gin.parse_config(_bindings(self.flags))
        if saved_flags is not None:
            _record_flags(flags)

    def _parse_files(self, flags: Flags) -> None:
        for file in self.files:
            gin.parse_config_file(str(file.resolve()))
        gin.parse_config(_bindings(flags))
        _record_flags(flags)

    def check_macros(self) -> None:
        """Refuses a `--gin` for a macro that the parsed settings never use. gin would accept it."""
        used = gin_values.used_macros()
        for name in self.typed_names:
            if "." in name or name in used:
                continue
            if name == "PRESET":
                raise InputError("--gin PRESET is for eval and infer; choose a model with --config")
            nearest = ", ".join(difflib.get_close_matches(name.upper(), used, cutoff=0))
            raise InputError(
                f"--gin {name}: training does not read this; the nearest names are {nearest}"
            )


def plan_run(
    config: str | None,
    options: Mapping[str, Any],
    typed: Sequence[str] = (),
    is_pretraining: bool = False,
) -> RunPlan:
    """Joins the command's flags with the settings of any run in its model directory.

    Args:
        config: A shipped configuration or a gin file, or None if `--config` was not given.
        options: The values of the other flags by their names in gin, with DATASET and MODEL_DIR.
        typed: The values of `--gin`.
        is_pretraining: Whether the command is `pretrain`.

    Returns:
        What to give to gin.

    Raises:
        InputError: A flag is wrong, or does not fit the run that is resumed.
    """
    flags = _joined_flags(options, typed)
    files = [find_config(config or DEFAULT_CONFIG)]
    if is_pretraining:
        files.append(_SHIPPED_DIR / "pretrain.gin")
    typed_names = list(_by_name(typed))
    folder = str(_literal(flags["MODEL_DIR"]))
    steps_taken = max(model_dir.whole_checkpoints(folder), default=None)
    if steps_taken is None:
        if config == "finetune" and "CHECKPOINT_PATH" not in flags:
            raise InputError("--config finetune needs --checkpoint")
        return RunPlan(files, flags, None, typed_names)

    last_step = _literal(flags.get("TRAIN_STEPS", ""))
    if isinstance(last_step, int) and last_step < steps_taken:
        raise InputError(f"{folder} is at step {steps_taken} already; ask for more steps")
    if "CHECKPOINT_PATH" in flags:
        _logger.warning(model_dir.unused_start_warning(_literal(flags["CHECKPOINT_PATH"]), folder))
    flags["CHECKPOINT_PATH"] = "None"
    saved = saved_config.read(folder)
    if saved is None:
        _logger.warning("%s does not hold its run's settings; using %s.", folder, files[0])
        return RunPlan(files, flags, None, typed_names)
    if saved.is_pretraining != is_pretraining:
        raise InputError(
            f"{folder} holds a run of `{'pretrain' if saved.is_pretraining else 'train'}`. To "
            "start from its weights, give it as --checkpoint, with a new --model-dir"
        )
    return RunPlan(files if config else [], flags, saved, typed_names)


def find_config(config: str) -> pathlib.Path:
    """Returns the gin file that `--config` names, or raises InputError."""
    file = _SHIPPED_DIR / f"{config}.gin" if config in SHIPPED_CONFIGS else pathlib.Path(config)
    if not file.is_file():
        raise InputError(f"--config {file}: expected {', '.join(SHIPPED_CONFIGS)} or a gin file")
    return file


def one_line(error: Exception) -> str:
    """Returns the message of one of gin's errors, without its line breaks."""
    return " ".join(str(error).split())


def _joined_flags(options: Mapping[str, Any], typed: Sequence[str]) -> dict[str, str]:
    """Puts `--gin` on top of the other flags, with quotes around a bare word or path."""
    flags = {name: repr(value) for name, value in options.items()}
    for name, value in _by_name(typed).items():
        is_bare = _START_OF_WORD_OR_PATH.match(value) and value not in ("True", "False", "None")
        flags[name] = repr(value) if is_bare else value
        if name in options and options[name] != _literal(flags[name]):
            _logger.warning("--gin %s=%s overrides the command's %r", name, value, options[name])

    # So that the run can be resumed from another directory. A grouping is a name or a file.
    for name in ("DATA_DIR", "MERGES", "PROGRAM_GROUPING"):
        path = _literal(flags.get(name, ""))
        if not path or not isinstance(path, str):
            continue
        if name != "PROGRAM_GROUPING" or epath.Path(path).is_file():
            flags[name] = repr(str(model_dir.absolute(path)))
    return flags


def _record_flags(flags: Flags) -> None:
    lasting = {name: value for name, value in flags.items() if name not in NOT_SETTINGS}
    gin.bind_parameter(f"%{FLAGS_MACRO}", _bindings(lasting))


def _bindings(flags: Flags) -> list[str]:
    return [f"{name}={value}" for name, value in flags.items()]


def _by_name(bindings: Iterable[str]) -> dict[str, str]:
    parts = (binding.partition("=") for binding in bindings)
    return {name.strip(): value.strip() for name, _, value in parts}


def _literal(value: str) -> Any:
    """Returns a value that is written in gin's syntax, or None if it is no Python literal."""
    try:
        return ast.literal_eval(value)
    except (SyntaxError, ValueError):
        return None
