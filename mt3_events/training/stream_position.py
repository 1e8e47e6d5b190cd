"""Which examples of the stream each of a run's steps is given, as `stream.json` records it.

A run has a *phase* from its first step, and one more from each step at which its task, seed,
data or batch size was changed. The file lists them under `legs`.
"""

import dataclasses
import json

from mt3_events.base.errors import InputError, check_version
from mt3_events.files import atomic
from mt3_events.training import model_dir

FORMAT_VERSION = 1
FILE = "stream.json"


@dataclasses.dataclass(frozen=True)
class Phase:
    """Steps that take consecutive batches of one stream, from `first_example` at `step` on."""

    step: int
    first_example: int
    task: str
    seed: int
    batch_size: int
    data: str = ""  # A digest of the datasets and the soundfonts, if it is known.
    soundfonts: dict[str, str] = dataclasses.field(default_factory=dict)  # SHA-256 by path.

    def example_at(self, step: int) -> int:
        """Returns the first example of the batch that follows a step."""
        return self.first_example + (step - self.step) * self.batch_size

    def carries_on(self, earlier: "Phase") -> bool:
        """Returns whether it has the task, seed, batch size and data of an earlier phase."""
        fields = ("task", "seed", "batch_size")
        is_same = all(getattr(self, name) == getattr(earlier, name) for name in fields)
        return is_same and earlier.data in ("", self.data)


def read(folder: str, up_to_step: int | None = None) -> list[Phase]:
    """Returns the phases that have begun by a step. A run without the file has none.

    Raises:
        InputError: The file is damaged, or is of a newer format.
    """
    file = model_dir.absolute(folder) / FILE
    if not file.exists():
        return []
    try:
        fields = json.loads(file.read_text())
        check_version(fields["format_version"], FORMAT_VERSION)
        phases = [Phase(**phase) for phase in fields["legs"]]
        return [phase for phase in phases if up_to_step is None or phase.step <= up_to_step]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{file} cannot be read: {error}") from None


def next_phase(phases: list[Phase], step: int, task: str, seed: int, batch_size: int) -> Phase:
    """Returns how a run goes on from a step: with the first example that it has not seen."""
    first_example = phases[-1].example_at(step) if phases else step * batch_size
    return Phase(step, first_example, task, seed, batch_size)


def write(folder: str, phases: list[Phase], phase: Phase) -> None:
    """Stores the phases so far, and the next one unless it only carries on the last."""
    if not phases or not phase.carries_on(phases[-1]):
        phases = [*(earlier for earlier in phases if earlier.step < phase.step), phase]
    fields = {"format_version": FORMAT_VERSION, "legs": list(map(dataclasses.asdict, phases))}
    atomic.write_text(model_dir.absolute(folder) / FILE, json.dumps(fields, indent=1))


def set_first_step(folder: str, step: int) -> None:
    """Corrects the step at which a new run starts. Restored weights may bring their own."""
    phases = read(folder)
    if phases and phases[0].step != step:
        write(folder, [], dataclasses.replace(phases[0], step=step))
