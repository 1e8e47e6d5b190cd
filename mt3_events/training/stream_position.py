"""Which examples of the stream each of a run's steps is given, as `stream.json` records it.

A run has a *leg* from its first step, and one more from each step at which its task, its seed or
its batch size was changed.
"""

import dataclasses
import json

from mt3_events.base import atomic
from mt3_events.base.errors import InputError, check_version
from mt3_events.training import model_dir

FORMAT_VERSION = 1
FILE = "stream.json"


@dataclasses.dataclass(frozen=True)
class Leg:
    """Steps that take consecutive batches of one stream, from `first_example` at `step` on."""

    step: int
    first_example: int
    task: str
    seed: int
    batch_size: int

    def example_at(self, step: int) -> int:
        """Returns the first example of the batch that follows a step."""
        return self.first_example + (step - self.step) * self.batch_size

    def carries_on(self, earlier: "Leg") -> bool:
        """Returns whether it has the task, the seed and the batch size of an earlier leg."""
        fields = ("task", "seed", "batch_size")
        return all(getattr(self, name) == getattr(earlier, name) for name in fields)


def read(folder: str, up_to_step: int | None = None) -> list[Leg]:
    """Returns the legs that have begun by a step. A run of the first release has none.

    Raises:
        InputError: The file is damaged, or is of a newer format.
    """
    file = model_dir.absolute(folder) / FILE
    if not file.exists():
        return []
    try:
        fields = json.loads(file.read_text())
        check_version(fields["format_version"], FORMAT_VERSION)
        legs = [Leg(**leg) for leg in fields["legs"]]
        return [leg for leg in legs if up_to_step is None or leg.step <= up_to_step]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{file} cannot be read: {error}") from None


def next_leg(legs: list[Leg], step: int, task: str, seed: int, batch_size: int) -> Leg:
    """Returns how a run goes on from a step: with the first example that it has not seen."""
    first_example = legs[-1].example_at(step) if legs else step * batch_size
    return Leg(step, first_example, task, seed, batch_size)


def write(folder: str, legs: list[Leg], leg: Leg) -> None:
    """Stores the legs so far, and the next one unless it only carries on the last."""
    if not legs or not leg.carries_on(legs[-1]):
        legs = [*(earlier for earlier in legs if earlier.step < leg.step), leg]
    fields = {"format_version": FORMAT_VERSION, "legs": list(map(dataclasses.asdict, legs))}
    atomic.write_text(model_dir.absolute(folder) / FILE, json.dumps(fields, indent=1))


def set_first_step(folder: str, step: int) -> None:
    """Corrects the step at which a new run starts. Restored weights may bring their own."""
    legs = read(folder)
    if legs and legs[0].step != step:
        write(folder, [], dataclasses.replace(legs[0], step=step))
