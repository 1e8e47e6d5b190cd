"""A *request* opens the targets with the instruments that they hold. The loss leaves it out."""

import numpy as np

from mt3_events.event_codec import Codec
from mt3_events.notes.instrument_names import DRUMS
from mt3_events.notes.instruments import Instruments
from mt3_events.tokens.note_codec import FIRST_EVENT, first_id


def closing_id(codec: Codec) -> int:
    """Returns the model's id that ends a request: the first extra id, which spans use last."""
    return FIRST_EVENT + codec.num_classes


def request_ids(instruments: Instruments | None, codec: Codec, programs: np.ndarray) -> np.ndarray:
    """Returns a model's ids that ask for instruments, given what is written for each program."""
    if instruments is None:
        return np.zeros(0, np.int32)
    written = np.unique(programs[sorted(instruments - {DRUMS})]) + first_id(codec, "program")
    events = [*written, *[first_id(codec, "drum")] * (DRUMS in instruments)]
    return np.array([*np.add(events, FIRST_EVENT), closing_id(codec)], np.int32)


def request_length(ids: np.ndarray, codec: Codec) -> int:
    """Returns how many of a model's ids are a request."""
    first_program = FIRST_EVENT + first_id(codec, "program")
    names_instrument = (ids >= first_program) & (ids <= FIRST_EVENT + first_id(codec, "drum"))
    length = int(np.argmin(np.append(names_instrument, False)))
    return length + 1 if ids[length : length + 1].tolist() == [closing_id(codec)] else 0


def alike(instruments: Instruments, programs: np.ndarray) -> Instruments:
    """Returns the instruments with all those that are written like one of them."""
    is_alike = np.isin(programs, programs[sorted(instruments - {DRUMS})])
    return instruments | frozenset(np.flatnonzero(is_alike).tolist())
