"""These fail if TFDS changes something that the builders override."""

import inspect

import pytest
import tensorflow_datasets as tfds
from tensorflow_datasets.core.utils.file_utils import Permissions

from mt3_events.datasets import CorpusConfig, DedupText, Mt3Corpus
from tests.support import building, texts


@pytest.mark.parametrize(
    "method", ["download_and_prepare", "_create_builder_config", "_download_and_prepare"]
)
def test_an_override_takes_what_tfds_passes(method):
    theirs = inspect.signature(getattr(tfds.core.DatasetBuilder, method))
    assert list(inspect.signature(getattr(Mt3Corpus, method)).parameters) == list(theirs.parameters)


def test_a_config_may_have_any_name_and_also_the_predefined_one(tmp_path):
    assert Mt3Corpus(config="new:1.0.0", data_dir=tmp_path).builder_config.name == "new"
    config = CorpusConfig(name="default", dedup="off")
    assert Mt3Corpus(config=config, data_dir=tmp_path).builder_config is config


def test_a_builder_describes_what_it_has_just_built(tmp_path):
    builder = DedupText(data_dir=tmp_path)
    for field in "first", "second":
        file = texts.write(tmp_path / "a.jsonl", ["a"], **{field: 1})
        builder.download_and_prepare(download_config=tfds.download.DownloadConfig(manual_dir=file))
        (row,) = builder.as_dataset("train")
        assert set(row) == set(builder.info.features) == {"id", "text", field}


def test_permissions_are_followed_and_unknown_arguments_refused(tmp_path):
    building.piece(tmp_path / "in", "a", 0)
    builder = Mt3Corpus(data_dir=tmp_path)
    config = tfds.download.DownloadConfig(manual_dir=tmp_path / "in")
    with pytest.raises(TypeError, match="manual_dir"):
        builder.download_and_prepare(manual_dir=tmp_path / "in")
    builder.download_and_prepare(download_config=config, permissions=Permissions(mode=0o700))
    assert (tmp_path / "mt3_corpus/default/1.0.0").stat().st_mode & 0o777 == 0o700
