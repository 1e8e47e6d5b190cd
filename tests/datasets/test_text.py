import json

import numpy as np
import pytest
import tensorflow_datasets as tfds

import mt3_events as me
from mt3_events.cli.main import main
from mt3_events.datasets import DedupText, DedupTextConfig, tfds_sources
from mt3_events.datasets.tfds_overrides import Info
from tests.support import building
from tests.support.texts import byterange_options, words, write

X = words(0, 120)


def load(data_dir, split="train", name="default"):
    config = tfds.ReadConfig(interleave_cycle_length=1)
    builder = tfds.builder_from_directory(data_dir / "dedup_text" / name / "1.0.0")
    return list(builder.as_dataset(split, read_config=config).as_numpy_iterator())


def prepare(data_dir, splits, file_format="tfrecord", num_shards=3):
    """Returns a builder of TFDS's own, with the text in a nested feature."""
    features = {"page": {"body": tfds.features.Text()}, "tags": tfds.features.Sequence(np.int64)}

    class Pages(tfds.core.GeneratorBasedBuilder, skip_registration=True):
        VERSION = "1.0.0"

        def _info(self):
            return Info(builder=self, features=tfds.features.FeaturesDict(features))

        def _split_generators(self, _):
            return {split: self._generate_examples(texts) for split, texts in splits.items()}

        def _generate_examples(self, texts):
            for i, text in enumerate(texts):
                yield i, {"page": {"body": text}, "tags": [i] * 2}

    builder = Pages(data_dir=data_dir, file_format=file_format)
    builder.download_and_prepare(
        download_config=tfds.download.DownloadConfig(num_shards=num_shards, try_download_gcs=False)
    )
    return builder


def test_tfds_build_keeps_splits_fields_and_order(tmp_path):
    write(tmp_path / "in/train/a.jsonl", [f"1{X}2", "b"], score=0.1, meta={"a": 1})
    write(tmp_path / "in/train/b.jsonl", ["c"], score=2)
    write(tmp_path / "in/test/a.jsonl", [X], score=3)
    done = building.tfds_build("dedup_text", tmp_path / "in", tmp_path, {"name": "mine"})
    assert done.returncode == 0, done.stderr
    rows = tfds.load("dedup_text/mine", data_dir=tmp_path, split="train").as_numpy_iterator()
    assert [(r["text"], r["id"], r["score"], json.loads(r["meta"])) for r in rows] == [
        (b"12", 0, 0.1, {"a": 1}),
        (b"b", 1, 0.1, {"a": 1}),
        (b"c", 0, 2, None),
    ]
    assert load(tmp_path, "test", "mine")[0]["text"] == X.encode()


@pytest.mark.parametrize("file_format", ["tfrecord", "array_record"])
def test_a_prepared_dataset_keeps_its_other_features_and_order(tmp_path, file_format):
    splits = {"train": [f"{chr(65 + i)}{X}{i}" for i in range(9)], "test": [X] * 3}
    prepare(tmp_path, splits, file_format)
    DedupText.build(
        None, DedupTextConfig(name="default", source="pages", text_key="page/body"), tmp_path
    )
    plain = prepare(tmp_path / "plain", splits)
    order = [row["tags"][0] for row in plain.as_dataset("train").as_numpy_iterator()]
    assert [(row["page"]["body"].decode(), row["tags"].tolist()) for row in load(tmp_path)] == [
        (f"{chr(65 + i)}{i}", [i, i]) for i in order
    ]
    assert [row["page"]["body"].decode() for row in load(tmp_path, "test")] == [X] * 3


def test_byteranges_follow_the_order_of_tfds_load(tmp_path):
    source = prepare(tmp_path, {"train": [X + "." * i for i in range(60)]})
    texts = [row["page"]["body"] for row in source.as_dataset("train").as_numpy_iterator()]
    first = sum(len(text) + 6 for text in texts[:20]) + 6
    options = byterange_options(tmp_path, map(len, texts), (first, first + len(X)))
    command = ["dedup-text", source.data_dir, "--out", str(tmp_path), "--text-key", "page/body"]
    assert main(command) == 0
    assert main([*command, *options]) == 1  # The dataset exists.
    assert main([*command, *options, "--overwrite"]) == 0
    texts[20] = texts[20][len(X) :]
    rows = tfds.load("dedup_text/default", data_dir=tmp_path, split="train").as_numpy_iterator()
    assert [row["page"]["body"] for row in rows] == texts


def test_other_options_or_files_replace_the_data(tmp_path):
    given = write(tmp_path / "a.jsonl", [X, X])
    for keep, texts, left in (
        ("first", None, [X, ""]),
        ("none", None, ["", ""]),
        ("none", "ab", "ab"),
    ):
        if texts:
            write(given, texts)
        DedupText.build(given, DedupTextConfig(name="default", keep=keep), tmp_path)
        assert [row["text"].decode() for row in load(tmp_path)] == list(left)


def test_a_wrong_source_or_key_is_named(tmp_path):
    prepare(tmp_path, {"train": "abc"})
    for source, message in ("pagez", "pagez is no dataset"), ("pages", "it has page/body"):
        with pytest.raises(me.InputError, match=message):
            DedupText.build(None, DedupTextConfig(name="a", source=source), tmp_path)


def test_eval_stays_whole(tmp_path):
    for folder in "train", "eval":
        write(tmp_path / "in" / folder / "a.jsonl", [X])
    DedupText.build(tmp_path / "in", DedupTextConfig(name="default"), tmp_path)
    assert [row["text"].decode() for row in load(tmp_path, "validation")] == [X]


def test_the_splits_of_a_prepared_dataset_follow_the_same_names(tmp_path):
    prepare(tmp_path, {"train": [X], "testset": [X], "challenge": [X]}, num_shards=1)
    config = DedupTextConfig(name="default", source="pages", text_key="page/body")
    DedupText.build(None, config, tmp_path)
    assert load(tmp_path, "testset")[0]["page"]["body"].decode() == X
    assert load(tmp_path, "challenge")[0]["page"]["body"].decode() == X


def test_a_build_keeps_a_file_that_the_user_put_in_the_dataset(tmp_path):
    given = write(tmp_path / "a.jsonl", [X])
    DedupText.build(given, DedupTextConfig(name="default"), tmp_path)
    mine = write(tmp_path / "dedup_text/default/1.0.0/mine.jsonl", ["mine"])
    with pytest.raises(me.InputError, match=r"mine\.jsonl is no part of the dataset"):
        DedupText.build(given, DedupTextConfig(name="default", keep="none"), tmp_path)
    assert mine.exists()


def test_the_shards_of_a_relative_source_are_absolute(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    prepare(tmp_path, {"train": "abc"}, num_shards=1)
    (shard,) = tfds_sources.shards(tfds_sources.open_dataset("pages/1.0.0", tmp_path), "page/body")
    monkeypatch.chdir(tmp_path.parent)
    assert sorted(text for text, _ in shard.documents()) == [b"a", b"b", b"c"]
