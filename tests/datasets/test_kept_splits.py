"""Building again moves no piece to another split."""

import json
import shutil

import pytest
import tensorflow_datasets as tfds

import mt3_events as me
from mt3_events.curation import splitting
from mt3_events.datasets import CorpusConfig, Mt3Corpus
from mt3_events.stored.built import BuiltDataset
from tests.support import building
from tests.support.disguises import joined, tune
from tests.support.tokens import notes
from tests.test_formats import V1

TUNES = {name: tune(seed, 40) for seed, name in enumerate("abc")}
GIVEN = {"a": "train", "b": "validation", "c": "test"}


def splits(dataset):
    return {entry["piece"]: entry["split"] for entry in dataset.report().kept}


def link_warnings(dataset):
    texts = dataset.report().warnings
    return [text.partition(": ")[2] for text in texts if "keep their splits" in text]


def give_splits(root, given):
    """Builds with these splits, and then leaves the corpus without any."""
    rows = [f"{name},{name}.mid,{split}" for name, split in given.items()]
    (root / "manifest.csv").write_text("\n".join(["id,labels,split", *rows]))
    dataset = building.build(root, root.parent)
    (root / "manifest.csv").unlink()
    return dataset


@pytest.fixture(autouse=True)
def _draws_of_train(monkeypatch):
    """So a piece that is held out has kept or inherited its split."""
    monkeypatch.setattr(splitting, "_draw", lambda piece: 0.9)


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "in"
    root.mkdir()
    for name, its_notes in TUNES.items():
        me.write_midi(its_notes, root / f"{name}.mid")
    give_splits(root, GIVEN)
    return root


def test_pieces_keep_their_splits_by_id_or_by_notes(root, tmp_path):
    me.write_midi(tune(7, 40), root / "b.mid")
    (root / "c.mid").rename(root / "renamed.mid")
    me.write_midi(tune(8, 40), root / "new.mid")
    dataset = building.build(root, tmp_path)
    assert splits(dataset) == {"a": "train", "b": "validation", "renamed": "test", "new": "train"}
    assert link_warnings(dataset) == []


def test_new_pieces_take_the_split_of_what_they_are_linked_to(root, tmp_path):
    me.write_midi(joined(TUNES["c"], tune(7, 40)), root / "near.mid")
    me.write_midi(tune(7, 40), root / "far.mid")
    dataset = building.build(root, tmp_path)
    assert splits(dataset) == GIVEN | {"near": "test", "far": "test"}
    assert link_warnings(dataset) == []


def test_a_piece_that_links_train_and_test_loses_its_leak(root, tmp_path):
    me.write_midi(joined(TUNES["a"], tune(7, 40), TUNES["c"]), root / "bridge.mid")
    dataset = building.build(root, tmp_path)
    assert splits(dataset) == GIVEN | {"bridge": "train"}
    assert [entry["copy_of"] for entry in dataset.report().masked] == [["c"]]
    assert link_warnings(dataset) == ["bridge (new, put in train), c (test), a (train)."]

    # From now on it is an earlier piece.
    (root / "copy.mid").write_bytes((root / "b.mid").read_bytes())
    dataset = building.build(root, tmp_path)
    assert splits(dataset) == GIVEN | {"bridge": "train", "copy": "validation"}
    assert link_warnings(dataset) == ["c (test), bridge (train)."]


def test_a_piece_that_links_validation_and_test(root, tmp_path):
    me.write_midi(joined(TUNES["b"], TUNES["c"]), root / "bridge.mid")
    dataset = building.build(root, tmp_path)
    assert splits(dataset) == GIVEN | {"bridge": "validation"}
    assert link_warnings(dataset) == ["bridge (new, put in validation), b (validation), c (test)."]


def test_a_dropped_piece_counts_as_train(root, tmp_path):
    shutil.copy(root / "c.mid", root / "leak.mid")
    give_splits(root, GIVEN | {"leak": "train"})
    dataset = building.build(root, tmp_path)
    assert [entry["piece"] for entry in dataset.report().dropped] == ["leak"]
    assert link_warnings(dataset) == ["c (test), leak (train)."]


def test_other_shares_draw_anew(root, tmp_path, caplog):
    assert set(splits(building.build(root, tmp_path, test_share=0.2)).values()) == {"train"}
    assert "drawn anew, since the validation and test shares were 0.1 and 0.1" in caplog.text


def test_a_download_mode_that_overwrites_draws_anew(root, tmp_path, caplog):
    mode = tfds.GenerateMode.FORCE_REDOWNLOAD
    config = tfds.download.DownloadConfig(manual_dir=root, download_mode=mode)
    builder = Mt3Corpus(config=CorpusConfig(name="mine"), data_dir=tmp_path)
    builder.download_and_prepare(download_config=config)
    assert list(builder.info.splits) == ["train"]
    assert "drawn anew, since the download mode" in caplog.text


@pytest.mark.parametrize(
    ("whole", "text"),
    [("report.json", "{"), ("pieces.json", "[1]"), ("reuse.json", "{}"), ("metadata.json", "null")],
)
def test_a_damaged_dataset_keeps_what_splits_can_be_read(root, tmp_path, caplog, whole, text):
    folder = BuiltDataset.find("mine", tmp_path).folder
    for name in {"metadata.json", "report.json", "pieces.json", "reuse.json"} - {whole}:
        (folder / name).write_text(text)
    is_lost = whole == "metadata.json"
    expected = dict.fromkeys(GIVEN, "train") if is_lost else GIVEN
    assert splits(building.build(root, tmp_path)) == expected
    assert ("drawn anew" in caplog.text) == is_lost


def test_a_damaged_report_that_still_parses_is_not_believed(root, tmp_path):
    file = BuiltDataset.find("mine", tmp_path).folder / "report.json"
    report = json.loads(file.read_text())
    report["kept"][0]["split"] = "test"
    file.write_text(json.dumps(report))
    assert splits(building.build(root, tmp_path)) == GIVEN


@pytest.mark.parametrize(("name", "pitch"), [("test/a", 72), ("renamed", 60)])
def test_a_dataset_of_the_first_release(tmp_path, name, pitch):
    shutil.copytree(V1 / "mt3_corpus", tmp_path / "mt3_corpus")
    root = tmp_path / "in"
    building.with_noise(root, "old", notes((0.1, 0.2, pitch)), 0.24)
    building.with_noise(root, "new", tune(0, 5), 2)
    (root / "manifest.csv").write_text(
        f"id,audio,labels\n{name},old.wav,old.mid\nb,new.wav,new.mid"
    )
    assert splits(building.build(root, tmp_path, "kept")) == {name: "test", "b": "train"}
