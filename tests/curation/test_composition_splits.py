"""What builds, audits and mixtures do about two performances of one composition."""

import numpy as np
import pytest

import mt3_events as me
from mt3_events.corpora.sources import Source
from mt3_events.curation import across_datasets
from mt3_events.curation.auditing import audit
from tests.curation.test_selection import select, splits
from tests.support.disguises import tune


def perform(root, name, composition, performer):
    """Writes a tune in a rhythm of its own, which the search for copies does not match."""
    notes = tune(composition, 300)
    gaps = np.random.default_rng([composition, performer]).uniform(0.1, 0.6, len(notes))
    start = np.cumsum(gaps)
    path = root / f"{name}.mid"
    path.parent.mkdir(parents=True, exist_ok=True)
    me.write_midi(notes.replace(start=start, end=start + 0.1, pitch=notes.pitch + performer), path)
    return path


@pytest.fixture
def given_splits(tmp_path):
    for performer, name in enumerate(["test/a", "train/a2", "train/a3"]):
        perform(tmp_path, name, 0, performer)
    for performer, name in enumerate(["train/b", "train/b2"]):
        perform(tmp_path, name, 1, performer)
    return tmp_path


def test_drawn_splits_keep_a_composition_together(tmp_path):
    for composition in range(12):
        for performer in range(2):
            perform(tmp_path, f"{composition}_{performer}", composition, performer)
    drawn = splits(tmp_path, validation_share=0.3, test_share=0.3)
    assert all(drawn[f"{number}_0"] == drawn[f"{number}_1"] for number in range(12))
    assert len(set(drawn.values())) > 1


def test_in_given_splits_a_shared_composition_is_reported(given_splits):
    groups = [["test/a", "train/a2", "train/a3"], ["train/b", "train/b2"]]
    pieces, report = select(given_splits, dedup="leaks")
    assert (len(pieces), report.pairs, report.compositions) == (5, [], groups)
    assert any("train/a2 and test/a. --dedup compositions" in text for text in report.warnings)
    assert audit(given_splits).to_json()["compositions"] == groups


def test_train_loses_only_the_compositions_that_are_held_out(given_splits):
    pieces, report = select(given_splits, dedup="compositions")
    assert sorted(pieces) == ["test/a", "train/b", "train/b2"]
    assert {(entry["kind"], entry["copy_of"]) for entry in report.dropped} == {
        ("composition", "test/a")
    }
    assert not any("Compositions" in text for text in report.warnings)


def test_a_mixture_leaves_out_what_another_dataset_holds_out(tmp_path):
    def source(name, split, composition, performer):
        return Source(name, None, perform(tmp_path, name, composition, performer), split)

    corpora = {
        "one": [source("a", "train", 0, 0), source("b", "train", 1, 0), source("c", "test", 1, 1)],
        "two": [source("d", "test", 0, 1), source("e", "train", 0, 2)],
    }
    verdicts = across_datasets.leaks(
        {name: across_datasets.Corpus(each, {}) for name, each in corpora.items()}
    )
    assert {key: verdict.others for key, verdict in verdicts.items()} == {("one", "a"): ("two/d",)}
