import csv
import json

import numpy as np
import pytest
import scipy.stats

from mt3_events.cli.main import main
from mt3_events.metrics import results

ODD_NAME = "=a|b_1 & 50%"


def pieces(*values):
    return {f"p{n}": {"Onset F1": value, "piano/Onset F1": value} for n, value in enumerate(values)}


@pytest.fixture(autouse=True)
def _runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for file, name, recipe, seed, test_sets in [
        ("a0", "a0", "a", "0", {"solo": pieces(0.5, 0.7), "band": pieces(0.2)}),
        ("a1", "a1", "a", "1", {"solo": pieces(0.6, 0.8)}),
        ("a1_band", "a1", "a", "1", {"band": pieces(0.4)}),
        ("b", ODD_NAME, "b", "0", {"solo": pieces(0.1, 0.2, 0.9)}),
    ]:
        results.save_run(test_sets, {"name": name, "recipe": recipe, "seed": seed}, file)


def compared(capsys, flags):
    assert main(f"compare a0 a1 a1_band b {flags}".split()) == 0
    return capsys.readouterr()


def test_seeds_share_a_row_on_the_pieces_that_all_runs_have(capsys):
    printed = compared(capsys, "--json")
    assert "solo: left out" in printed.err
    solo, band, other = json.loads(printed.out)["cells"]
    assert (solo["run"], solo["num_seeds"], solo["mean"]) == ("a0, a1", 2, pytest.approx(0.65))
    assert (band["test_set"], band["num_seeds"], band["mean"]) == ("band", 2, pytest.approx(0.3))
    assert (other["num_pieces"], other["mean"]) == (2, pytest.approx(0.15))

    assert other["reach"] == pytest.approx(scipy.stats.t.ppf(0.975, 1) * 0.05)
    welch = scipy.stats.ttest_ind([0.55, 0.75], [0.6, 0.7], equal_var=False)
    assert solo["reach"] == pytest.approx(np.diff(welch.confidence_interval())[0] / 2)


@pytest.mark.parametrize(
    ("style", "name"),
    [("text", ODD_NAME), ("markdown", r"=a\|b\_1 \& 50%"), ("latex", r"=a\textbar{}b\_1 \& 50\%")],
)
def test_names_stay_text(capsys, style, name):
    (line,) = [
        line for line in compared(capsys, f"--format {style}").out.splitlines() if name in line
    ]
    assert "0.150" in line


def test_a_spreadsheet_gets_no_formula(capsys):
    *_, last = csv.reader(compared(capsys, "--format csv").out.splitlines())
    assert last[:4] == [f"'{ODD_NAME}", "solo", "Onset F1", "0.15"]
