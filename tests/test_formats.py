"""What each released format version wrote must open for ever. Never write these files again."""

import json
import pathlib
import shutil

import numpy as np
import seqio
import soundfile
import tensorflow_datasets as tfds

import mt3_events as me
from mt3_events import sampling, tasks
from mt3_events.curation.adding.reuse_file import ReuseFile
from mt3_events.metrics import results
from mt3_events.preprocessors import MergedVocabulary
from mt3_events.stored.built import BuiltDataset
from mt3_events.stored.record_maps import RecordMap
from mt3_events.stored.split_reader import SplitReader
from mt3_events.training import model_dir, stream_position
from mt3_events.training.kept_transcriptions import KeptTranscriptions
from tests.support import building
from tests.support.building import LENGTHS

V1 = pathlib.Path(__file__).parent / "formats" / "1"
WITH_STEMS = V1.with_name("573d966")
TOKENS = [1134, 13, 1135, 1133, 1064, 23, 1132, 1064, 1]  # Pitch 60 from 0.1 to 0.2 s.


def test_a_corpus():
    tasks.register("kept", V1)
    task = seqio.get_mixture_or_task("kept_notes_ties_vb1_test")
    (example,) = task.get_dataset(LENGTHS, "eval").as_numpy_iterator()
    (segment,) = sampling.Segments("kept", V1, "test")
    assert example["targets"].tolist() == segment["targets"].tolist() == TOKENS
    np.testing.assert_array_equal(example["raw_inputs"], np.arange(3840) % 64 / 128)


def saw(period):
    """0.2 s of a sawtooth, which 16 bits hold exactly."""
    return (np.arange(3200) % period / 256).astype(np.float32)


def write_band(root, more_rows=(), splits=("train", "test")):
    """Writes the files from which the dataset `band` was built, with the option `stems`."""
    root.mkdir(exist_ok=True)
    for name, pitch, period in ("low", 48, 64), ("high", 72, 16), ("solo", 60, 32), ("new", 65, 8):
        me.write_midi(me.Notes([0.05], [0.15], [pitch]), root / f"{name}.mid")
        soundfile.write(root / f"{name}.wav", saw(period), 16000, "PCM_16")
    rows = [
        "id,audio,labels,stem_of,split",
        f",low.wav,low.mid,duo,{splits[0]}",
        f",high.wav,high.mid,duo,{splits[0]}",
        f"solo,solo.wav,solo.mid,,{splits[1]}",
    ]
    (root / "manifest.csv").write_text("\n".join([*rows, *more_rows]))


def pitches_in(targets):
    return sorted({token - 1004 for token in targets.tolist() if 1004 <= token < 1132})


def test_a_corpus_with_stems_and_record_maps():
    dataset = BuiltDataset.find("band", WITH_STEMS)
    dataset.check_all_files()
    np.testing.assert_array_equal(
        SplitReader(dataset, "train").read(0, 0, 3200, [1]).audio, saw(16)
    )

    tasks.register("band", WITH_STEMS)
    test_task = seqio.get_mixture_or_task("band_notes_ties_vb1_test")
    (example,) = test_task.get_dataset(LENGTHS, "eval").as_numpy_iterator()
    np.testing.assert_array_equal(example["raw_inputs"], saw(32))
    assert pitches_in(example["targets"]) == [60]

    train_task = seqio.get_mixture_or_task("band_notes_ties_vb1_train")
    stream = train_task.get_dataset(LENGTHS, "train", seed=0, num_epochs=None)
    by_index = sampling.Examples("band_notes_ties_vb1_train", WITH_STEMS, seed=0)
    pitches = set()
    for index, example in enumerate(stream.take(8).as_numpy_iterator()):
        np.testing.assert_array_equal(by_index[index]["targets"], example["targets"])
        np.testing.assert_allclose(by_index[index]["inputs"], example["inputs"], atol=1e-4)
        pitches.update(pitches_in(example["targets"]))
    assert pitches == {48, 72}


def band_with_a_new_piece(tmp_path, **corpus):
    shutil.copytree(WITH_STEMS / "mt3_corpus", tmp_path / "mt3_corpus")
    write_band(tmp_path / "in", **corpus)
    return building.build(tmp_path / "in", tmp_path, "band", stems=True, dedup="off")


def test_a_corpus_keeps_its_splits_when_a_piece_is_added(tmp_path):
    dataset = band_with_a_new_piece(tmp_path, more_rows=["new,new.wav,new.mid,,"], splits=("", ""))
    splits = {entry["piece"]: entry["split"] for entry in dataset.report().kept}
    assert splits == {"duo": "train", "solo": "test", "new": "train"}
    fresh = building.build(tmp_path / "in", tmp_path, "fresh", stems=True, dedup="off")
    assert {entry["piece"]: entry["split"] for entry in fresh.report().kept} != splits


def test_a_corpus_is_built_again_to_the_same_records(tmp_path):
    assert ReuseFile.read(BuiltDataset.find("band", WITH_STEMS).folder).pieces.keys() == {
        "duo",
        "solo",
    }
    dataset = band_with_a_new_piece(tmp_path, more_rows=["new,new.wav,new.mid,,validation"])
    for split, old_split in BuiltDataset.find("band", WITH_STEMS).splits.items():
        (shard,) = old_split["shards"]
        old_bytes = (WITH_STEMS / "mt3_corpus/band/1.0.0" / shard).read_bytes()
        assert pathlib.Path(*dataset.shards(split)).read_bytes() == old_bytes


def test_a_text_dataset():
    rows = tfds.load("dedup_text/kept", split="train", data_dir=V1, download=False)
    assert [row["text"] for row in rows.as_numpy_iterator()] == [b"one two", b"ab"]


def test_merges_and_a_models_settings():
    vocabulary = MergedVocabulary(V1 / "merges.json")
    assert vocabulary.encode([1131, 10, 1132, 1130]) == [1134, 13, 1003]
    settings = model_dir.read_settings(V1)
    assert (settings.merges, settings.emb_dim, settings.encoding) == (vocabulary.merges, 8, "notes")


def test_a_samplers_state():
    sampler = sampling.TokenBudgetSampler(range(1, 13), 30)
    sampler.load_state_dict(json.loads((V1 / "sampler.json").read_text()))
    assert list(sampler) == [[11, 10], [9, 8, 7]]


def test_a_record_map_and_a_runs_place_in_the_stream(tmp_path):
    """These came after the samples above, and are small enough to stand here."""
    record = SplitReader(BuiltDataset.find("kept", V1), "test").read_record(0)
    stored = "621e0000380000000000000000000000000000008e56d59634084e46832ed492"
    assert RecordMap.of(record).to_bytes().hex() == stored
    assert RecordMap.from_bytes(bytes.fromhex(stored)).holds(0, 2, record)

    leg = '{"step": 2, "first_example": 16, "task": "a", "seed": 1, "batch_size": 4}'
    (tmp_path / "stream.json").write_text(f'{{"format_version": 1, "legs": [{leg}]}}')
    assert stream_position.read(tmp_path)[0].example_at(5) == 28


def test_saved_scores(tmp_path):
    text = '{"format_version": 1, "scores_by_piece": {"a": {"Onset F1": 0.5}}}'
    (tmp_path / "a.json").write_text(text)
    assert results.load(tmp_path / "a.json") == {"a": {"Onset F1": 0.5}}
    assert results.load_run(tmp_path / "a.json").test_sets == {"pieces": {"a": {"Onset F1": 0.5}}}


def test_saved_scores_of_a_run_on_two_test_sets(tmp_path):
    (tmp_path / "a.json").write_text(
        '{"format_version": 1, "run": {"name": "m", "seed": "0", "recipe": "r"}, '
        '"test_sets": {"x": ["a"], "y": ["a"]}, '
        '"scores_by_piece": {"x/a": {"F": 1}, "y/a": {"F": 0}}}'
    )
    _, *fields = results.load_run(tmp_path / "a.json")
    assert fields == ["m", {"x": {"a": {"F": 1}}, "y": {"a": {"F": 0}}}, "r", "0"]


def test_a_kept_transcription(tmp_path):
    (tmp_path / "a.json").write_text(
        '{"format_version": 1, "model": "m", "heard": "9f9d5d495b4f84a8803ffa88d4d21e7b", '
        '"notes": [[0, 1, 60, 100, 0, 0, 0]], "events": {"time": [0.5], "type": ["beat"]}}'
    )
    notes = KeptTranscriptions(tmp_path, "m").read("a", saw(8), None)
    assert (notes, notes.events) == (me.Notes([0], [1], [60], 100), me.Events([0.5], "beat"))
