"""These fail if TFDS changes the modules that it does not export and `tfds_sources` uses."""

import pytest
import tensorflow_datasets as tfds

from mt3_events.datasets import tfds_sources
from mt3_events.datasets.tfds_overrides import Info

TEXTS = ["one", "twó", ""]


class Lines(tfds.core.GeneratorBasedBuilder, skip_registration=True):
    VERSION = "1.2.0"

    def _info(self):
        features = tfds.features.FeaturesDict({"text": tfds.features.Text()})
        return Info(builder=self, features=features, disable_shuffling=True)

    def _split_generators(self, _):
        return {"train": self._generate_examples()}

    def _generate_examples(self):
        for number, text in enumerate(TEXTS):
            yield number, {"text": text}


@pytest.mark.parametrize("file_format", ["tfrecord", "array_record", "parquet"])
def test_a_dataset_is_opened_by_name_and_read_in_order(tmp_path, file_format):
    config = tfds.download.DownloadConfig(try_download_gcs=False)
    Lines(data_dir=tmp_path, file_format=file_format).download_and_prepare(download_config=config)
    for name in "lines", "lines:1.*.*":
        info = tfds_sources.open_dataset(name, tmp_path)
        assert info.full_name == "lines/1.2.0"
    (shard,) = tfds_sources.shards(info, "text")
    assert [text.decode() for text, _ in shard.documents()] == TEXTS
