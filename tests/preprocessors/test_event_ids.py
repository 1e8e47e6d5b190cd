import numpy as np
import pytest
import tensorflow as tf

from mt3_events import preprocessors
from tests.support.graphs import run
from tests.support.tokens import CODEC, ids

TO_IDS = preprocessors.events_to_ids_fn(CODEC)
TO_EVENTS = preprocessors.ids_to_events_fn(CODEC)


def test_every_id_equals_the_codecs():
    everything = np.arange(CODEC.num_classes)
    events = run([TO_EVENTS], targets=everything)
    pairs = list(zip(events["event_types"].astype(str), events["event_values"], strict=True))
    assert pairs == [(e.type, e.value) for e in map(CODEC.decode_event_index, everything)]
    assert run([TO_EVENTS, TO_IDS], targets=everything)["targets"].tolist() == everything.tolist()


def test_types_by_position():
    example = run([TO_IDS], event_types=[0, 1], event_values=[3, 60])
    assert example["targets"].tolist() == ids("shift:3 pitch:60")


def test_invalid_ids():
    assert run([TO_EVENTS], targets=[-1, 1388])["event_types"].tolist() == [b"invalid"] * 2


@pytest.mark.parametrize(("event_type", "value"), [("pitch", 128), ("chord", 0), (9, 0), (-1, 0)])
def test_invalid_events(event_type, value):
    with pytest.raises(
        tf.errors.InvalidArgumentError, match=rf"pitch 0-127.*\[{event_type}\] \[{value}\]"
    ):
        run([TO_IDS], event_types=[event_type], event_values=[value])
