import mido
import numpy as np
import pytest

import mt3_events as me
from mt3_events.base import remarks
from mt3_events.notes.columns import with_track_per_program
from tests.support.tokens import notes


def test_round_trip(tmp_path):
    piece = notes(
        (0, 3, 60, 1),
        (1, 2, 60, 127),
        (3, 4, 60),
        (4, 4.0005, 60),
        (0.01, 0.0105, 36, 90, 0, True),
        *((0.25, 0.5, 70, 80, program) for program in range(40)),
    )
    me.write_midi(piece, tmp_path / "é.mid")
    read_back = me.read_midi(tmp_path / "é.mid").replace(track=0)
    np.testing.assert_allclose(read_back.to_array(), piece.sorted().to_array(), atol=1e-9)
    assert round(mido.MidiFile(tmp_path / "é.mid").length, 2) == 4


def test_no_notes(tmp_path):
    me.write_midi(notes(), tmp_path / "a.mid")
    assert len(me.read_midi(tmp_path / "a.mid")) == 0


def write(piece, path):
    """Writes the notes, and returns the warnings."""
    with remarks.collecting() as said:
        me.write_midi(piece, path)
    return [text for _, text in said.warnings]


def played(path):
    """Returns (start, end, pitch, program, is_drum) of each note that a one-port player sounds."""
    programs = [0] * 16
    sounding = {}
    heard = []
    now = 0
    for message in mido.MidiFile(path):
        now = round(now + message.time, 4)
        if message.type == "program_change":
            programs[message.channel] = message.program
        elif message.type == "note_on":
            note = [now, None, message.note, programs[message.channel], message.channel == 9]
            sounding[message.channel, message.note] = note
            heard.append(note)
        elif message.type == "note_off" and (message.channel, message.note) in sounding:
            sounding.pop((message.channel, message.note))[1] = now
    return sorted(map(tuple, heard), key=str)


def rows(piece):
    columns = (piece.start, piece.end, piece.pitch, piece.program, piece.is_drum)
    return sorted(zip(*(column.tolist() for column in columns), strict=True), key=str)


def band(num_programs, at_once):
    """Each second, `at_once` random programs play one pitch, and one of two kits plays a hit."""
    rng = np.random.default_rng(0)
    program = np.ravel([rng.permutation(num_programs)[:at_once] for _ in range(60)])
    start = np.repeat(np.arange(60.0), at_once)
    pitched = me.Notes(start, start + 1, 60, program=program)
    hits = np.arange(60)
    drums = me.Notes(hits, hits + 0.5, 36, program=hits % 2 * 8, is_drum=True)
    piece = me.Notes.from_array(np.concatenate([pitched.to_array(), drums.to_array()]))
    return with_track_per_program(piece).sorted()


@pytest.mark.parametrize(("num_programs", "at_once"), [(15, 15), (16, 7), (128, 7)])
def test_each_note_sounds_with_its_program(tmp_path, num_programs, at_once):
    piece = band(num_programs, at_once)
    assert write(piece, tmp_path / "a.mid") == []
    assert played(tmp_path / "a.mid") == rows(piece)
    assert me.read_midi(tmp_path / "a.mid") == piece


def test_fifteen_channels_are_handed_over_on_one_tick(tmp_path):
    program = np.arange(45)
    start = np.array([1, 0, 2])[program // 15]
    piece = me.Notes(start, start + 1, 40 + program, program=program)
    assert write(piece, tmp_path / "a.mid") == []
    assert played(tmp_path / "a.mid") == rows(piece)


def test_tracks_of_one_program_share_a_channel(tmp_path):
    track = np.arange(30)
    piece = me.Notes(np.zeros(30), 1, 40 + track, program=track // 2, track=track)
    assert write(piece, tmp_path / "a.mid") == []
    assert played(tmp_path / "a.mid") == rows(piece)


def test_too_many_programs_at_once_still_start_rightly_and_warn(tmp_path):
    piece = band(40, 16)
    (warning,) = write(piece, tmp_path / "a.mid")
    assert "15 pitched channels" in warning
    onsets = {(start, program) for start, _, _, program, _ in played(tmp_path / "a.mid")}
    assert onsets == set(zip(piece.start, piece.program, strict=True))
    assert me.read_midi(tmp_path / "a.mid") == piece


def test_a_file_is_replaced_and_not_written_into(tmp_path):
    path = tmp_path / "a.mid"
    path.write_bytes(b"old")
    with open(path, "rb") as earlier:
        me.write_midi(notes((0, 1, 60)), path)
        assert earlier.read() == b"old"
    assert len(me.read_midi(path)) == 1


def test_a_failure_names_the_file_and_leaves_no_draft(tmp_path):
    (tmp_path / "a.mid").mkdir()
    with pytest.raises(OSError, match=r"a\.mid"):
        me.write_midi(notes((0, 1, 60)), tmp_path / "a.mid")
    assert [path.name for path in tmp_path.iterdir()] == ["a.mid"]
