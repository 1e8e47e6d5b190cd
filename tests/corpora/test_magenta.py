import io

import numpy as np
import soundfile
import tensorflow as tf

import mt3_events as me
from mt3_events.corpora import synthetic
from mt3_events.stored.piece_index import stored_pieces
from tests.support.building import build
from tests.support.tokens import notes


def example(name, piece, as_samples):
    samples, data = synthetic.synthesise(piece, 22050), io.BytesIO()
    result = tf.train.Example()
    fields = result.features.feature
    fields["id"].bytes_list.value.append(name.encode())
    fields["sequence"].bytes_list.value.append(me.to_note_sequence(piece).SerializeToString())
    if as_samples:
        fields["audio"].float_list.value.extend(samples)
        fields["sample_rate"].float_list.value.append(22050)
    else:
        soundfile.write(data, samples, 22050, format="WAV")
        fields["audio"].bytes_list.value.append(data.getvalue())
    return result.SerializeToString()


def test_examples_with_audio_and_a_cut_file(tmp_path):
    pieces = {name: synthetic.compose(seed, 1) for seed, name in enumerate("abc")}
    (root := tmp_path / "in").mkdir()
    for file, names in ("x_train.tfrecord-00000-of-00001", "ac"), ("x_test.tfrecord", "b"):
        with tf.io.TFRecordWriter(str(root / file)) as writer:
            for name in names:
                writer.write(example(name, pieces[name], as_samples=name == "b"))
    (cut,) = root.glob("x_train*")
    cut.write_bytes(cut.read_bytes()[:-9])
    dataset = build(root, tmp_path)
    found = {piece.id: piece for piece in stored_pieces(dataset)}
    assert {name: piece.split for name, piece in found.items()} == {"a": "train", "b": "test"}
    for name, piece in found.items():
        assert piece.read_notes(True) == pieces[name]
        assert abs(piece.frames / 125 - pieces[name].duration - 0.5) < 0.01
    assert "cut short" in dataset.report().skipped[0].reason


def test_a_sequence_round_trips_and_has_its_pedal():
    piece = notes((0, 0.5, 60), (1, 1.5, 60))
    sequence = me.to_note_sequence(piece)
    for time, value in (0, 127), (3, 0):
        sequence.control_changes.add(time=time, control_number=64, control_value=value)
    assert me.from_note_sequence(sequence, sustain=False) == piece
    np.testing.assert_array_equal(me.from_note_sequence(sequence).end, [1, 3])


def test_magentas_own_file(shared, tmp_path):
    kept = build(shared / "data/notesequences", tmp_path, dedup="off").report().kept
    assert (len(kept), sum(piece["notes"] for piece in kept)) == (46, 12_952 - 25)  # Doubles.
