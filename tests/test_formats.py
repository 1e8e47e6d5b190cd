"""What each released format version wrote must open for ever. Never write these files again."""

import json
import pathlib

import numpy as np
import seqio
import tensorflow_datasets as tfds

from mt3_events import sampling, tasks
from mt3_events.metrics import results
from mt3_events.preprocessors import MergedVocabulary
from mt3_events.stored.built import BuiltDataset
from mt3_events.stored.record_maps import RecordMap
from mt3_events.stored.split_reader import SplitReader
from mt3_events.training import model_dir, stream_position
from tests.support.building import LENGTHS

V1 = pathlib.Path(__file__).parent / "formats" / "1"
TOKENS = [1134, 13, 1135, 1133, 1064, 23, 1132, 1064, 1]  # Pitch 60 from 0.1 to 0.2 s.


def test_a_corpus():
    tasks.register("kept", V1)
    task = seqio.get_mixture_or_task("kept_notes_ties_vb1_test")
    (example,) = task.get_dataset(LENGTHS, "eval").as_numpy_iterator()
    (segment,) = sampling.Segments("kept", V1, "test")
    assert example["targets"].tolist() == segment["targets"].tolist() == TOKENS
    np.testing.assert_array_equal(example["raw_inputs"], np.arange(3840) % 64 / 128)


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
