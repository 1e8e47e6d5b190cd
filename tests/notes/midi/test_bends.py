import pytest

from mt3_events.base import remarks
from tests.support.midi_bytes import control, file, off, on, pedal, sysex, track


def bend(value, channel=0):
    high, low = divmod(value + 8192, 128)
    return bytes([0xE0 | channel, low, high])


def bend_range(tick, semitones, cents=0):
    settings = [(101, 0), (100, 0), (6, semitones), (38, cents)]
    return [(tick, control(*setting)) for setting in settings]


@pytest.mark.parametrize(
    ("events", "count"),
    [
        pytest.param([(0, bend(2048))], 0, id="exactly half a semitone"),
        pytest.param([(0, bend(-2049))], 2, id="just past it"),
        pytest.param([(1200, bend(8000)), (1300, bend(0))], 1, id="within a note"),
        pytest.param([(1500, bend(8000)), (2000, bend(0))], 0, id="between notes"),
        pytest.param([(1200, bend(8000)), (1200, bend(0))], 0, id="for no time"),
        pytest.param([(0, pedal(127)), (1600, bend(8000)), (1700, bend(0))], 1, id="held"),
        pytest.param([(0, bend(8000, channel=9)), (0, bend(8000, channel=1))], 0, id="drums"),
        pytest.param([*bend_range(0, 12), (0, bend(400))], 2, id="wide range"),
        pytest.param([*bend_range(0, 0, 40), (0, bend(8191))], 0, id="narrow range"),
        pytest.param([*bend_range(0, 0, 60), (0, bend(8191))], 2, id="range in cents"),
        pytest.param([(0, bend(400)), *bend_range(2200, 12)], 1, id="range after the bend"),
        pytest.param([(0, sysex("411042124021104c43")), (0, bend(400))], 2, id="GS range"),
        pytest.param([(0, sysex("43104c0800234c")), (0, bend(400))], 2, id="XG range"),
        pytest.param([(0, bend(8000)), (1700, control(121))], 1, id="controllers reset"),
        pytest.param([*bend_range(0, 12), (0, control(121)), (0, bend(400))], 2, id="range kept"),
        pytest.param([*bend_range(0, 12), (0, sysex("7e7f0901")), (0, bend(400))], 0, id="GM on"),
    ],
)
def test_bent_notes_are_counted(read, events, count):
    played = [(0, on(36, channel=9)), (1000, on(60)), (1500, off(60)), (2000, on(62))]
    with remarks.collecting() as said:
        notes = read(file(track(*events), track(*played, (2500, off(62)))))
    assert notes.pitch.tolist() == [36, 60, 62]
    assert (said.counts["bent_notes"], said.warnings) == (count, [])
