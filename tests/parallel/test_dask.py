import pytest

from mt3_events.stored.built import BuiltDataset
from tests.support import building, texts

pytest.importorskip("distributed")


def run_twice(folder, command):
    """Runs a command alone and on Dask, each in its own folder, and returns what each printed."""
    dask = ["--beam-pipeline-options", f"runner=DaskRunner,temp_location={folder}/scratch"]
    printed = []
    for name, flags in [("alone", []), ("dask", dask)]:
        (folder / name).mkdir()
        done = building.python("-m", "mt3_events", *command, *flags, cwd=folder / name)
        assert done.returncode == 0, done.stderr
        printed.append((done.stdout + done.stderr).replace(str(folder / name), ""))
    return printed


def test_a_build_gives_the_same_records_and_prints_no_more(demo_corpus, tmp_path):
    alone, dask = run_twice(tmp_path, ["build", demo_corpus, "--name", "a", "--data-dir", "data"])
    assert alone == dask

    def records(name):
        dataset = BuiltDataset.find("a", tmp_path / name / "data")
        return [shard.read_bytes() for shard in sorted(dataset.folder.glob("*.tfrecord-*"))]

    assert records("alone") == records("dask") != []


def test_texts_lose_the_same_passages(tmp_path):
    passage = texts.words(0, 300)
    texts.write(tmp_path / "in/a.jsonl", [passage, f"Before. {passage} After."])
    run_twice(tmp_path, ["dedup-text", tmp_path / "in", "--out", "out"])
    kept = texts.read(tmp_path / "dask/out/a.jsonl")
    assert kept == texts.read(tmp_path / "alone/out/a.jsonl")
    assert sum(passage in text for text in kept) == 1
