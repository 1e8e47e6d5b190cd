"""`dedup-text` keeps every byte that it does not cut."""

import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mt3_events.cli.main import main
from mt3_events.texts import exact_cuts
from mt3_events.texts.text_parts import JsonLines
from tests.support.texts import words

X = words(0, 101)


@pytest.fixture
def clean(tmp_path):
    def run(contents, *options, out="out"):
        (tmp_path / "in").mkdir()
        for name, content in contents.items():
            (tmp_path / "in" / name).write_bytes(content)
        command = ["dedup-text", str(tmp_path / "in"), "--out", str(tmp_path / out), *options]
        assert main(command) == 0
        return tmp_path / out

    return run


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_text_files(clean, encoding, end):
    def spell(text):
        return ("\ufeff" + text.replace("\n", end)).encode(encoding)

    first = f"1{X}\n{X[::-1]}2\n".encode()
    out = clean(
        {"a.txt": first, "b.txt": spell(f"é\n3{X}\n{X[::-1]}4\nz"), "c.txt": spell("a\nb\n")}
    )
    assert (out / "a.txt").read_bytes() == first
    assert (out / "b.txt").read_bytes() == spell("é\n34\nz")
    assert (out / "c.txt").read_bytes() == spell("a\nb\n")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-be"])
@pytest.mark.parametrize("out", ["out", "a.jsonl"])
def test_json_lines(clean, encoding, out):
    def spell(repeat):
        lines = [
            '\ufeff{"text":"1' + X + '2","n":1.10}\r\n',
            " \r\n",
            '{ "a" : {"text":"}"}, "text":"\\u00E9\\/\\ud83c\\udfb9'
            + repeat
            + '\\n", "n":1e999}\n',
            '{"text": "é"}',
        ]
        return "".join(lines).encode(encoding)

    written = clean({"a.jsonl": spell(X)}, out=out)
    assert (written / "a.jsonl" if written.is_dir() else written).read_bytes() == spell("")


def test_gzipped_files(clean):
    untouched = gzip.compress(b'{"text":"%s"}\r\n' % X.encode(), compresslevel=1, mtime=7)
    out = clean({"a.jsonl.gz": untouched, "b.jsonl": untouched})
    assert (out / "a.jsonl.gz").read_bytes() == untouched
    assert gzip.decompress((out / "b.jsonl").read_bytes()) == b'{"text":""}\r\n'


def test_a_dropped_first_line_leaves_its_byte_order_mark(clean):
    second = f'\ufeff{{"text":"{X}"}}\r\n{{"text":"b"}}'.encode("utf-16-le")
    out = clean({"a.txt": X.encode(), "b.jsonl": second}, "--drop-empty")
    assert (out / "b.jsonl").read_bytes() == '\ufeff{"text":"b"}'.encode("utf-16-le")


def test_joined_files_are_whole_lines_of_utf8(clean):
    contents = {"a.jsonl": b'{"text":"a"}', "b.jsonl": '{"text":"b"}\r\n'.encode("utf-16")}
    assert clean(contents, out="all.jsonl").read_bytes() == b'{"text":"a"}\n{"text":"b"}\r\n'


@given(st.text('a"\\u\n é🎹'), st.lists(st.integers(0, 12), min_size=4, max_size=4), st.booleans())
def test_a_cut_of_the_json_equals_that_of_the_text(tmp_path_factory, text, edges, is_ascii):
    def spell(value):
        return json.dumps({"id": text, "text": value, "more": [text]}, ensure_ascii=is_ascii)

    path = tmp_path_factory.getbasetemp() / "cut.jsonl"
    path.write_bytes(spell(text).encode())
    a, b, c, d = sorted(min(edge, len(text)) for edge in edges)
    lines = exact_cuts.cut_json_lines(JsonLines("train", "", path, "text"), {0: [(a, b), (c, d)]})
    assert list(lines) == [spell(text[a:b] + text[c:d])]
