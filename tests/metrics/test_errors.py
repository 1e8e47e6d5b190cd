import html.parser
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mt3_events as me
from mt3_events.cli.main import main
from mt3_events.corpora import synthetic
from mt3_events.metrics import score_notes
from mt3_events.metrics.errors.kinds import KINDS, judge
from mt3_events.metrics.errors.tally import ErrorTally


def notes_of(*rows):
    """Each row is a start, an end and a pitch, and may go on with a program, or 128 for drums."""
    table = [
        (a, b, pitch, 100, sum(more) % 128, sum(more) // 128, 0) for a, b, pitch, *more in rows
    ]
    return me.Notes.from_array(np.reshape(table, (-1, 7)))


def errors_of(reference, estimate):
    tally = ErrorTally(2.048)
    tally.add("a", judge(reference, estimate))
    return json.loads(json.dumps(tally.to_json()))


@pytest.mark.parametrize(
    ("true", "found", "true_kinds", "found_kinds"),
    [
        ([(1, 2, 60)], [(1.03, 1.2, 60, 7)], "right", "right"),
        ([(1, 2, 60)], [(1, 2, 60, 40)], "wrong instrument", "wrong instrument"),
        ([(1, 2, 60)], [(0.9, 2, 60)], "early", "early"),
        ([(1, 2, 60)], [(1.15, 2, 60)], "late", "late"),
        ([(1, 2, 60)], [(1, 2, 48)], "octave", "octave"),
        ([(1, 2, 60)], [(1, 2, 60), (1, 2, 72)], "right", "right, octave"),
        ([(1, 2, 0)], [(1, 2, 1)], "semitone", "semitone"),
        ([(1, 2, 60)], [(1, 2, 79)], "fifth", "fifth"),
        ([(1, 2, 60)], [(1, 1.5, 60), (1.5, 2, 60)], "right", "right, split"),
        ([(1, 1.5, 60), (1.5, 2, 60)], [(1, 2, 60)], "right, merged", "right"),
        ([(1, 2, 60)], [(1, 2, 63), (2, 3, 60)], "missed", "extra, extra"),
        ([(1, 1, 38, 128)], [(1, 1, 50, 128), (1, 2, 38)], "other drum", "other drum, extra"),
        (
            [(1, 2, 60), (1, 2, 60, 40)],
            [(1, 2, 60, 40), (1, 2, 60)],
            "right, right",
            "right, right",
        ),
        ([], [], "", ""),
    ],
)
def test_each_kind(true, found, true_kinds, found_kinds):
    verdicts = judge(notes_of(*true), notes_of(*found))
    assert ", ".join(KINDS[kind] for kind in verdicts.reference_kinds) == true_kinds
    assert ", ".join(KINDS[kind] for kind in verdicts.estimate_kinds) == found_kinds


@st.composite
def crowded(draw):
    note = st.tuples(st.integers(0, 12), st.integers(0, 9), st.sampled_from([60, 61, 67, 72]))
    rows = draw(st.lists(st.tuples(note, st.sampled_from([0, 40, 128])), max_size=14))
    return notes_of(
        *((a * 0.03, (a + b) * 0.03, pitch, program) for (a, b, pitch), program in rows)
    )


@given(crowded(), crowded())
def test_the_counts_add_up_to_precision_and_recall(reference, estimate):
    scores = score_notes(reference, estimate)
    errors = errors_of(reference, estimate)
    sides = [("reference", "recall", reference), ("estimate", "precision", estimate)]
    for group, name in ("pitched", "Onset {}"), ("drums", "Drum onset {} (full)"):
        for side, measure, notes in sides:
            counts = errors["kinds"][group][side]
            assert sum(counts.values()) == np.sum(notes.is_drum == (group == "drums"))
            matched = counts.get("right", 0) + counts.get("wrong instrument", 0)
            assert matched / max(sum(counts.values()), 1) == scores[name.format(measure)]
    for name in "pitch", "velocity", "length", "polyphony":
        assert sum(row["notes"] for row in errors["by"][name].values()) == np.sum(
            ~reference.is_drum
        )


def test_breakdowns_and_confusions():
    reference = notes_of((0, 3, 40, 33), (1, 1.08, 62), (2, 2.08, 64), (1, 1, 36, 128))
    estimate = notes_of((0.02, 3, 40, 24), (1, 1.08, 62), (1, 1, 38, 128), (2, 2, 42, 128))
    errors = errors_of(reference, estimate)
    assert errors["by"]["pitch"]["60-71"] == {"notes": 2, "recall": 0.5, "F1": 2 / 3}
    assert errors["by"]["velocity"] == {"96-111": {"notes": 3, "recall": 2 / 3, "F1": None}}
    assert {name: row["notes"] for name, row in errors["by"]["polyphony"].items()} == {
        "1": 1,
        "2": 2,
    }
    assert errors["by"]["instrument"]["bass"]["F1"] == 0
    assert errors["confusion"] == {
        "instruments": {"bass": {"guitar": 1}, "piano": {"nothing": 1, "piano": 1}},
        "drums": {"kick": {"snare": 1}, "nothing": {"hi-hat": 1}},
    }
    assert np.flatnonzero(errors["onset_errors"]["notes"]).tolist() == [20, 22]


def test_a_drum_is_taken_for_one_of_its_class_first():
    reference = notes_of((1, 1, 35, 128), (1, 1, 44, 128))
    for pitches in (36, 42), (42, 36):
        estimate = notes_of(*((1, 1, pitch, 128) for pitch in pitches))
        confusion = errors_of(reference, estimate)["confusion"]["drums"]
        assert confusion == {"kick": {"kick": 1}, "hi-hat": {"hi-hat": 1}}


def test_a_model_without_programs_has_only_a_recall_by_instrument():
    tally = ErrorTally(2.048, has_programs=False)
    tally.add("a", judge(notes_of((0, 1, 60, 40)), notes_of((0, 1, 60), (2, 3, 62)), False))
    errors = tally.to_json()
    assert errors["by"]["instrument"] == {"strings": {"notes": 1, "recall": 1, "F1": None}}
    assert errors["confusion"]["instruments"] == {}


def test_a_model_that_forgets_ties_shows_at_the_start_of_its_segments():
    reference = notes_of((0.5, 9, 60))
    edges = [0.5, 2.04, 4.09, 6.14, 8.19, 9]
    places = errors_of(reference, me.Notes(edges[:-1], edges[1:], 60))["by_place_in_segment"]
    assert places["split"] == [4] + [0] * 7
    assert places["wrong ends"] == [1] + [0] * 7


class Page(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.addresses, self.text = [], [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_page_is_whole_in_itself_and_names_stay_text(tmp_path, capsys):
    name = "<script>$x^&"
    notes = synthetic.compose(0, bars=2)
    synthetic.write_piece(tmp_path / "true" / name, notes, 16000)
    (tmp_path / "found").mkdir()
    me.write_midi(notes[::2], tmp_path / f"found/{name}.mid")
    command = f"score {tmp_path}/true {tmp_path}/found --json --html {tmp_path}/a.html".split()
    assert main(command) == 0
    assert json.loads(capsys.readouterr().out)["errors"]["kinds"]["pitched"]["reference"]["missed"]
    page = Page((tmp_path / "a.html").read_text())
    assert "script" not in page.tags
    assert name in page.text
    assert (page.tags.count("audio"), page.tags.count("img")) == (3, 3)
    assert all(address.startswith("data:") for address in page.addresses)
    assert main(command) == 1
