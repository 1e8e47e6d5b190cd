"""The consecutive segments of one named piece, as they are stored."""

import difflib
from collections.abc import Sequence

from mt3_events.base.errors import InputError
from mt3_events.sampling.data_dirs import find_dataset
from mt3_events.sampling.stream.opening import Task
from mt3_events.sampling.stream.starts import Starts
from mt3_events.sampling.stream.streams import Item, Shape, Stream, TooLongCount
from mt3_events.stored import piece_index
from mt3_events.stored.split_reader import SplitReader


class PieceStream(Stream):
    """The segments of a piece from any split of a task's datasets. Masked spans are left out.

    Raises:
        InputError: No piece has this name. The message lists the nearest names.
    """

    def __init__(self, task: Task, piece: str, shape: Shape) -> None:
        super().__init__(task.options, shape, TooLongCount(task.name))
        reader, number = _find_piece(task, piece)
        starts = Starts(reader, reader.record_pieces == number, shape.frames, task.options)
        self._places = starts.consecutive()
        self.epoch_size = len(self._places)

    def items(self, indices: Sequence[int]) -> list[Item]:
        """Makes some of the segments."""
        return self._with_targets([self._read(self._places[index]) for index in indices])


def _find_piece(task: Task, wanted: str) -> tuple[SplitReader, int]:
    """Finds a piece by its id, which in a mixture may follow its dataset's name and a slash."""
    known = []
    for name in task.datasets.names:
        dataset = find_dataset(name, task.datasets.data_dir)
        for entry in piece_index.read_index(dataset):
            if wanted in (entry["id"], f"{name}/{entry['id']}"):
                reader = SplitReader(dataset, entry["split"])
                return reader, reader.piece_ids.index(entry["id"])
            known.append(entry["id"])
    nearest = ", ".join(difflib.get_close_matches(wanted, known, cutoff=0))
    raise InputError(f"No piece is named {wanted!r}. The nearest names are {nearest}")
