"""Settles what `mt3-events train` gives to gin, for a new run and for one that is resumed."""

import ast
import dataclasses
import logging
import pathlib
from collections.abc import Sequence
from typing import Any

import gin

from mt3_events.base import terminal
from mt3_events.base.errors import InputError
from mt3_events.training import gin_inputs, gin_text, model_dir, run_history

_logger = logging.getLogger(__name__)
# While one of these is set, DATASET is only a name for it.
_DATA_MACROS = ("DATASETS", "RECIPE")


@dataclasses.dataclass(frozen=True)
class RunPlan:
    """The sources of a run's settings. Each overrides those before it.

    Attributes:
        config_file: A gin file. None for a run that is resumed without `--config`.
        kept: What a resumed run keeps of its earlier settings, as gin's text.
        bindings: Those of this command's flags.
        is_pretraining: Whether `pretrain.gin` is read after `config_file`.
    """

    config_file: pathlib.Path | None
    kept: str
    bindings: Sequence[str]
    is_pretraining: bool = False

    def parse(self) -> None:
        """Reads all three into gin's configuration, and says where the run overrides the file."""
        if self.config_file is not None:
            gin.parse_config_file(str(self.config_file.resolve()))
            if self.is_pretraining:
                gin.parse_config_file(str(gin_text.SHIPPED_DIR / "pretrain.gin"))
        of_file = gin.config_str()
        gin.parse_config(self.kept)
        if self.config_file is not None and self.kept:
            self._warn_of_kept(gin_text.read_bindings(of_file))
        gin.parse_config(list(self.bindings))

    def _warn_of_kept(self, of_file: gin_text.Bindings) -> None:
        """Lists the file's values that give way to the run's own, and that no flag sets."""
        of_run = gin_text.read_bindings(gin.config_str())
        flagged = {gin_text.short_name(name) for name in _by_name(self.bindings)}
        lines = [
            f"{gin_text.short_name(name)} = {of_run[name]!r}, not {value!r}"
            for name, value in of_file.items()
            if of_run.get(name, value) != value
            and value != gin_text.REQUIRED
            and gin_text.short_name(name) not in flagged
        ]
        title = f"Settings that the run keeps against {self.config_file}; --gin changes them"
        terminal.warn({title: lines}, in_report=False)


def plan_run(
    config: str | None, options: Sequence[str], typed: Sequence[str], is_pretraining: bool = False
) -> RunPlan:
    """Joins the command's flags with the settings of any run in its model directory.

    Args:
        config: The value of `--config`, or None if it was not given.
        options: The bindings of the other flags, with DATASET and MODEL_DIR among them.
        typed: The values of `--gin`.
        is_pretraining: Whether the command is `pretrain`.

    Returns:
        What to give to gin.

    Raises:
        InputError: A flag is wrong, or the run's settings cannot be read.
    """
    flags = _by_name(options)
    for name, binding in _by_name([gin_inputs.quoted(text) for text in typed]).items():
        if name in flags and _value(flags[name]) != _value(binding):
            _logger.warning("--gin %s overrides the command's own %s", binding, flags[name])
        flags[name] = binding
    flags = {name: _with_absolute_path(name, binding) for name, binding in flags.items()}

    folder = str(_value(flags["MODEL_DIR"]))
    steps_taken = max(model_dir.whole_checkpoints(folder), default=None)
    is_resumed = steps_taken is not None
    record = run_history.latest(folder) if is_resumed else None
    needs_checkpoint = not is_resumed and "CHECKPOINT_PATH" not in flags
    config_file = gin_inputs.find_config(config or gin_inputs.DEFAULT_CONFIG, needs_checkpoint)
    for text in typed:
        gin_inputs.check_macro(text, config_file, record.text if record else "")

    if steps_taken is not None:
        _check_steps(flags, folder, steps_taken)
        if "CHECKPOINT_PATH" in flags:
            model_dir.warn_of_unused_start(_value(flags["CHECKPOINT_PATH"]), folder)
        flags["CHECKPOINT_PATH"] = "CHECKPOINT_PATH=None"
        if record is None:
            _logger.warning("%s does not hold its run's settings; using %s.", folder, config_file)
    if record is None:
        return RunPlan(config_file, "", [*flags.values(), _flags_note(flags)], is_pretraining)
    _check_same_kind(record, folder, is_pretraining)
    plan = _plan_resuming(record, config_file if config else None, flags)
    return dataclasses.replace(plan, is_pretraining=is_pretraining)


def _check_same_kind(record: run_history.Record, folder: str, is_pretraining: bool) -> None:
    """Raises InputError if `train` is to resume a run of `pretrain`, or the reverse."""
    if record.is_pretraining != is_pretraining:
        raise InputError(
            f"{folder} holds a run of `{'pretrain' if record.is_pretraining else 'train'}`. To "
            "start from its weights, give it as --checkpoint, with a new --model-dir"
        )


def _plan_resuming(
    record: run_history.Record, config_file: pathlib.Path | None, flags: dict[str, str]
) -> RunPlan:
    """Puts the flags on top of a run's settings.

    A gin file that is given again may have been edited, so only the earlier flags override it. If
    the record does not say which those were, all of the record does.
    """
    is_same_data = _value(flags["DATASET"]) == record.bindings.get("DATASET")
    outdated = () if is_same_data else _DATA_MACROS
    resets = [f"{name}=None" for name in outdated if record.bindings.get(name) is not None]
    if gin_text.FLAGS_MACRO not in record.bindings:
        return RunPlan(config_file, record.text, [*resets, *flags.values()])

    earlier_flags = {
        name: binding
        for name, binding in _by_name(record.bindings[gin_text.FLAGS_MACRO]).items()
        if name not in outdated and name not in flags
    }
    bindings = [*flags.values(), _flags_note(earlier_flags | flags)]
    if config_file is None:
        return RunPlan(None, record.text, [*resets, *bindings])
    return RunPlan(config_file, "\n".join(earlier_flags.values()), bindings)


def _check_steps(flags: dict[str, str], folder: str, steps_taken: int) -> None:
    """Raises InputError if the run is past the step that it is to stop at."""
    last_step = _value(flags.get("TRAIN_STEPS", ""))
    if isinstance(last_step, int) and last_step < steps_taken:
        raise InputError(f"{folder} is at step {steps_taken} already; ask for more steps")


def _flags_note(flags: dict[str, str]) -> str:
    """Returns the binding that records which settings came from flags."""
    lasting = [binding for name, binding in flags.items() if name not in run_history.NOT_SETTINGS]
    return f"{gin_text.FLAGS_MACRO}={lasting!r}"


def _by_name(bindings: Sequence[str]) -> dict[str, str]:
    return {binding.partition("=")[0].strip(): binding for binding in bindings}


def _value(binding: str) -> Any:
    """Returns the value of a binding, or None if it is not a Python literal."""
    try:
        return ast.literal_eval(binding.partition("=")[2].strip())
    except (SyntaxError, ValueError):
        return None


def _with_absolute_path(name: str, binding: str) -> str:
    """Rewrites a relative path, so that the run can be resumed from another directory."""
    value = _value(binding)
    settled = run_history.with_absolute_path(name, value)
    return binding if settled == value else f"{name}={settled!r}"
