import gzip
import json
import os

import pytest
import sentencepiece
import tokenizers

from mt3_events.cli.main import main
from tests.support.texts import byterange_options, read, words, write

X = words(0, 101)


@pytest.fixture
def clean(tmp_path):
    def run(texts, *options):
        source = write(tmp_path / "in.jsonl", texts)
        out = tmp_path / "out.jsonl"
        command = ["dedup-text", source, "--out", out, "--overwrite", *options]
        assert main(list(map(str, command))) == 0
        return read(out)

    return run


def counts(printed, split="train"):
    names, *rows = (line.replace(",", "").split() for line in printed.splitlines())
    row = next(row for row in rows if row[0] == split)
    return dict(zip(names[1:], map(int, row[1:]), strict=True))


def test_only_the_repeat_is_cut(clean):
    assert clean([f"A{X}B", f"C{X}D"]) == [f"A{X}B", "CD"]
    assert clean([f"A{X}B", f"C{X}D"], "--keep", "none") == ["AB", "CD"]
    assert clean([f"A{X}B", f"C{X}D"], "--min-length", 102) == [f"A{X}B", f"C{X}D"]


def test_a_character_that_is_partly_repeated_stays(clean):
    # The first pair shares its last byte, and the second its first.
    assert clean([f"é{X}é", f"©{X}è"])[1] == "©è"


def test_one_of_two_equal_documents_survives(clean, capsys):
    assert clean([X, X, ""]) == [X, "", ""]
    assert counts(capsys.readouterr().out) == {
        "documents": 3,
        "changed": 1,
        "emptied": 1,
        "bytes": 202,
        "repeated": 101,
        "removed": 101,
    }
    assert clean([X, X, ""], "--drop-empty") == [X, ""]


def test_evaluation_splits_are_protected(tmp_path, capsys):
    write(tmp_path / "in/a-train.jsonl", [f"A{X}B"], more={"x": [1.5, None]})
    write(tmp_path / "in/val/b.jsonl", [X, X])
    write(tmp_path / "in/test.jsonl", [X])
    assert main(["dedup-text", str(tmp_path / "in"), "--out", str(tmp_path / "out")]) == 0
    row = json.loads((tmp_path / "out/a-train.jsonl").read_text())
    assert row == {"id": 0, "text": "AB", "more": {"x": [1.5, None]}}
    assert read(tmp_path / "out/val/b.jsonl") + read(tmp_path / "out/test.jsonl") == [X] * 3
    assert "202 bytes in 2 documents of validation are also in test" in capsys.readouterr().err


def test_gzipped_and_text_files_keep_their_kind(tmp_path):
    source = write(tmp_path / "in/a.jsonl", [X])
    (tmp_path / "in/b.jsonl.gz").write_bytes(gzip.compress(source.read_bytes()))
    (tmp_path / "in/c\n.txt").write_text(f"\ufeff1{X}2", "utf-8")
    assert main(["dedup-text", str(tmp_path / "in"), "--out", str(tmp_path / "out")]) == 0
    assert json.loads(gzip.decompress((tmp_path / "out/b.jsonl.gz").read_bytes()))["text"] == ""
    assert (tmp_path / "out/c\n.txt").read_text("utf-8") == "\ufeff12"


def test_several_inputs_are_joined_in_one_gzipped_file(tmp_path):
    first = write(tmp_path / "a.jsonl", [X])
    second = write(tmp_path / "b.jsonl", [f"1{X}2"])
    out = tmp_path / "out/all.jsonl.gz"
    assert main(["dedup-text", str(first), str(second), "--out", str(out)]) == 0
    lines = gzip.decompress(out.read_bytes()).splitlines()
    assert [json.loads(line)["text"] for line in lines] == [X, "12"]
    assert os.listdir(out.parent) == [out.name]


def test_a_folder_keeps_its_other_files_and_no_draft(tmp_path):
    write(tmp_path / "in/a.jsonl", ["new"])
    other = write(tmp_path / "out/b.jsonl", ["other"])
    write(tmp_path / "out/a.jsonl", ["old"])
    command = ["dedup-text", str(tmp_path / "in"), "--out", str(tmp_path / "out")]
    assert main([*command, "--overwrite"]) == 0
    assert read(tmp_path / "out/a.jsonl") + read(other) == ["new", "other"]
    assert list(tmp_path.rglob(".*")) == []


def test_lengths_in_tokens(clean, tmp_path):
    vocabulary = {word: number for number, word in enumerate(["?", "é", "bb", "c", "d"])}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, "?"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    tokenizer.save(str(tmp_path / "t.json"))
    texts = ["é bb c", "d é  bb c d", "bb c"]
    left = clean(texts, "--tokenizer", tmp_path / "t.json", "--min-length", 3)
    assert left == ["é bb c", "d  d", "bb c"]


def test_lengths_in_sentencepiece_tokens(clean, tmp_path):
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["é bb c d"]),
        model_prefix=str(tmp_path / "s"),
        model_type="word",
        vocab_size=7,
        minloglevel=2,
    )
    texts = ["é bb c", "d é bb c d", "bb c"]
    left = clean(texts, "--tokenizer", tmp_path / "s.model", "--min-length", 3)
    assert left == ["é bb c", "d d", "bb c"]


def test_byteranges_cut_nothing_after_their_end(clean, tmp_path):
    options = byterange_options(tmp_path, [108, 103], (4, 107), (121, 222))
    assert clean([f"{X}1234567", f"C{X}D"], *options) == ["1234567", "CD"]


@pytest.mark.parametrize(
    ("lengths", "span", "message"),
    [
        ([101], (6, 107), "lists 1 documents"),
        ([101, 100], (6, 107), "document 2 has another length"),
        ([101, 101], (6, 999), "line 3 is no range"),
        ([101, 101], (6, 107), "occurs only once"),
    ],
)
def test_byteranges_of_other_data_are_refused(tmp_path, capsys, lengths, span, message):
    source = write(tmp_path / "in.jsonl", [X, words(1, 101)])
    options = byterange_options(tmp_path, lengths, span)
    assert main(["dedup-text", str(source), "--out", str(tmp_path / "o.jsonl"), *options]) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "o.jsonl").exists()


@pytest.mark.parametrize(
    ("content", "out", "message"),
    [
        (b'{"text": "a"}\n{"text": ', "o", "in.jsonl: line 2"),
        (b'{"body": "a"}', "o", "found: body"),
        (b'{"id": 1}', "o", "line 1: it has no field 'text'"),
        (b'{"text": null}', "o", "line 1: 'text' is null; expected a string"),
        (b'{"text": "\\ud800"}', "o", "in.jsonl: line 1"),
        (b'{"text": "\xff"}', "o", "line 1 is not UTF-8"),
        (b'{"text": "a"}', "in.jsonl", "overlap; choose another place"),
    ],
)
def test_a_mistake_gets_one_line(tmp_path, capsys, content, out, message):
    (tmp_path / "in.jsonl").write_bytes(content)
    assert main(["dedup-text", str(tmp_path / "in.jsonl"), "--out", str(tmp_path / out)]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert (tmp_path / "in.jsonl").read_bytes() == content


def test_the_search_equals_the_reference_tool(shared, tmp_path, capsys):
    stem = shared / "reference/text/handbook"
    files = ["--size-file", f"{stem}.train.size"]
    files += ["--byterange-file", f"{stem}.train.remove.byterange"]
    for name, options in ("a.jsonl", ["--keep", "none"]), ("b.jsonl", files):
        assert main(["dedup-text", f"{stem}.jsonl", "--out", str(tmp_path / name), *options]) == 0
        assert counts(capsys.readouterr().out)["repeated"] == 252_624
    assert read(tmp_path / "a.jsonl") == read(tmp_path / "b.jsonl")
