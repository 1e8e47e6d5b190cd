"""The commands replace no file without --overwrite, and none when the disk is full."""

import pathlib
import re

import pytest

from mt3_events.cli.main import main
from tests.support import building, tokenizing
from tests.support.disks import full_disk
from tests.support.texts import words, write

X = words(0, 101)
ADD = "vocab add tokenizer.json --words words.txt --out grown.json"
# Each command, the file that it writes, and a flag that changes the file.
OUTPUTS = [
    ("dedup-text texts --out clean", "clean/b.jsonl", "--keep none"),
    ("dedup-text texts --out all.jsonl", "all.jsonl", "--keep none"),
    (ADD, "grown.json", "--with-space"),
]


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch, demo_corpus):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "texts/a.jsonl", ["a"])
    write(tmp_path / "texts/b.jsonl", [X, X], long="é" * 500)
    tokenizing.train(tmp_path / "tokenizer.json", "pairs")
    (tmp_path / "words.txt").write_text("中文\n", "utf-8")
    (tmp_path / "music").symlink_to(demo_corpus)


def run(command):
    return main(command.split())


def files():
    return {path: path.read_bytes() for path in pathlib.Path().rglob("*") if path.is_file()}


def save(name, text):
    pathlib.Path(name).parent.mkdir(exist_ok=True)
    pathlib.Path(name).write_text(text, "utf-8")


@pytest.mark.parametrize(
    ("command", "name"), [(ADD, "grown.report.json"), *(output[:2] for output in OUTPUTS)]
)
@pytest.mark.parametrize("content", ['{"text": "mine"}\n', ""])
def test_a_file_stays_without_overwrite(capsys, command, name, content):
    save(name, content)
    before = files()
    assert run(command) == 1
    assert f"{name} exists; name another output, or pass --overwrite" in capsys.readouterr().err
    assert files() == before


@pytest.mark.parametrize(("command", "name", "flag"), OUTPUTS)
def test_overwrite_replaces_a_file_unless_the_disk_is_full(capsys, command, name, flag):
    save(name, "mine")
    command += " --overwrite"
    assert run(f"{command} {flag}") == 0
    assert pathlib.Path(name).read_bytes() != b"mine"
    before = files()
    with full_disk(len(before[pathlib.Path(name)]) // 2):
        assert run(command) == 1
    # Merges are learnt through scratch files, which are larger than they are.
    named = "" if name == "merges.json" else name
    assert f"{named}: cannot be written: File too large" in capsys.readouterr().err
    assert files() == before


@pytest.mark.parametrize(
    "command",
    [
        "vocab add tokenizer.json --words words.txt --out words.txt",
        "vocab add tokenizer.json --words words.txt --out .",
        "vocab add tokenizer.json --words words.txt --corpus texts --out texts/a.jsonl",
        "dedup-text texts --tokenizer tokenizer.json --out tokenizer.json",
        "dedup-text linked --out texts",
    ],
)
def test_an_input_is_no_output(capsys, command):
    pathlib.Path("linked").mkdir()
    pathlib.Path("linked/b.jsonl").symlink_to("../texts/b.jsonl")
    before = files()
    assert run(f"{command} --overwrite") == 1
    assert re.search("is an input|and the input", capsys.readouterr().err)
    assert files() == before


@pytest.mark.parametrize(
    "command", ["dedup-text texts --out bucket://clean", "demo --out words.txt", "demo --out texts"]
)
def test_a_place_that_cannot_hold_the_output(command):
    before = files()
    assert run(command) == 1
    assert files() == before


def test_the_earlier_output_of_a_dropped_document_goes_only_with_overwrite():
    save("texts/c.txt", X)
    save("clean/c.txt", X)
    assert run("dedup-text texts --out clean --drop-empty") == 1
    assert pathlib.Path("clean/c.txt").exists()
    assert run("dedup-text texts --out clean --drop-empty --overwrite") == 0
    assert not pathlib.Path("clean/c.txt").exists()


def test_a_build_on_a_full_disk_keeps_the_dataset(tmp_path, capsys):
    building.piece(tmp_path / "few", "train/a", 0)
    assert run("build few --name a --data-dir data") == 0
    before = files()
    with full_disk(20_000):
        assert run("build few --name a --data-dir data --no-sustain") == 1
    assert "data/mt3_corpus/a/1.0.0" in capsys.readouterr().err
    assert files() == before


def test_the_demo_on_a_full_disk_names_the_file(capsys):
    with full_disk(20_000):
        assert run("demo --out demo") == 1
    assert "piece_00.wav: cannot be written" in capsys.readouterr().err
