"""Every command finds the same pieces in the same splits."""

import collections
import json
import shutil

import pytest

import mt3_events as me
from mt3_events.cli.main import main
from mt3_events.notes import label_files
from tests.support import building
from tests.support.disguises import joined, tune
from tests.support.soundfonts import SOUNDFONT, needs_fluidsynth

MANIFEST = "audio,labels,split\na.wav,a.mid,train\nb.wav,b.mid,test\nc.wav,c.mid,\nd.wav,d.mid,\n"


@pytest.fixture
def corpus(tmp_path):
    """`c` is a copy of the test piece `b`, and `d` holds it as a passage."""
    pieces = {"a": tune(0, 60), "b": tune(1, 60), "c": tune(1, 60)}
    pieces["d"] = joined(tune(1, 60), tune(2, 200))
    for name, notes in pieces.items():
        building.with_noise(tmp_path / "in", name, notes, notes.duration + 1)
    (tmp_path / "in/manifest.csv").write_text(MANIFEST)
    return tmp_path / "in"


def test_the_audit_finds_the_leaks_that_a_build_removes(corpus, tmp_path, capsys):
    report = building.build(corpus, tmp_path).report()
    lost = {(entry["piece"], "b") for entry in report.dropped + report.masked}
    for root in corpus, corpus / "manifest.csv":
        assert main(["audit", str(root), "--json", "--html", f"{tmp_path / root.stem}.html"]) == 0
        pairs = json.loads(capsys.readouterr().out)["pairs"]
        leaks = {(pair["b"], pair["a"]) for pair in pairs if pair["kind"] == "leak"}
        assert leaks == lost == {("c", "b"), ("d", "b")}


def test_merges_are_learnt_from_a_manifests_training_rows(corpus, tmp_path, capsys):
    for root in corpus, corpus / "manifest.csv":
        assert main(["vocab", "learn", str(root), "--out", f"{tmp_path / root.stem}.json"]) == 0
        printed = capsys.readouterr().out
        assert "from 3 pieces" in printed
        assert "of 1 held-out" in printed


@pytest.mark.parametrize("estimate", ["take.mid", "notes.mid"])
def test_an_estimate_is_named_after_a_manifests_audio_or_labels(tmp_path, capsys, estimate):
    building.piece(tmp_path / "ref", "take", 0)
    (tmp_path / "ref/take.mid").rename(tmp_path / "ref/notes.mid")
    (tmp_path / "ref/manifest.csv").write_text("audio,labels\ntake.wav,notes.mid\n")
    (tmp_path / "est").mkdir()
    shutil.copy(tmp_path / "ref/notes.mid", tmp_path / "est" / estimate)
    assert main(["score", str(tmp_path / "ref"), str(tmp_path / "est"), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["Onset F1"] == 1


@pytest.mark.parametrize("renders", [False, pytest.param(True, marks=needs_fluidsynth)])
def test_a_build_parses_each_label_file_once(corpus, tmp_path, monkeypatch, renders):
    parsed = collections.Counter()

    def counting(path, sustain, events):
        parsed[path.name] += 1
        return me.read_midi(path, sustain)

    monkeypatch.setattr(label_files, "read_midi", counting)
    options = {}
    if renders:
        (corpus / "manifest.csv").write_text(MANIFEST.replace("audio,", "unused,"))
        options = {"soundfont": SOUNDFONT, "stems": True}
    assert building.build(corpus, tmp_path, **options).report().masked
    assert parsed == dict.fromkeys(["a.mid", "b.mid", "c.mid", "d.mid"], 1)
