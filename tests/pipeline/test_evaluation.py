import numpy as np
import pytest
import seqio

from mt3_events import tasks
from tests.support.evaluating import evaluate


@pytest.fixture(autouse=True)
def _registered(demo_data):
    tasks.register("small", demo_data)


@pytest.mark.parametrize(
    ("task", "num_examples"),
    [("notes_ties_vb1_test", None), ("notes_test", None), ("notes_ties_vb1_eval", 3)],
)
def test_targets_score_as_their_notes(task, num_examples):
    scores = evaluate(f"small_{task}", num_examples=num_examples)
    for name in "Onset F1", "Onset + offset + program F1 (full)", "drums/Onset F1":
        assert scores[name] == 1
    assert "Onset + velocity F1" in scores
    assert scores["Frame F1"] > 0.98
    assert (scores["Invalid events"], scores["Dropped events"]) == (0, 0)


def test_random_ids_are_counted_and_logged(tmp_path):
    rng = np.random.default_rng(0)
    scores = evaluate(
        "small_onsets_vb1_test",
        lambda targets: rng.integers(0, 1536, len(targets)),
        logger_cls=[seqio.TensorBoardLogger, seqio.JSONLogger],
        log_dir=str(tmp_path),
    )
    assert scores["Onset F1"] < 0.1
    assert scores["Invalid events"] > 0
    assert "Onset + velocity F1" not in scores
    (events,) = tmp_path.rglob("events.*")
    assert b"Piano rolls" in events.read_bytes()


def test_shuffled_excerpts_are_refused():
    with pytest.raises(ValueError, match="shuffle=False"):
        evaluate("small_notes_ties_vb1_test", num_examples=4, shuffle=True)


@pytest.mark.parametrize(("limit", "num_pieces"), [(2, 2), (7, 3)])
def test_a_short_evaluation_is_spread_over_the_pieces(corpus, limit, num_pieces):
    tasks.register("crowded", corpus.data_dir, eval_examples=limit)
    scores = evaluate("crowded_notes_ties_vb1_validation")
    assert (scores["Segments scored"], scores["Pieces scored"]) == (limit, num_pieces)
    assert scores["Onset F1"] > 0.9
