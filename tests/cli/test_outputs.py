"""The commands replace only their own outputs, and keep even those when the disk is full."""

import json
import pathlib

import pytest
from matplotlib.figure import Figure

from mt3_events.cli.main import main
from mt3_events.inspection import picture
from tests.support import building, tokenizing
from tests.support.disks import full_disk
from tests.support.texts import read, words, write

X = words(0, 101)
ADD = "vocab add tokenizer.json --words words.txt --out grown.json"
# Each command, the file that it writes, and a flag that changes the file.
OUTPUTS = [
    ("dedup-text texts --out clean", "clean/b.jsonl", "--keep none"),
    ("dedup-text texts --out all.jsonl", "all.jsonl", "--keep none"),
    (ADD, "grown.json", "--with-space"),
    ("vocab learn music --out merges.json --merges 60", "merges.json", "--merges 50"),
    ("audit music", "audit.html", "--json"),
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
@pytest.mark.parametrize("content", ['{"text": "mine"}\n', "[mine"])
def test_a_file_of_the_user_stays(capsys, command, name, content):
    save(name, content)
    before = files()
    assert run(command) == 1
    assert f"{name} exists, and is not as" in capsys.readouterr().err
    assert files() == before


@pytest.mark.parametrize(("command", "name", "flag"), OUTPUTS)
def test_an_earlier_output_is_replaced_unless_the_disk_is_full(capsys, command, name, flag):
    save(name, "")  # As `mktemp` leaves it.
    assert run(command) == 0
    assert run(f"{command} {flag}") == 0
    before = files()
    with full_disk(len(before[pathlib.Path(name)]) // 2):
        assert run(command) == 1
    # Merges are learnt through scratch files, which are larger than they are.
    named = "" if name == "merges.json" else name
    assert f"{named}: cannot be written: File too large" in capsys.readouterr().err
    assert files() == before


@pytest.mark.parametrize(("command", "name"), [output[:2] for output in OUTPUTS[:3]])
def test_an_output_that_the_user_edited_stays(command, name):
    assert run(command) == 0
    save(name, pathlib.Path(name).read_text("utf-8").replace('"id": 0', '"id": 7'))
    before = files()
    assert run(command) == 1
    assert files() == before


@pytest.mark.parametrize(
    "command",
    [
        "vocab add tokenizer.json --words words.txt --out words.txt",
        "vocab add tokenizer.json --words words.txt --out .",
        "vocab add tokenizer.json --words words.txt --corpus texts --out texts/a.jsonl",
        "dedup-text texts --tokenizer tokenizer.json --out tokenizer.json",
        "dedup-text texts --out bucket://clean",
        "demo --out words.txt",
        "demo --out texts",
    ],
)
def test_an_input_is_no_output(command):
    before = files()
    assert run(command) == 1
    assert files() == before


def test_texts_of_the_first_release_are_replaced():
    save("texts/c.txt", "one\r\ntwo")
    save("clean/c.txt", "one\ntwo")
    rows = [{"id": 0, "text": X}, {"id": 1, "text": ""}]
    lines = [json.dumps(row | {"long": "é" * 500}, ensure_ascii=False) + "\n" for row in rows]
    save("clean/b.jsonl", "".join(lines))
    assert run("dedup-text texts --out clean") == 0
    assert pathlib.Path("clean/c.txt").read_bytes() == b"one\r\ntwo"
    assert read(pathlib.Path("clean/b.jsonl")) == [X, ""]


def test_a_tokenizer_of_the_first_release_is_replaced():
    assert run(ADD) == 0
    report = json.loads(pathlib.Path("grown.report.json").read_text())
    del report["digest"]
    save("grown.report.json", json.dumps(report))
    assert run(f"{ADD} --with-space") == 0


def test_the_earlier_output_of_a_dropped_document_goes():
    save("texts/c.txt", X)
    assert run("dedup-text texts --out clean --min-length 200") == 0
    assert run("dedup-text texts --out clean --drop-empty") == 0
    assert not pathlib.Path("clean/c.txt").exists()


def test_inspect(demo_data, capsys):
    command = f"inspect small_notes_test --data-dir {demo_data} --examples 1 --out a.png"
    Figure().savefig("a.png")
    assert run(command) == 1
    assert "a.png exists, and is not as" in capsys.readouterr().err
    Figure(figsize=(11, 7), dpi=100).savefig("a.png")  # As the first release drew it.
    assert run(command) == 0
    before = files()
    with full_disk(1000):
        assert run(command) == 1
    assert "a.png: cannot be written" in capsys.readouterr().err
    assert files() == before


@pytest.mark.parametrize("name", ["a.png", "a.JPG", "a.pdf", "a.svg"])
def test_a_picture_is_known_again(name):
    path = pathlib.Path(name)
    Figure(figsize=(1, 1)).savefig(path)
    assert not picture.is_own_picture(path)
    picture.save(Figure(figsize=(1, 1)), path)
    assert picture.is_own_picture(path)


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
