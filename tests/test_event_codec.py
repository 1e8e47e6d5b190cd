import pytest

import mt3_events as me
from mt3_events.event_codec import Codec, Event, EventRange
from tests.support.tokens import CODEC

PIANO = Codec(100, 100, [EventRange("pitch", 21, 108), EventRange("pedal", -1, 1)])


@pytest.mark.parametrize(
    ("event", "index"),
    [(Event("shift", 5), 5), (Event("pitch", 21), 101), (Event("pedal", -1), 189)],
)
def test_ids_run_in_blocks(event, index):
    assert PIANO.encode_event(event) == index
    assert PIANO.decode_event_index(index) == event


def test_sizes():
    assert (PIANO.num_classes, PIANO.max_shift_steps) == (192, 100)
    assert PIANO.event_type_range("pitch") == (101, 188)
    assert [PIANO.is_shift_event_index(i) for i in (-1, 0, 100, 101)] == [False, True, True, False]


def test_note_ids_are_mt3s():
    assert {r.type: CODEC.event_type_range(r.type) for r in CODEC.event_ranges} == {
        "shift": (0, 1000),
        "pitch": (1001, 1128),
        "velocity": (1129, 1130),
        "tie": (1131, 1131),
        "program": (1132, 1259),
        "drum": (1260, 1387),
    }


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: PIANO.encode_event(Event("pitch", 20)), "pitch.*21 to 108, not 20"),
        (lambda: PIANO.encode_event(Event("drum", 0)), "'drum'.*shift, pitch, pedal"),
        (lambda: PIANO.decode_event_index(192), "0 to 191, not 192"),
        (lambda: PIANO.decode_event_index(-1), "not -1"),
        (lambda: Codec(1, 1, [EventRange("shift", 0, 1)]), "twice"),
        (lambda: me.VocabularyConfig(num_velocity_bins=0), "num_velocity_bins"),
    ],
)
def test_errors_give_the_value_and_the_range(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_abbreviations():
    assert me.VocabularyConfig().abbrev_str == ""
    assert me.VocabularyConfig(50, 2, 1).abbrev_str == "ss50ms2vb1"
