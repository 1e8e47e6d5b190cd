import importlib.util
import os
import pathlib

import pytest
from apache_beam.io.localfilesystem import LocalFileSystem
from etils import epath

import mt3_events as me
from mt3_events.cli.main import main
from mt3_events.files.skipped import SkippedFiles
from mt3_events.parallel.workers import Workers
from mt3_events.texts import cut_plan, output_files, text_parts
from mt3_events.texts.text_options import TextOptions
from tests.support import tokenizing
from tests.support.texts import read, words, write

X = words(0, 300)


# A bucket for Beam and for epath. The system reads `pail://a` as the local folder `pail:/a`.
class PailFileSystem(LocalFileSystem):
    @classmethod
    def scheme(cls):
        return "pail"


@epath.register_path_cls("pail://")
class PailPath(type(epath.Path("."))):
    def __fspath__(self):
        return super().__fspath__().replace("pail:/", "pail://")

    def mkdir(self, mode=None, **options):
        if mode is not None:
            raise NotImplementedError("Buckets have no modes")
        super().mkdir(**options)


class FarWorkers(Workers):
    """Works in another directory, as a remote worker does."""

    def map(self, work, items, local="serial"):
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir("elsewhere")
            return iter([work(item) for item in items])


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "in/a.jsonl", [X, X])


def test_a_bucket_holds_the_scratch_files():
    beam = ["--beam-pipeline-options", "runner=FnApiRunner,temp_location=pail://scratch"]
    assert main(["dedup-text", "in", "--out", "out.jsonl", *beam]) == 0
    assert read(pathlib.Path("out.jsonl")) == [X, ""]
    assert os.listdir("pail:/scratch") == []


def test_workers_need_no_working_directory(tmp_path):
    os.mkdir("elsewhere")
    (tmp_path / "in/b.txt").write_text(X)
    tokenizing.train(tmp_path / "tokenizer.json", "pairs")
    parts = text_parts.find_parts([pathlib.Path("in")], "text", SkippedFiles())
    with FarWorkers(["--temp_location=scratch"]) as pool:
        assert pathlib.Path(pool.folder).parent == tmp_path / "scratch"
        jobs, _ = cut_plan.plan(parts, TextOptions(tokenizer="tokenizer.json"), pool)
        output_files.write(jobs, parts, pathlib.Path("out"), pool)
    assert read(tmp_path / "out/a.jsonl") == [X, ""]
    assert (tmp_path / "out/b.txt").read_text() == ""


def test_an_unknown_file_system_is_named():
    with pytest.raises(me.InputError, match="nothing://a is on no file system"):
        Workers(["--temp_location=nothing://a"])


@pytest.mark.skipif(bool(importlib.util.find_spec("apitools")), reason="the extra gcp is installed")
def test_google_cloud_names_its_extra():
    with pytest.raises(me.InputError, match=r"pip install 'apache-beam\[gcp\]'"):
        Workers(["--runner=DataflowRunner", "--temp_location=scratch"])
