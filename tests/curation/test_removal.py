import dataclasses

import numpy as np
import pytest
import seqio

from mt3_events import tasks
from mt3_events.corpora.build_options import BuildOptions
from mt3_events.curation.selection import Selection
from mt3_events.curation.survey import survey_folder
from mt3_events.parallel.workers import Workers
from tests.support import building
from tests.support.disguises import joined, tune

SHARED = tune(99, 60)


def write(root, pieces):
    return {
        name: building.with_noise(root, name, notes, notes.duration + 1 + number / 100)
        for number, (name, notes) in enumerate(pieces.items())
    }


def losses(root, dedup, family=None):
    with Workers() as pool:
        survey = survey_folder(root, BuildOptions(dedup=dedup, labels="off"), pool)
        sources = [dataclasses.replace(source, family=family) for source in survey.sources]
        list(Selection(dataclasses.replace(survey, sources=sources)).pieces())
    report = survey.report
    return sorted(entry["kind"] for entry in report.dropped), len(report.masked)


@pytest.mark.parametrize(
    ("dedup", "dropped", "masked"),
    [
        ("off", [], 0),
        ("leaks", ["leak"], 0),
        ("pieces", ["leak", "near_duplicate"], 0),
        ("passages", ["leak", "near_duplicate"], 1),
    ],
)
def test_each_mode(tmp_path, dedup, dropped, masked):
    pieces = {
        "test/t": tune(0, 60),
        "train/leak": joined(tune(0, 60), tune(1, 20)),
        "train/a": tune(2, 80),
        "train/nearly_a": tune(2, 80)[:-3],
        "train/b": joined(tune(3, 120), SHARED),
        "train/c": joined(SHARED, tune(4, 120)),
        "train/chorus": joined(tune(5, 60), tune(6, 30), tune(5, 60)),
    }
    write(tmp_path, pieces)
    assert losses(tmp_path, dedup) == (dropped, masked)


def test_declared_variants_stay(tmp_path):
    write(tmp_path, {"train/near": SHARED, "train/far": SHARED})
    assert losses(tmp_path, "passages") == (["near_duplicate"], 0)
    assert losses(tmp_path, "passages", family="one take") == ([], 0)


def test_another_performance_stays_in_train(tmp_path):
    gaps = np.diff(SHARED.start, prepend=0) * np.random.default_rng(0).uniform(0.95, 1.05, 60)
    played = SHARED.replace(start=np.cumsum(gaps), end=np.cumsum(gaps) + 0.1)
    write(tmp_path / "within", {"train/a": SHARED, "train/b": played})
    write(tmp_path / "across", {"test/a": SHARED, "train/b": played, "train/c": tune(1, 30)})
    assert losses(tmp_path / "within", "passages") == ([], 0)
    assert losses(tmp_path / "across", "leaks") == (["leak"], 0)


def test_no_window_touches_a_mask(tmp_path):
    before = tune(1, 70)
    piece = joined(before, SHARED, tune(2, 70))
    samples = write(tmp_path / "in", {"train/a": piece, "test/t": SHARED})["train/a"]
    dataset = building.build(tmp_path / "in", tmp_path, "masked")
    ((first, stop),) = dataset.report().masked[0]["spans"]
    assert first <= piece.start[70] < piece.start[129] < stop < piece.start[140]
    assert dataset.report().kept[0]["notes"] == 60
    assert "train/a" in (dataset.folder / "report.html").read_text()

    tasks.register("masked", tmp_path, raw_frames=True)
    task = seqio.get_mixture_or_task("masked_notes_ties_vb1_train")
    starts = []
    samples = np.pad(samples, (0, 128))  # The last frame is filled up.
    lengths = {"inputs": 256}
    examples = task.get_dataset(lengths, shuffle=False, seed=0, num_epochs=100)
    for window in examples.as_numpy_iterator():
        start, heard = window["first_frame"], window["inputs"][0, :128]
        assert (start + len(window["inputs"])) / 125 <= first or start / 125 >= stop
        np.testing.assert_array_equal(heard, samples[start * 128 :][:128])
        starts.append(start / 125)
    assert min(starts) < first < max(starts)
