"""Each stem plays sines, so the spectrum of a window says which notes sound in it."""

import numpy as np
import pytest
import seqio
import soundfile
import yaml

import mt3_events as me
from mt3_events import augmentation, sampling, tasks
from mt3_events.tokens.decoder import join_middle
from tests.support import building
from tests.support.tokens import CODEC

NAME = "_notes_ties_vb1_train"


def write_track(folder, pitches):
    """Each stem plays for 0.5 s in every 0.8, from its own offset. The last is a silent drum."""
    for name in "MIDI", "stems":
        (folder / name).mkdir(parents=True)
    stems = {}
    time = np.arange(20 * 16000) / 16000
    for number, pitch in enumerate([*pitches, 38]):
        start = np.arange(23) * 0.8 + number * 0.15
        me.write_midi(me.Notes(start, start + 0.5, pitch), folder / f"MIDI/S0{number}.mid")
        gate = ((time - start[0]) % 0.8 < 0.5) & (time >= start[0]) & (time < start[-1] + 0.5)
        sine = np.sin(2 * np.pi * 440 * 2 ** ((pitch - 69) / 12) * time) * gate * (pitch != 38)
        soundfile.write(folder / f"stems/S0{number}.wav", sine / 8, 16000)
        stems[f"S0{number}"] = {"program_num": 128 if pitch == 38 else 40 + number}
    (folder / "metadata.yaml").write_text(yaml.dump({"stems": stems}))


@pytest.fixture(scope="module")
def data_dir(tmp_path_factory):
    root = tmp_path_factory.mktemp("stems")
    for name, pitches in ("low", [70, 82, 94]), ("high", [76, 88]):
        write_track(root / name / "Track00001", pitches)
        write_track(root / name / "Track01501", [100])
        building.build(root / name, root, name, stems=True, dedup="off")
    return root


def examples(name, count=30, split="train"):
    task = seqio.get_mixture_or_task(name + NAME)
    dataset = task.get_dataset(building.LENGTHS, split, shuffle=False, seed=0, num_epochs=None)
    return list(dataset.take(count).as_numpy_iterator())


def agreed_notes(example):
    """Returns the decoded notes, having checked them against the audio every 100 ms."""
    samples = example["raw_inputs"]
    notes = join_middle(
        [{"est_tokens": example["targets"][:-1] - 3, "start_time": 0}],
        CODEC,
        "notes_ties",
        len(samples) / 16000,
    )
    assert notes.invalid_events == 0
    pitched = notes[~notes.is_drum]
    pitches = np.arange(64, 101)
    waves = np.exp(2j * np.pi * np.outer(440 * 2 ** ((pitches - 69) / 12), np.arange(1600) / 16000))
    for first in range(0, len(samples) - 1600, 1600):
        begin = first / 16000 - 0.015
        end = first / 16000 + 0.115
        levels = np.abs(waves @ (samples[first : first + 1600] * np.hanning(1600))) / 400
        held = pitched.pitch[(pitched.start <= begin) & (pitched.end >= end)]
        near = pitched.pitch[(pitched.start <= end) & (pitched.end >= begin)]
        # A sliver of a note, made loud by a mix, spreads to its neighbours.
        allowed = {*near, *(near - 1), *(near + 1)}
        assert set(held) <= set(pitches[levels > max(0.04, levels.max() / 2)]) <= allowed
    return notes


def test_subsets_of_stems(data_dir):
    tasks.register("low", data_dir, augmentation=tasks.Augmentation(min_stems=2, max_stems=3))
    subsets = [frozenset(agreed_notes(e).pitch) for e in examples("low") if len(e["inputs"]) == 256]
    assert {len(pitches) for pitches in subsets} == {2, 3}
    assert len(set(subsets)) > 6


def test_pitch_shift_and_gain(data_dir):
    tasks.register("low", data_dir, augmentation=tasks.Augmentation(pitch_shift=3, gain_db=3))
    windows = examples("low", 60)
    notes = me.Notes.from_array(np.concatenate([agreed_notes(e).to_array() for e in windows]))
    assert set(notes.pitch[~notes.is_drum & (notes.program == 40)]) == set(range(67, 74))
    assert set(notes.pitch[notes.is_drum]) == {38}
    peaks = [np.abs(e["raw_inputs"]).max() for e in windows if len(e["inputs"]) == 256]
    assert 1.6 < max(peaks) / min(peaks) < 2.4
    np.testing.assert_array_equal(examples("low", 5)[4]["inputs"], windows[4]["inputs"])
    validation = examples("low", 4, "eval")
    assert {pitch for example in validation for pitch in agreed_notes(example).pitch} == {38, 100}
    peaks = {round(np.abs(example["raw_inputs"]).max() * 8, 2) for example in validation}
    assert peaks - {0} == {1}


def test_stems_mix_across_datasets(data_dir):
    changes = tasks.Augmentation(max_stems=1, across_datasets=True)
    options = {"datasets": ["low", "high"], "max_examples_per_mix": 2, "augmentation": changes}
    tasks.register("both", data_dir, **options)
    mixes = [set(agreed_notes(example).pitch) for example in examples("both")]
    assert max(map(len, mixes)) == 2
    assert any(pitches & {70, 82, 94} and pitches & {76, 88} for pitches in mixes)


def test_stems_that_were_not_built_are_named(demo_data):
    tasks.register("small", demo_data, augmentation=tasks.Augmentation(min_stems=1))
    with pytest.raises(me.InputError, match="--stems"):
        examples("small")


def test_one_dataset_with_stems_is_enough_for_a_mixture(data_dir, demo_corpus):
    building.build(demo_corpus, data_dir, "plain")
    changes = tasks.Augmentation(max_stems=1)
    tasks.register("some", data_dir, datasets=["low", "plain"], augmentation=changes)
    assert len(examples("some", 4)) == 4
    assert len(examples("plain", 4, "eval")) == 4  # T5X reads it for the validation loss.
    stream = sampling.Examples("some" + NAME)
    changes = {(e.dataset, len(e.changes)) for e in map(stream.example, range(len(stream)))}
    assert changes == {("low", 1), ("plain", 0)}


def an_octave_up(example, rng):
    return example.replace(notes=example.notes.replace(pitch=example.notes.pitch + 12))


def test_a_users_step_is_applied_to_each_window_of_a_mix_and_listed(data_dir):
    steps = [augmentation.StemSubset(1, 1), an_octave_up, augmentation.Mix(3), augmentation.Gain(1)]
    stream = sampling.Examples("low" + NAME, data_dir, augmentation=steps)
    mix = max(map(stream.example, range(10)), key=lambda example: len(example.parts))
    assert [part.changes[1] for part in mix.parts] == ["an_octave_up"] * 3
    assert [change.split()[0] for change in mix.changes] == ["mix", "gain"]
    tasks.register("low", data_dir, augmentation=steps)
    notes = me.TokenFormat().decode_ids([row["targets"] for row in examples("low")], first_frame=0)
    assert set(notes.pitch) == {50, 82, 94, 106}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"augmentation": [augmentation.Gain(3), augmentation.StemSubset()]}, "put it first"),
        ({"augmentation": [lambda example, rng: example.audio]}, "returned ndarray"),
        ({"augmentation": [lambda example, rng: example.replace(audio=[[0]])]}, "has the shape"),
        ({"augmentation": [augmentation.Mix(2), augmentation.PitchShift(1)]}, "put it first"),
        ({"augmentation": [lambda example, rng: example.replace(audio=[np.nan])]}, "NaN"),
        ({"augmentation": [augmentation.Gain]}, "or a list"),
        ({"pitch_shift": 2}, "no option of a task"),
        ({"augmentation": augmentation.Gain(3)}, "or a list"),
        ({"augmentation": [augmentation.Mix(2)], "max_examples_per_mix": 2}, "a Mix already"),
    ],
)
def test_a_wrong_list_of_augmentations_is_named(data_dir, options, message):
    with pytest.raises(me.InputError, match=message):
        sampling.Examples("low" + NAME, data_dir, **options)[0]
