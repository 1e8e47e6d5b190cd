import pytest
import seqio

import mt3_events as me
from mt3_events import tasks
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


def test_rates_follow_the_seconds(mixture):
    seconds = [
        sum(n.duration + 1 for p, n in pieces.items() if "train" in p) for pieces in PIECES.values()
    ]
    assert list(map(mixture.get_rate, mixture.tasks)) == pytest.approx([s**0.3 for s in seconds])


def test_mega_is_declared_and_names_what_is_missing(tmp_path):
    names = [task.name for task in seqio.get_mixture_or_task("mega_notes_ties_vb1_eval").tasks]
    datasets = ["cerberus4", "guitarset", "maestrov3", "musicnet_em", "slakh", "urmp"]
    assert names == [f"{dataset}_notes_ties_vb1_validation" for dataset in datasets]
    tasks.register("mega", tmp_path)
    with pytest.raises(me.InputError, match="mt3-events build DIR --name cerberus4"):
        seqio.get_mixture_or_task("mega_notes_ties_vb1_train").get_dataset(building.LENGTHS)
