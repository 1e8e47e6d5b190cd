import pytest

from mt3_events.cli.main import main
from tests.support.texts import words, write

X = words(0, 101)


@pytest.fixture
def is_cut(tmp_path):
    """Returns whether the second of two equal files is cut."""

    def run(first, second):
        for name in first, second:
            write(tmp_path / "in" / name, [X, X])
        assert main(["dedup-text", str(tmp_path / "in"), "--out", str(tmp_path / "out")]) == 0
        return (tmp_path / "out" / second).read_text().count(X) < 2

    return run


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("train/a.jsonl", "eval/a.jsonl"),
        ("Training/a.txt", "Evaluation/en/a.txt"),
        ("train_set/a.jsonl", "test-data/a.jsonl"),
        ("train.jsonl", "devset.jsonl"),
        ("wiki.train.txt", "wiki.valid.txt"),
    ],
)
def test_evaluation_stays_whole(is_cut, capsys, first, second):
    assert not is_cut(first, second)
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(
    ("first", "second", "named"),
    [
        ("train/a.jsonl", "holdout/a.jsonl", "holdout/"),
        ("train.jsonl", "benchmark.jsonl", "benchmark.jsonl"),
        ("fit/a.txt", "heldout/a.txt", "heldout/"),
        ("test-clean/a.txt", "test-clean/b.txt", "test-clean/"),
        ("a.txt", "c4_test.txt", "c4_test.txt"),
        ("train/a.jsonl", "train/validation.jsonl", "train/validation.jsonl"),
    ],
)
def test_a_split_in_doubt_is_asked_for(tmp_path, capsys, first, second, named):
    for name in first, second:
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / name).write_text('{"text": "a"}')
    assert main(["dedup-text", str(tmp_path / "in"), "--out", str(tmp_path / "out")]) == 1
    assert f"The split of {named} is in doubt" in capsys.readouterr().err


def test_plain_shards_need_no_warning(is_cut, capsys):
    assert is_cut("0.jsonl", "1.jsonl")
    assert capsys.readouterr().err == ""
