import pytest

from tests.support.midi_bytes import control, file, off, on, pedal, sysex, track
from tests.support.tokens import spans

FIRST = [(0, on(60)), (1000, off(60))]
SECOND = [(2000, on(62)), (2500, off(62))]
OTHER_PORT = (0, b"\xff\x21\x01\x01")


@pytest.mark.parametrize("lift", [control(121), sysex("7e7f0901"), sysex("43104c00007e00")])
def test_a_reset_lifts_the_pedal(read, lift):
    data = file(track((0, pedal(127)), *FIRST, (1000, lift), *SECOND))
    assert spans(read(data)) == [(0, 1, 60), (2, 2.5, 62)]


@pytest.mark.parametrize(
    ("controller", "end", "pedalled_end"),
    [(120, 0.5, 0.5), (121, 1, 1), (122, 1, 3), *((number, 0.5, 3) for number in range(123, 128))],
)
def test_channel_mode_messages_from_any_track(read, controller, end, pedalled_end):
    played = track((0, pedal(127)), (0, control(controller)), (0, pedal(127)), *FIRST)
    data = file(played, track((500, control(controller)), (3000, pedal(0))))
    assert spans(read(data, sustain=False)) == [(0, end, 60)]
    assert spans(read(data)) == [(0, pedalled_end, 60)]


def test_all_sound_off_ends_held_notes_and_leaves_the_pedal_down(read):
    data = file(track((0, pedal(127)), *FIRST, (1500, control(120)), *SECOND, (3000, pedal(0))))
    assert spans(read(data)) == [(0, 1.5, 60), (2, 3, 62)]


def test_other_channels_and_ports_are_not_heard(read):
    near = track((200, control(120, channel=1)), (1200, control(121, channel=1)))
    far = track(OTHER_PORT, (200, control(120)), (1200, sysex("7e7f0901")))
    data = file(track((0, pedal(127)), *FIRST, (3000, pedal(0))), near, far)
    assert spans(read(data)) == [(0, 3, 60)]


def test_mono_mode_plays_one_note_at_a_time(read):
    mono = [(0, control(126, 1)), (0, on(60)), (500, on(62)), (600, off(60)), (900, off(62))]
    poly = [(1000, control(127)), (1000, on(60)), (1500, on(62)), (1600, off(60)), (1900, off(62))]
    expected = [(0, 0.5, 60), (0.5, 0.9, 62), (1, 1.6, 60), (1.5, 1.9, 62)]
    assert spans(read(file(track(*mono, *poly)))) == expected


@pytest.mark.parametrize("setup", [pedal(0), control(121)])
@pytest.mark.parametrize("order", [1, -1])
def test_a_channels_pedal_holds_all_its_tracks(read, setup, order):
    tracks = [track((0, pedal(127)), *FIRST, (3000, pedal(0))), track((0, setup), *SECOND)]
    assert spans(read(file(*tracks[::order]))) == [(0, 3, 60), (2, 3, 62)]


def test_one_track_lifts_the_pedal_that_another_pressed(read):
    data = file(track((0, pedal(127)), *FIRST), track((1500, pedal(0)), *SECOND))
    assert spans(read(data)) == [(0, 1.5, 60), (2, 2.5, 62)]
