"""Each piece's scores, its picture, and the comparison of two runs."""

import json
import pathlib

import matplotlib.image
import numpy as np
import pytest
import scipy.stats

import mt3_events as me
from mt3_events.cli.main import main
from mt3_events.corpora import synthetic
from mt3_events.metrics import results
from mt3_events.training import evaluation_files


@pytest.fixture(autouse=True)
def _runs(tmp_path, monkeypatch):
    """In the run `a`, piece n lacks 10 n notes. In `b` it lacks 4 n."""
    monkeypatch.chdir(tmp_path)
    for folder, step in ("truth", 0), ("a", 10), ("b", 4):
        pathlib.Path(folder).mkdir()
        for number in 2, 0, 3, 1:
            me.write_midi(synthetic.compose(number)[step * number :], f"{folder}/${number}$.mid")


def run(capsys, command, status=0):
    assert main(command.split()) == status
    return capsys.readouterr()


def test_pieces_come_worst_first_and_the_worst_is_drawn(capsys):
    printed = run(capsys, "score truth a --save a.json --draw worst")
    rows = printed.out.partition("worst first")[2].splitlines()[1:]
    assert [row.split()[0] for row in rows] == list(results.load("a.json"))
    assert list(results.load("a.json")) == ["$3$", "$2$", "$1$", "$0$"]
    assert "Picture of $3$" in printed.err

    def num_red_pixels():
        red, green, _, _ = matplotlib.image.imread("comparison.png")[:, :1000].T
        return np.count_nonzero((red > 0.8) & (green < 0.4))

    assert num_red_pixels() > 500
    run(capsys, "score truth a --draw $0$ --overwrite")
    assert num_red_pixels() == 0


def test_the_interval_is_that_of_a_paired_t_test(capsys):
    for name in "ab":
        run(capsys, f"score truth {name} --save {name}.json")
    first, second = (results.load(f"{name}.json") for name in "ab")
    values = [[scores[piece]["Onset F1"] for piece in first] for scores in (second, first)]
    row = json.loads(run(capsys, "compare a.json b.json --json").out)["Onset F1"]
    assert row["interval"] == pytest.approx(scipy.stats.ttest_rel(*values).confidence_interval())
    assert (row["num_pieces"], row["num_higher"], row["num_lower"]) == (4, 3, 0)

    del second["$1$"]
    second["$2$"]["Reference notes"] = 3
    evaluation_files.write("model/inference_eval", "a_notes_validation", 9, first)
    evaluation_files.write("model/inference_eval", "a_notes_validation", 10, second)
    evaluation_files.write("model/inference_eval", "a_notes_test", 10, first)
    printed = run(capsys, "compare a.json model")
    assert "in one run only: 1, such as '$1$'" in printed.err
    assert "an excerpt's: 1, such as '$2$'" in printed.err
    assert printed.out.splitlines()[1].split()[-3:] == ["2", "1", "0"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("score truth a --save mine.json", "mine.json exists"),
        ("score truth a --save a.json", "pass --overwrite"),
        ("score truth a --save truth/$0$.mid --overwrite", "is an input"),
        ("score truth a --save a/$0$.mid --overwrite", "is an input"),
        ("score truth/$0$.mid a/$0$.mid --save a/$0$.mid --overwrite", "is an input"),
        ("score truth a --draw 5", "no such piece"),
        ("score truth a --draw worst --picture a.txt", "--picture a.txt"),
        ("compare mine.json a.json", "holds no scores by piece"),
        ("compare a.json b", "holds no scores by piece"),
        ("compare a.json a.json --score F1", "The nearest are"),
    ],
)
def test_a_mistake_is_named(capsys, command, message):
    pathlib.Path("mine.json").write_text('{"Onset F1": 1}')
    run(capsys, "score truth a --save a.json")
    assert message in run(capsys, command, status=1).err


def test_pieces_with_no_notes_give_no_empty_table(capsys):
    me.write_midi(me.Notes([], [], []), "silent.mid")
    run(capsys, "score silent.mid silent.mid --save a.json")
    assert "no reference notes" in run(capsys, "compare a.json a.json", status=1).err
