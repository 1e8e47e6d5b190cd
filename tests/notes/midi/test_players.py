"""Files are read as a player plays them, and written so that other readers get their notes."""

import mido
import pytest

import mt3_events as me
from mt3_events.base import remarks

M = mido.Message


def save(path, *tracks):
    mido.MidiFile(ticks_per_beat=500, tracks=list(map(mido.MidiTrack, tracks))).save(path)
    return path


def note(pitch):
    return [M("note_on", note=pitch), M("note_off", note=pitch, time=500)]


@pytest.mark.parametrize("controller", [7, 11])
def test_notes_that_cannot_sound_are_left_out_and_counted(tmp_path, controller):
    def level(value, time=0):
        return M("control_change", control=controller, value=value, time=time)

    swell = [M("note_on", note=62), level(90, 100), M("note_off", note=62, time=400)]
    path = save(tmp_path / "a.mid", [*note(60), level(0), *note(61), *swell, *note(63)])
    with remarks.collecting() as said:
        assert me.read_midi(path).pitch.tolist() == [60, 62, 63]
    assert said.counts["silent_notes"] == 1


def test_a_pedal_on_another_device_holds_nothing(tmp_path):
    pedal = [
        M("control_change", control=64, value=value, time=4000 * (not value)) for value in (127, 0)
    ]
    one, other = (mido.MetaMessage("device_name", name=name) for name in "AB")
    path = save(tmp_path / "a.mid", [one, *pedal], [other, *note(60)])
    assert me.read_midi(path).end.tolist() == [0.5]


def test_tracks_that_state_too_large_a_size(tmp_path):
    whole = save(tmp_path / "a.mid", note(60), note(64))
    head, *tracks = whole.read_bytes().split(b"MTrk")
    longer = [(len(track) - 1).to_bytes(4, "big") + track[4:] for track in tracks]
    (tmp_path / "b.mid").write_bytes(b"MTrk".join([head, *longer]))
    assert me.read_midi(tmp_path / "b.mid") == me.read_midi(whole)


def test_pretty_midi_reads_overlaps_hits_of_no_length_and_long_pieces(tmp_path):
    pretty_midi = pytest.importorskip("pretty_midi")
    notes = me.Notes([0, 1, 5, 20_000], [2, 4, 5, 20_001], [60, 60, 38, 61], is_drum=[0, 0, 1, 0])
    me.write_midi(notes, tmp_path / "a.mid")
    parts = pretty_midi.PrettyMIDI(str(tmp_path / "a.mid")).instruments
    times = sorted((round(n.start, 2), round(n.end, 2)) for part in parts for n in part.notes)
    assert times == list(zip(notes.start, notes.end, strict=True))
    channels = {m.channel for m in mido.MidiFile(tmp_path / "a.mid") if getattr(m, "note", 0) == 60}
    assert len(channels) == 2
