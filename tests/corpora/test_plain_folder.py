import unicodedata

import pytest

from mt3_events import InputError
from mt3_events.corpora.build_options import BuildOptions
from mt3_events.corpora.finding import find_sources
from mt3_events.corpora.listing_report import ListingReport


def find(root, *files):
    for name in files:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    report = ListingReport()
    return find_sources(root, BuildOptions(), report), report


@pytest.mark.parametrize(
    ("audio", "labels", "piece", "split"),
    [
        ("a.wav", "a.mid", "a", None),
        ("Train/a.WAV", "Train/a.MID", "train/a", "train"),
        ("dev/audio/a.flac", "dev/midi/a.midi", "validation/a", "validation"),
        ("audio/val/a.mp3", "midi/valid/a.kar", "validation/a", "validation"),
        ("outer/test/x/a.b.ogg", "outer/test/x/a.b.rmi", "outer/test/x/a.b", "test"),
        ("recordings/A.wav", "scores/a.mid", "recordings/A", None),
        (unicodedata.normalize("NFD", "é [1].wav"), "é [1].mid", "é [1]", None),
        ("a\n\udcff.wav", "a\n\udcff.mid", r"a\n\udcff", None),
    ],
)
def test_layouts(tmp_path, audio, labels, piece, split):
    (found,), report = find(tmp_path, audio, labels, "._a.wav", "__MACOSX/a.mid", "notes.txt")
    assert (found.id, found.split, list(report.skipped)) == (piece, split, [])
    assert (found.audio, found.labels) == (tmp_path / audio, tmp_path / labels)


def test_files_without_a_partner_are_listed(tmp_path):
    files = ["a.wav", "a.mp3", "a.mid", "b.wav", "c.mid", "train/d.wav", "test/d.mid"]
    pieces, report = find(tmp_path, *files)
    assert [piece.audio.name for piece in pieces] == ["a.wav"]
    assert sorted(entry.file for entry in report.skipped) == sorted({*files} - {"a.wav", "a.mid"})


def test_labels_in_tables_lead_to_the_manifest(tmp_path):
    with pytest.raises(InputError, match="manifest"):
        find(tmp_path, "a.wav", "a.csv")
    (skipped,) = find(tmp_path, "b.wav", "b.mid")[1].skipped
    assert "manifest" in skipped.reason


def test_an_ambiguous_name_is_not_guessed(tmp_path):
    pieces, _ = find(tmp_path, "x/1.wav", "x/1.mid", "y/1.wav", "z/1.mid")
    assert [piece.id for piece in pieces] == ["x/1"]


def test_links_are_followed_but_not_in_circles(tmp_path):
    find(tmp_path / "far", "a.wav", "a.mid")
    (tmp_path / "root").mkdir()
    (tmp_path / "root/train").symlink_to(tmp_path / "far")
    (tmp_path / "far/back").symlink_to(tmp_path / "root")
    assert [piece.id for piece in find(tmp_path / "root")[0]] == ["train/a"]


@pytest.mark.parametrize(
    ("files", "message"),
    [([], "does not exist"), (["a.wav"], "1 audio, 0 MIDI.*such as a.wav.*a.mid.*parent")],
)
def test_errors_say_what_was_seen(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        find(tmp_path / "root", *files)


@pytest.mark.parametrize(
    ("whole_pair", "strays"),
    [
        (["train/a.wav", "train/a.mid"], ["train/bach/prelude.wav", "train/chopin/prelude.mid"]),
        (["takes/bach/a.wav", "sheets/bach/a.mid"], ["takes/bach/b.wav", "sheets/chopin/b.mid"]),
    ],
)
def test_folders_of_other_music_do_not_pair(tmp_path, whole_pair, strays):
    pieces, report = find(tmp_path, *whole_pair, *strays)
    assert [piece.audio for piece in pieces] == [tmp_path / whole_pair[0]]
    assert sorted(entry.file for entry in report.skipped) == sorted(strays)


def test_folders_of_kinds_pair_beside_other_pairs(tmp_path):
    files = ["a.wav", "a.mid", "x/recordings/b.wav", "x/annotations/b.mid", "y/z/c.wav", "y/c.mid"]
    pieces, report = find(tmp_path, *files)
    assert (len(pieces), len(report.skipped)) == (3, 0)


@pytest.mark.parametrize(("folder", "split"), [("Eval", "validation"), ("test_set", "test")])
def test_other_names_of_splits_keep_their_ids(tmp_path, folder, split):
    (piece,), _ = find(tmp_path, f"{folder}/a.wav", f"{folder}/a.mid")
    assert (piece.id, piece.split) == (f"{folder}/a", split)
