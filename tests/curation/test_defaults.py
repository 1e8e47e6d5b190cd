"""With no options, a build stores no leak and no label that is known to be wrong."""

import pathlib
import shutil

import numpy as np
import pytest
import soundfile
import tensorflow_datasets as tfds

import mt3_events as me
from mt3_events.cli.main import main
from mt3_events.corpora import synthetic
from mt3_events.datasets import Mt3Corpus
from mt3_events.stored.built import BuiltDataset
from mt3_events.stored.piece_index import stored_pieces
from tests.support import building
from tests.support.disguises import tune

FLUID_R3 = pathlib.Path("/usr/share/sounds/sf2/FluidR3_GM.sf2")
TIM = FLUID_R3.with_name("TimGM6mb.sf2")


def build(root, *flags):
    assert main(["build", str(root / "in"), "--name", "a", "--data-dir", str(root), *flags]) == 0
    return BuiltDataset.find("a", root)


def test_wrong_labels_are_corrected_masked_or_dropped(tmp_path):
    names = ["train/clean", "train/late", "train/other", "train/gap", "test/late"]
    music = {name: synthetic.compose(seed, bars=14) for seed, name in enumerate(names)}
    for name, notes in music.items():
        synthetic.write_piece(tmp_path / "in" / name, notes, 16000)
        if "late" in name:
            late = notes.replace(start=notes.start + 0.3, end=notes.end + 0.3)
            me.write_midi(late, tmp_path / f"in/{name}.mid")
    me.write_midi(synthetic.compose(99, bars=14), tmp_path / "in/train/other.mid")
    samples = me.read_audio(tmp_path / "in/train/gap.wav")
    samples[160_000:240_000] = 0
    soundfile.write(tmp_path / "in/train/gap.wav", samples, 16000)

    dataset = build(tmp_path)
    stored = {piece.id: piece for piece in stored_pieces(dataset)}
    assert stored.keys() == set(names) - {"train/other"}
    for name, error in {"train/clean": 0, "train/late": 0, "test/late": 0.3}.items():
        onsets = stored[name].read_notes(True).start
        assert np.median(onsets) - np.median(music[name].start) == pytest.approx(error, abs=0.02)
    ((first, stop),) = np.array(stored["train/gap"].masked) / 125
    assert 9 < first < 10.6
    assert 14.4 < stop < 16
    assert dataset.flagged_pieces() == {"test/late"}


@pytest.mark.skipif(not (FLUID_R3.exists() and shutil.which("fluidsynth")), reason="no FluidR3")
@pytest.mark.parametrize(("soundfonts", "num_silent"), [([FLUID_R3], 2), ([FLUID_R3, TIM], 0)])
def test_no_label_stands_over_a_missing_sample(tmp_path, soundfonts, num_silent):
    (tmp_path / "in/train").mkdir(parents=True)
    notes = me.Notes([0, 1, 2], [0.5, 1.5, 2.5], [60, 73, 75], program=67)
    me.write_midi(notes, tmp_path / "in/train/a.mid")
    (kept,) = build(tmp_path, *(f"--soundfont={file}" for file in soundfonts)).report().kept
    assert (kept["notes"], kept["notes_silent"]) == (3 - num_silent, num_silent)


def test_a_slice_of_train_divides_at_most_one_piece(tmp_path):
    for seed in range(6):
        building.with_noise(tmp_path / "in", f"train/{seed}", tune(seed, 38), 40)
    building.build(tmp_path / "in", tmp_path, num_shards=4)
    builder = Mt3Corpus(config="mine", data_dir=tmp_path)
    first, last = (
        {record["piece_id"] for record in tfds.as_numpy(builder.as_dataset(split))}
        for split in ("train[:60%]", "train[60%:]")
    )
    assert (len(first | last), len(first & last)) == (6, 1)


def test_changed_metadata_is_named_and_mended(tmp_path):
    building.piece(tmp_path / "in", "train/a", 0)
    file = build(tmp_path).folder / "metadata.json"
    whole = file.read_text()
    file.write_text(whole.replace('"pieces": 1', '"pieces": 3'))
    with pytest.raises(me.InputError, match=r"metadata\.json is damaged"):
        BuiltDataset.find("a", tmp_path)
    assert build(tmp_path).splits["train"]["pieces"] == 1
