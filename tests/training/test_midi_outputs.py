import pytest

import mt3_events as me
from mt3_events.training.midi_outputs import write_transcription

NOTES = me.Notes(start=[0.0, 0.5], end=[0.5, 2.0], pitch=[60, 64], program=40)
SILENCE = me.Notes(start=[], end=[], pitch=[])


def test_a_transcription_is_replaced_and_reads_as_its_notes(tmp_path):
    file = tmp_path / "new/a.mid"
    for notes in (NOTES, SILENCE, NOTES):
        write_transcription(notes, file)
        assert me.read_midi(file) == notes


def test_labels_and_edited_transcriptions_are_kept(tmp_path):
    labels = tmp_path / "labels.mid"
    me.write_midi(NOTES, labels)
    edited = tmp_path / "edited.mid"
    write_transcription(NOTES, edited)
    edited.write_bytes(edited.read_bytes().replace(b"\xc0\x28", b"\xc0\x29"))  # Another program.
    for file in (labels, edited):
        before = file.read_bytes()
        with pytest.raises(me.InputError, match="never replaced"):
            write_transcription(SILENCE, file)
        assert file.read_bytes() == before
