import pathlib

import numpy as np
import pytest
import soundfile

import mt3_events as me
from mt3_events import sampling
from mt3_events.augmentation import Augmentation
from mt3_events.cli.main import main

TASK = "crowded_notes_ties_vb1_train"


@pytest.fixture
def inspect(corpus, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(flags, status=0):
        command = f"inspect {TASK} --data-dir {corpus.data_dir} --examples 5 --out a.png {flags}"
        assert main(command.split()) == status
        return capsys.readouterr()

    return run


def test_a_named_example_is_that_of_the_stream(corpus, inspect):
    changes = {"max_examples_per_mix": 4, "augmentation": Augmentation(gain_db=6, pitch_shift=2)}
    examples = sampling.Examples(TASK, corpus.data_dir, seed=7, **changes)
    index = next(i for i in range(10**9, 10**9 + 50) if len(examples.example(i).parts) == 3)
    example = examples.example(index)
    printed = inspect(f"--seed 7 --example {index} --mix 4 --gain-db 6 --pitch-shift 2").out
    for part in example.parts:
        assert f"Source: {part.piece} of crowded, from frame {part.first_frame} (" in printed
        assert "\n".join(f"    {change}" for change in part.changes) in printed
    assert f"Then: {example.changes[-1]}" in printed
    np.testing.assert_array_equal(soundfile.read("a.wav", dtype="float32")[0], example.audio)
    decoded = examples.token_format.decode_ids([examples[index]["targets"]], first_frame=0)
    assert set(me.read_midi("a.mid").pitch) == set(decoded.pitch)


def test_a_named_piece_of_any_split_is_aligned_with_its_notes(corpus, inspect):
    inspect("--piece validation/e")
    printed = inspect("--piece validation/e --example 2 --overwrite").out
    assert "validation/e, 4.10 to 6.14 s" in printed
    samples, notes = corpus.pieces["validation/e"]
    np.testing.assert_array_equal(me.read_audio("a.wav"), samples[512 * 128 : 768 * 128])
    onsets = np.unique(notes.start[(notes.start > 4.11) & (notes.start < 6.13)]) - 4.096
    shown = me.read_midi("a.mid").start
    assert np.abs(shown[:, None] - onsets).min(axis=0).max() < 0.006
    assert (
        "nearest names are validation/" in inspect("--piece validation/x --overwrite", status=1).err
    )


@pytest.mark.parametrize("name", ["a.wav", "a.mid"])
def test_a_users_audio_or_midi_is_kept(inspect, name):
    pathlib.Path(name).write_text("mine")
    assert f"{name} exists" in inspect("--example 0", status=1).err
    assert pathlib.Path(name).read_text() == "mine"
