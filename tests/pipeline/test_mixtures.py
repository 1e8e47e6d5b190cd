import numpy as np
import pytest
import seqio

import mt3_events as me
from mt3_events import sampling, tasks
from tests.support import building
from tests.support.disguises import joined, tune

PIECES = {
    "one": {"train/own": tune(0, 30), "train/leak": tune(1, 60), "test/t": tune(2, 40)},
    "two": {"train/part": joined(tune(2, 40), tune(3, 200)), "validation/v": tune(1, 60)},
}


@pytest.fixture(scope="module")
def mixture(tmp_path_factory):
    root = tmp_path_factory.mktemp("mixture")
    for name, pieces in PIECES.items():
        for piece, notes in pieces.items():
            building.with_noise(root / name, piece, notes, notes.duration + 1)
        building.build(root / name, root, name)
    tasks.register("both", root, datasets=list(PIECES))
    return seqio.get_mixture_or_task("both_notes_ties_vb1_train")


def test_no_dataset_trains_on_what_another_evaluates(mixture, caplog):
    features = ["piece_id", "first_frame"]
    dataset = mixture.get_dataset(
        building.LENGTHS, seed=0, shuffle=False, passthrough_features=features
    )
    windows = [
        (row["piece_id"], row["first_frame"]) for row in dataset.take(60).as_numpy_iterator()
    ]
    assert {piece for piece, _ in windows} == {b"train/own", b"train/part"}
    assert (
        min(frame for piece, frame in windows if piece == b"train/part")
        > tune(2, 40).duration * 125
    )
    assert "all of one/train/leak, for two/validation/v" in caplog.text


def test_rates_follow_the_seconds_that_survive_and_the_factors(mixture):
    one, two = mixture.tasks
    assert mixture.get_rate(one) == pytest.approx((tune(0, 30).duration + 1) ** 0.3, rel=1e-3)
    assert 0 < mixture.get_rate(two) < (PIECES["two"]["train/part"].duration + 1) ** 0.3

    data_dir = one.options.data_dir
    options = {"datasets": list(PIECES), "rate_factors": {"one": 5}}
    examples = sampling.Examples(mixture.name, data_dir, 0, 8, raw_frames=True, **options)
    share = np.mean([item["piece"] == "train/own" for item in examples])
    rates = 5 * mixture.get_rate(one), mixture.get_rate(two)
    assert share == pytest.approx(rates[0] / sum(rates), abs=0.005)
    with pytest.raises(me.InputError, match="rate_factors names 'three'"):
        tasks.register("other", datasets=list(PIECES), rate_factors={"three": 2})


def test_a_mixture_is_the_stream_of_examples(mixture):
    examples = sampling.Examples(mixture.name, seed=3)
    rows = mixture.get_dataset(building.LENGTHS, seed=3, first_example=7).take(40)
    assert set(rows.element_spec) == {"inputs", "targets"}
    assert [row["targets"].tolist() for row in rows.as_numpy_iterator()] == [
        examples[index]["targets"].tolist() for index in range(7, 47)
    ]


def test_a_dataset_that_leaks_whole_is_left_out_with_a_warning(mixture, tmp_path, caplog):
    data_dir = mixture.tasks[0].options.data_dir
    building.with_noise(tmp_path, "train/only", tune(2, 40), tune(2, 40).duration + 1)
    building.build(tmp_path, data_dir, "leaky")
    tasks.register("hollow", data_dir, datasets=["one", "leaky"])
    hollow = seqio.get_mixture_or_task("hollow_notes_train")
    outer = seqio.Mixture("outer", [(hollow, 1)])
    for provider in hollow, outer:
        rows = provider.get_dataset(building.LENGTHS, seed=0, passthrough_features=["piece_id"])
        pieces = {row["piece_id"] for row in rows.take(30).as_numpy_iterator()}
        assert pieces == {b"train/own", b"train/leak"}
    assert "All of leaky's train leaks" in caplog.text


def test_mega_is_declared_and_names_what_is_missing(tmp_path):
    names = [task.name for task in seqio.get_mixture_or_task("mega_notes_ties_vb1_eval").tasks]
    datasets = ["cerberus4", "guitarset", "maestrov3", "musicnet_em", "slakh", "urmp"]
    assert names == [f"{dataset}_notes_ties_vb1_validation" for dataset in datasets]
    tasks.register("mega", tmp_path)
    with pytest.raises(me.InputError, match="mt3-events build DIR --name maestrov3"):
        seqio.get_mixture_or_task("mega_notes_ties_vb1_train").get_dataset(building.LENGTHS)
