"""Two Beam workers give what one machine gives."""

import tensorflow as tf

from mt3_events.cli.main import main
from mt3_events.datasets import DedupText, DedupTextConfig
from mt3_events.dedup import find_repeats
from tests.support import building
from tests.support.building import BEAM
from tests.support.texts import words, write

# Each of a build's many stages would load TensorFlow in new processes. Dask's tests have those.
IN_THREADS = BEAM.replace("multi_processing", "multi_threading")


def stored(data_dir):
    """The examples, and not their bytes: each process writes features in an order of its own."""
    (report,), shards = data_dir.rglob("report.json"), list(data_dir.rglob("*.tfrecord*"))
    assert len(shards) > 2
    records = {path.name: tf.data.TFRecordDataset(path).as_numpy_iterator() for path in shards}
    examples = {
        name: list(map(tf.train.Example.FromString, some)) for name, some in records.items()
    }
    return examples, report.read_text()


def test_the_search():
    documents = [(words(i % 7, 300) + words(i, 50)).encode() for i in range(30)]
    found = find_repeats(documents, 40, pipeline_options=[f"--{o}" for o in BEAM.split(",")])
    assert found == find_repeats(documents, 40)
    assert all(found[7:])


def test_the_music_builder(demo_corpus, demo_data, tmp_path):
    command = ["build", str(demo_corpus), "--name", "small", "--data-dir", str(tmp_path)]
    assert main([*command, "--beam-pipeline-options", IN_THREADS]) == 0
    assert stored(tmp_path) == stored(demo_data / "mt3_corpus/small")


def test_the_text_builder(tmp_path):
    for number, name in enumerate(["train/a", "train/b", "test/c"]):
        write(tmp_path / f"in/{name}.jsonl", [words(number + i, 200) for i in range(4)])
    DedupText.build(tmp_path / "in", DedupTextConfig(name="a"), tmp_path / "alone")
    more = ["--beam_pipeline_options", IN_THREADS]
    done = building.tfds_build(
        "dedup_text", tmp_path / "in", tmp_path / "beam", {"name": "a"}, *more
    )
    assert done.returncode == 0, done.stderr
    assert stored(tmp_path / "beam") == stored(tmp_path / "alone")
