"""What builds and audits do about labels that do not match their audio."""

import json

import numpy as np
import pytest

import mt3_events as me
from mt3_events.cli.main import main
from mt3_events.corpora import synthetic
from mt3_events.curation import loading
from mt3_events.stored import piece_index
from tests.curation.test_selection import select
from tests.support import building
from tests.support.disguises import joined, tune

FAULTS = {"test/late": "offset", "train/high": "transposed", "train/other": "mismatch"}


def music(seed):
    return synthetic.compose(seed, bars=4)


def write(root, name, played, labelled):
    synthetic.write_piece(root / name, played, 16000)
    me.write_midi(labelled, root / f"{name}.mid")


def later(notes, seconds):
    return notes.replace(start=notes.start + seconds, end=notes.end + seconds)


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    root = tmp_path_factory.mktemp("faults")
    high = music(2).replace(pitch=music(2).pitch + 3 * ~music(2).is_drum)
    write(root, "test/late", music(0), later(music(0), 0.4))
    write(root, "train/right", music(1), music(1))
    write(root, "train/high", music(2), high)
    write(root, "train/other", music(3), music(4))
    building.piece(root, "train/short", 5)
    return root


def actions(report):
    return {entry["piece"]: entry["action"] for entry in report.labels}


def test_warn_reports_findings_and_changes_nothing(corpus):
    pieces, report = select(corpus, labels="warn")
    assert {entry["piece"]: entry["kind"] for entry in report.labels} == FAULTS
    assert report.unchecked == ["train/short"]
    assert "do not match their audio: 3, such as test/late" in report.warnings[0]

    unchecked, report = select(corpus, labels="off")
    assert report.labels == report.unchecked == []
    assert {name: piece.digest for name, piece in pieces.items()} == {
        name: piece.digest for name, piece in unchecked.items()
    }


def test_fix_corrects_or_drops_training_pieces_alone(corpus):
    pieces, report = select(corpus, labels="fix")
    assert list(actions(report).values()) == ["kept", "corrected", "dropped"]
    assert sorted(pieces["train/high"].notes.pitch) == sorted(music(2).pitch)
    assert pieces["test/late"].notes.start.min() == pytest.approx(0.65, abs=0.002)
    assert [(entry["piece"], entry["kind"]) for entry in report.dropped] == [
        ("train/other", "labels")
    ]


@pytest.mark.parametrize("name", ["test", "test/late"])
def test_held_out_labels_change_when_they_are_named(corpus, name):
    pieces, _ = select(corpus, labels="fix", labels_also=[name])
    assert pieces["test/late"].notes.start.min() == pytest.approx(0.25, abs=0.02)


def test_drop_drops_what_could_be_corrected_too(corpus):
    assert sorted(select(corpus, labels="drop")[0]) == ["test/late", "train/right", "train/short"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": "mend"}, "choose from fix, warn"),
        ({"labels": "warn", "labels_also": ["test"]}, "unless labels is fix or drop"),
        ({"labels": "fix", "labels_also": ["tset"]}, "'tset'; the nearest: test"),
    ],
)
def test_wrong_options_are_refused(corpus, options, message):
    with pytest.raises(me.InputError, match=message):
        select(corpus, **options)


def test_a_mask_follows_corrected_labels(tmp_path):
    played = joined(tune(0, 120), tune(1, 50), tune(2, 120))
    write(tmp_path, "test/a", tune(1, 50), tune(1, 50))
    write(tmp_path, "train/b", played, played)
    (right,) = select(tmp_path)[1].masked
    me.write_midi(later(played, 2), tmp_path / "train/b.mid")
    (fixed,) = select(tmp_path, labels="fix")[1].masked
    assert np.array(fixed["spans"]) == pytest.approx(np.array(right["spans"]), abs=0.03)


def test_turning_to_fix_reads_only_the_pieces_that_it_corrects(corpus, tmp_path, monkeypatch):
    fresh = building.build(corpus, tmp_path / "fresh", labels="fix")
    building.build(corpus, tmp_path)
    loaded = []
    load = loading.load
    monkeypatch.setattr(loading, "load", lambda o, piece: loaded.append(piece.id) or load(o, piece))
    again = building.build(corpus, tmp_path, labels="fix")

    assert loaded == ["train/high"]
    assert again.metadata["checksums"] == fresh.metadata["checksums"]
    stored = {piece.id: piece for piece in piece_index.stored_pieces(again)}
    assert sorted(stored["train/high"].read_labels(True).pitch) == sorted(music(2).pitch)
    assert (again.folder / "report.html").read_text().count("data:image/jpeg") == 5


def test_the_audit_lists_findings_and_audio_that_cannot_be_read(corpus, tmp_path, capsys):
    def run(root, *flags):
        page = ["--html", str(tmp_path / "a.html"), "--overwrite"]
        assert main(["audit", str(root), "--json", *page, *flags]) == 0
        return json.loads(capsys.readouterr().out)

    entries = run(corpus)["labels"]
    assert {entry["piece"]: entry["kind"] for entry in entries} == FAULTS
    assert [entry["amount"] for entry in entries[:2]] == pytest.approx([0.4, 3], abs=0.02)
    assert run(corpus, "--labels", "off")["labels"] == []

    building.piece(tmp_path / "in", "a", 0)
    (tmp_path / "in/a.wav").write_text("text")
    assert [entry["file"] for entry in run(tmp_path / "in")["skipped"]] == ["a.wav"]
