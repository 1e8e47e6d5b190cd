import re

import numpy as np
import pytest
import seqio
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

import mt3_events as me
from mt3_events import bpe, sampling, tasks
from mt3_events.cli.main import main
from mt3_events.corpora import synthetic
from mt3_events.preprocessors import MergedVocabulary
from mt3_events.vocabularies import vocabulary_from_codec
from tests.support.building import LENGTHS
from tests.support.evaluating import evaluate
from tests.support.tokens import CODEC

PIECES = [synthetic.compose(seed) for seed in range(100, 120)]
PIANO = [ids for n in PIECES for ids in me.encode(n[~n.is_drum].replace(program=0), CODEC)]
MERGES = bpe.learn_merges(PIANO)
VOCABULARY = MergedVocabulary(MERGES)
PLAIN = vocabulary_from_codec(CODEC)
RUNS = st.lists(
    st.sampled_from([run for run in MERGES.runs.values() if len(run) > 1])
    | st.sampled_from([(0,), (206,), (1387,)])
)


def longest_matches(events):
    ids = {run: number for number, run in MERGES.runs.items()}
    result = []
    while events:
        size = max(n for n in range(1, len(events) + 1) if tuple(events[:n]) in ids)
        result.append(ids[tuple(events[:size])] + 3)
        events = events[size:]
    return result


@given(RUNS)
def test_both_paths_equal_the_loop_and_lose_nothing(runs):
    events = [event for run in runs for event in run]
    ids = VOCABULARY.encode(events)
    assert ids == longest_matches(events)
    assert VOCABULARY.encode_tf(tf.constant(events, tf.int32)).numpy().tolist() == ids
    assert VOCABULARY.decode([*ids, 1, 0]) == [*events, -1]
    assert VOCABULARY.decode_tf(tf.constant([*ids, 1])).numpy().tolist() == [*events, -1]


def test_long_sequences_and_batches():
    events = np.concatenate(PIANO)
    assert VOCABULARY.encode_tf(events).numpy().tolist() == VOCABULARY.encode(events)
    new = MERGES.merges[0][0]
    batch = VOCABULARY.decode_tf(tf.constant([[new + 3, 1], [5, 1490]])).numpy().tolist()
    assert batch == [[*MERGES.runs[new], -1], [2, -2, -1]]


def test_no_other_id_moves(tmp_path):
    MERGES.save(tmp_path / "m.json")
    loaded = MergedVocabulary(tmp_path / "m.json")
    reused = {new + 3 for new, _, _ in MERGES.merges}
    assert loaded == VOCABULARY != PLAIN
    assert (loaded.vocab_size, max(reused)) == (PLAIN.vocab_size, 1003)
    for number in range(loaded.vocab_size):
        assert (loaded.decode([number]) == PLAIN.decode([number])) != (number in reused)
    for ids in me.encode(PIECES[0].replace(program=40), CODEC):
        assert loaded.decode(loaded.encode(ids)) == ids.tolist()


def test_refusals(tmp_path):
    with pytest.raises(ValueError, match="1000 is no event, or a shift"):
        VOCABULARY.encode([1000])
    for event in 1000, -1, 1388:
        with pytest.raises(tf.errors.InvalidArgumentError, match="reused"):
            VOCABULARY.encode_tf(tf.constant([5, event]))
    with pytest.raises(me.InputError, match="ids for 794 merges"):
        bpe.learn_merges(PIANO, num_merges=795)
    with pytest.raises(me.InputError, match="only 1 merges"):
        bpe.learn_merges([[1, 2], [1, 2]], num_merges=2)
    file = tmp_path / "m.json"
    MERGES.save(file)
    text = file.read_text()
    for damaged in text[:-9], text.replace("[1000,", "[5,"), text.replace(": 1,", ": 2,", 1):
        file.write_text(damaged)
        with pytest.raises(me.InputError, match=r"m\.json: cannot be read as event merges"):
            bpe.EventMerges.load(file)


def test_one_setting_serves_tasks_scores_and_segments(demo_data):
    tasks.register("small", demo_data, merges=MERGES)
    task = seqio.get_mixture_or_task("small_notes_ties_vb1_test")
    sizes = [len(row["targets"]) for row in task.get_dataset(LENGTHS, "eval", shuffle=False)]
    merged, plain = (
        sampling.Segments("small", demo_data, "test", token_format=me.TokenFormat(merges=m))
        for m in (MERGES, None)
    )
    assert sizes == merged.lengths.tolist()
    assert sum(sizes) < plain.lengths.sum()
    assert evaluate(task.name)["Onset + offset + program F1 (full)"] == 1
    with pytest.raises(me.InputError, match="Learn them for 512 frames"):
        task.get_dataset({"inputs": 512, "targets": 1024}, "eval")


def test_prepared_rows():
    table = np.random.default_rng(0).normal(size=(1536, 4))
    decoder = {"token_embedder": {"embedding": table}, "logits_dense": {"kernel": table.T}}
    prepared = bpe.prepare_merged_rows({"decoder": decoder, "encoder": 1}, MERGES)
    embedding = prepared["decoder"]["token_embedder"]["embedding"]
    new, left, right = MERGES.merges[0]
    np.testing.assert_allclose(embedding[new + 3], (table[left + 3] + table[right + 3]) / 2)
    np.testing.assert_allclose(prepared["decoder"]["logits_dense"]["kernel"].T, embedding)
    assert (embedding != table).any(axis=1).sum() == len(MERGES.merges)


def test_the_command_learns_from_train_alone(demo_data, tmp_path, capsys):
    out = tmp_path / "m.json"
    assert main(["vocab", "learn", "small", "--data-dir", str(demo_data), "--out", str(out)]) == 0
    assert re.search("from 8 pieces.*4 held-out pieces: .*% shorter", capsys.readouterr().out, re.S)


@pytest.mark.parametrize(("folder", "least"), [("multitrack", 25), ("piano", 30)])
def test_the_saving_on_real_files(shared, tmp_path, capsys, folder, least):
    assert (
        main(["vocab", "learn", str(shared / "data" / folder), "--out", str(tmp_path / "m")]) == 0
    )
    assert float(re.search(r"([\d.]+)% shorter", capsys.readouterr().out)[1]) >= least
