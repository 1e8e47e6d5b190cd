"""The segments of one named piece, as they are stored."""

import difflib

from mt3_events.base.errors import InputError
from mt3_events.sampling.data_dirs import find_dataset
from mt3_events.sampling.stream.segment_stream import SegmentStream
from mt3_events.sampling.stream.stream import Lengths
from mt3_events.sampling.stream.task_options import TaskOptions
from mt3_events.sampling.stream.too_long import TooLongCount
from mt3_events.stored import piece_index


def segments_of_piece(task: TaskOptions, wanted: str, lengths: Lengths) -> SegmentStream:
    """Finds a piece in any split, by an id that may follow its dataset's name and a slash.

    Raises:
        InputError: No piece has this name. The message lists the nearest names.
    """
    known = []
    for options in task.each_dataset():
        for entry in piece_index.read_index(find_dataset(options.prefix, options.data_dir)):
            piece = entry["id"]
            if wanted in (piece, f"{options.prefix}/{piece}"):
                return SegmentStream(options, entry["split"], lengths, TooLongCount(piece), piece)
            known.append(piece)
    nearest = ", ".join(difflib.get_close_matches(wanted, known, cutoff=0))
    raise InputError(f"No piece is named {wanted!r}. The nearest names are {nearest}")
