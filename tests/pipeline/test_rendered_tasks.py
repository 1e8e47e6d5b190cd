"""Tasks of a dataset that has only notes, which soundfonts render."""

import concurrent.futures
import pickle

import numpy as np
import pytest
import seqio

import mt3_events as me
from mt3_events import augmentation, sampling, tasks
from mt3_events.audio.rendering import note_bank
from mt3_events.cli.main import main
from mt3_events.corpora import synthetic
from mt3_events.stored.built import BuiltDataset
from mt3_events.stored.split_reader import SplitReader
from tests.support import building
from tests.support.building import LENGTHS
from tests.support.soundfonts import SOUNDFONT, moved_presets, needs_fluidsynth

pytestmark = needs_fluidsynth
PLAIN = augmentation.Sounds(max_db=0, max_cents=0)


def band(seed):
    notes = synthetic.compose(seed, bars=12)  # Longer than one record.
    return notes.replace(track=np.where(notes.is_drum, 1, notes.track))


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root = tmp_path_factory.mktemp("rendered")
    for seed, split in enumerate(["train", "train", "validation", "test"]):
        (root / "midi" / split).mkdir(parents=True, exist_ok=True)
        me.write_midi(band(seed), root / f"midi/{split}/{seed}.mid")
    (root / "fonts").mkdir()
    # In one the bass is a guitar, and the other has no strings.
    moved_presets(root / "fonts/guitar.sf2", {(33, 0): (24, 0), (24, 0): (33, 0)})
    moved_presets(root / "fonts/no_strings.sf2", {(48, 0): (48, 77)})
    building.build(root / "midi", root, "midi", dedup="off")
    building.build(root / "midi", root, "once", dedup="off", soundfont=root / "fonts")
    building.piece(root / "wav/train", "a", 9)
    building.build(root / "wav", root, "recorded")
    return root


def examples_of(data, task="midi_notes_ties_vb1_train", **options):
    return sampling.Examples(task, data, **{"soundfonts": data / "fonts"} | options)


def test_the_stream_is_the_same_in_any_order_thread_and_copy(data):
    examples = examples_of(data, augmentation="recording", max_examples_per_mix=2)
    expected = examples.__getitems__(range(24))
    note_bank.forget()
    copy = pickle.loads(pickle.dumps(examples))
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        backwards = list(pool.map(copy.__getitem__, reversed(range(24))))
    np.testing.assert_equal(backwards[::-1], expected)


def test_the_task_gives_the_examples_and_mixes_with_recordings(data):
    options = {
        "datasets": ["midi", "recorded"],
        "max_examples_per_mix": 3,
        "augmentation": augmentation.Augmentation(1, pitch_shift=2, across_datasets=True),
    }
    tasks.register("both", data, soundfonts=[data / "fonts"], **options)
    task = seqio.get_mixture_or_task("both_notes_ties_vb1_train")
    examples = examples_of(data, task.name, **options)
    for index, example in enumerate(task.get_dataset(LENGTHS, seed=0).take(12)):
        np.testing.assert_array_equal(example["targets"], examples[index]["targets"])
        np.testing.assert_array_equal(example["inputs"], examples[index]["inputs"])
    sources = [{part.dataset for part in examples.example(i).parts} for i in range(12)]
    assert {"midi", "recorded"} in sources


def test_each_track_draws_a_sound_that_has_its_notes(data):
    examples = examples_of(data)
    lines = [line for index in range(40) for line in examples.example(index).changes]
    bass, strings = ({line for line in lines if line.startswith(f"track {n}:")} for n in (2, 3))
    assert {line.split()[2] for line in bass} == {"guitar.sf2,", "no_strings.sf2,"}
    assert {line.split()[2] for line in strings} == {"guitar.sf2,"}
    assert len({line.split(",")[1] for line in bass}) > 10
    assert len({line.split(",")[2] for line in bass}) == 5
    assert len({line.split(",")[1] for line in lines if "kit" in line}) > 3


def test_notes_that_nothing_plays_lose_their_labels(data):
    examples = examples_of(data, soundfonts=data / "fonts/no_strings.sf2")
    example = examples.example(0)
    assert set(example.notes.program) == {0, 33}
    assert "notes left out for want of a sample" in example.changes[-1]


@pytest.mark.parametrize("frames", [256, 37])
def test_test_segments_are_the_piece_as_a_build_renders_it(data, frames):
    rendered, stored = (
        examples_of(data, f"{name}_notes_ties_vb1_test", inputs_length=frames)
        for name in ("midi", "once")
    )
    for index in range(len(rendered) - 1):  # The build's audio rings on after the last.
        np.testing.assert_array_equal(rendered[index]["targets"], stored[index]["targets"])
        ours, theirs = rendered.example(index).audio, stored.example(index).audio
        np.testing.assert_allclose(ours, theirs, atol=2e-5)


def test_validation_windows_have_the_one_sound_of_their_piece(data):
    examples = examples_of(data, split="eval", augmentation="recording")
    stored = SplitReader(BuiltDataset.find("once", data), "validation")
    for example in map(examples.example, range(6)):
        first = example.state.first_sample
        expected = stored.read(0, first, first + len(example.audio)).audio
        np.testing.assert_allclose(example.audio, expected, atol=2e-5)


def test_changes_to_the_notes_come_before_the_sound(tmp_path):
    start = 0.5 + np.arange(12)
    (tmp_path / "in/train").mkdir(parents=True)
    me.write_midi(me.Notes(start, start + 0.3, 69, program=80), tmp_path / "in/train/a.mid")
    building.build(tmp_path / "in", tmp_path, "midi")
    steps = [augmentation.PitchShift(7), augmentation.TimeStretch(1.5), PLAIN]
    examples = examples_of(tmp_path, soundfonts=SOUNDFONT, augmentation=steps)
    gaps, pitches = set(), set()
    for example in map(examples.example, range(30)):
        assert len(example.audio) == 256 * 128 or example.state.ends_piece
        notes = example.notes[example.notes.start > example.start + 0.01]
        gaps |= set(np.diff(notes.start).round(2))
        for onset, pitch in zip(notes.start - example.start, notes.pitch, strict=True):
            first = round(onset * 16000)
            if first + 3200 > len(example.audio):
                continue
            before, after = np.abs(example.audio[first - 128 : first + 128]).reshape(2, -1)
            assert before[:64].max() < 0.05 * after.max()
            hertz = np.abs(np.fft.rfft(example.audio[first : first + 3200])).argmax() * 5
            assert round(69 + 12 * np.log2(hertz / 440)) == pitch
            pitches.add(pitch)
    assert len(pitches) > 8
    assert min(gaps) < 0.8 < 1.2 < max(gaps)


def test_a_subset_of_tracks_needs_no_stems(data):
    steps = [augmentation.StemSubset(1, 1), PLAIN]
    alone = examples_of(data, soundfonts=SOUNDFONT, augmentation=steps)
    whole = examples_of(data, soundfonts=SOUNDFONT, augmentation=[PLAIN])
    tracks = [set(alone.example(index).notes.track) for index in range(20)]
    assert len(set().union(*tracks)) == 4
    assert all(len(each) == 1 for each in tracks)
    assert np.std(alone.example(0).audio) < np.std(whole.example(0).audio)


def test_another_program_of_the_class_is_played_and_labelled(data):
    def example_with(share, index):
        sounds = augmentation.Sounds(other_programs=share, with_drums=False)
        return examples_of(data, soundfonts=SOUNDFONT, augmentation=[sounds]).example(index)

    programs = set()
    for index in range(8):
        own, other = example_with(0, index).notes, example_with(1, index).notes
        assert not other.is_drum.any()
        np.testing.assert_array_equal(other.program // 8, own.program // 8)
        programs |= set(other.program)
    assert len(programs) > 10


def test_inspect_renders_and_says_how_to(data, tmp_path, capsys):
    command = f"inspect midi_notes_ties_vb1_train --data-dir {data} --examples 2".split()
    command += ["--mix", "2", "--out", str(tmp_path / "a.png")]
    assert main(command) == 1
    assert "--soundfont FILE" in capsys.readouterr().err
    assert main([*command, "--soundfont", str(data / "fonts")]) == 0
    assert "guitar.sf2" in capsys.readouterr().out


def test_snapped_labels_write_a_steps_notes_by_pitch(tmp_path):
    (tmp_path / "in/train").mkdir(parents=True)
    start = np.repeat(0.5 + np.arange(8), 2) + np.tile([0, 0.002], 8)
    me.write_midi(me.Notes(start, start + 0.3, [72, 60] * 8), tmp_path / "in/train/a.mid")
    building.build(tmp_path / "in", tmp_path, "midi")
    for steps, order in ([], [72, 60]), ([augmentation.SnapLabels()], [60, 72]):
        options = {"soundfonts": SOUNDFONT, "augmentation": steps}
        targets = examples_of(tmp_path, "midi_onsets_vb1_train", **options)[0]["targets"]
        assert (targets[1:3] - 1004).tolist() == order
