"""A run's `config.gin`, which holds the gin settings that the run has now.

When a resumed run changes them, the file that it replaces is kept in `earlier_configs/`.
"""

import ast
import dataclasses
import difflib
import logging
import re
from typing import Any

from etils import epath

from mt3_events.files import atomic
from mt3_events.training import model_dir

_logger = logging.getLogger(__name__)
FILE = "config.gin"
EARLIER_FOLDER = "earlier_configs"
# The macro in which `mt3-events train` lists the bindings that came from its flags.
FLAGS_MACRO = "SET_BY_FLAGS"
# These say how one start of the run was asked for, and nothing about how it goes on.
NOT_SETTINGS = ("MODEL_DIR", "CHECKPOINT_PATH", FLAGS_MACRO)
# Some stored runs have `config.2.gin` and so on. The highest number then holds the settings.
_FILE_NAME = re.compile(r"config(?:\.(?P<number>\d+))?\.gin")
_WRAPPING = re.compile(r"( \\)?\n +")


@dataclasses.dataclass(frozen=True)
class SavedConfig:
    """The file that holds a run's settings, and its text, as `gin.config_str` wrote it."""

    file: epath.Path
    text: str

    @property
    def is_pretraining(self) -> bool:
        """Whether the run learns from events alone. Asking gin would import T5X."""
        return "runs.pretraining_task()" in self.text

    def macro(self, name: str) -> Any:
        """Returns the value of a macro, or None unless the file gives it as a plain value."""
        match = re.search(rf"^{name} = (.*)", _WRAPPING.sub(" ", self.text), re.MULTILINE)
        try:
            return ast.literal_eval(match[1]) if match else None
        except SyntaxError:
            return None


def read(folder: str) -> SavedConfig | None:
    """Returns the settings of the run in a model directory, or None if it does not hold them."""
    files = _config_files(folder)
    if not files:
        return None
    text = files[-1].read_text()
    # T5X's eval and infer write a `config.gin` too, wherever they are told to.
    is_of_training = ".total_steps = " in text
    return SavedConfig(files[-1], text) if is_of_training else None


def write(folder: str, text: str, step: int) -> None:
    """Saves a run's settings, and warns of each that changes. With no change it writes nothing.

    Args:
        folder: The model directory.
        text: gin's whole configuration.
        step: The step from which it holds.
    """
    saved = read(folder)
    if saved is not None:
        differences = difflib.ndiff(setting_lines(saved.text), setting_lines(text))
        changes = [line for line in differences if line.startswith(("-", "+"))]
        if not changes:
            return
        notice = [f"Settings that change at step {step}:", *changes]
        _logger.warning("\n  ".join(notice))
        text = "".join(f"# {line}\n" for line in notice) + text

    # In this order, a run that is killed at any point still has its old settings or its new ones.
    run_dir = model_dir.absolute(folder)
    replaced_files = _config_files(folder)
    num_kept = len(list(run_dir.glob(f"{EARLIER_FOLDER}/*.gin")))
    for number, file in enumerate(replaced_files, start=num_kept + 1):
        atomic.write_text(run_dir / EARLIER_FOLDER / f"{number}.gin", file.read_text())
    atomic.write_text(run_dir / FILE, text)
    for file in replaced_files:
        if file.name != FILE:
            file.unlink()


def setting_lines(text: str) -> list[str]:
    """Returns a line for each setting. gin writes them sorted and in one spelling."""
    lines = _WRAPPING.sub(" ", text).splitlines()
    left_out = ("#", *(f"{name} = " for name in NOT_SETTINGS))
    return [line for line in lines if " = " in line and not line.startswith(left_out)]


def _config_files(folder: str) -> list[epath.Path]:
    """Lists a run's gin files, the one that holds last."""
    files_by_number = {}
    for file in model_dir.absolute(folder).glob("config*.gin"):
        match = _FILE_NAME.fullmatch(file.name)
        if match:
            files_by_number[int(match["number"] or 1)] = file
    return [files_by_number[number] for number in sorted(files_by_number)]
