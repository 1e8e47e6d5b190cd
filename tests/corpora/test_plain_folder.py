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


def test_labels_of_another_name_lead_to_the_manifest(tmp_path):
    with pytest.raises(InputError, match="manifest"):
        find(tmp_path, "a.wav", "a_notes.csv")


@pytest.mark.parametrize("suffix", [".csv", ".TSV", ".txt", ".jams", ".notes"])
@pytest.mark.parametrize(("audio", "labels"), [("a", "a"), ("audio/a", "annotations/A")])
def test_text_labels_pair_as_midi_does(tmp_path, audio, labels, suffix):
    (piece, _), report = find(tmp_path, f"{audio}.wav", labels + suffix, "b.wav", "b.mid")
    assert (piece.id, piece.labels) == ("a", tmp_path / (labels + suffix))
    assert list(report.skipped) == report.warnings == []


def test_text_beside_midi_is_no_piece_and_no_fault(tmp_path):
    (tmp_path / "a_beats.txt").write_text("0.5 0.5 1\n1.0 1.0 2\n")
    files = ["a.wav", "a.mid", "a.txt", "a.jams", "x/a.csv", "README.txt", "metadata.csv"]
    (piece,), report = find(tmp_path, *files)
    assert piece.labels.name == "a.mid"
    assert list(report.skipped) == report.warnings == []


def test_among_tables_only_notes_lack_their_audio(tmp_path):
    (tmp_path / "README.txt").write_text("Ten takes, recorded in 2020.\n")
    (tmp_path / "metadata.csv").write_text("name,singer,year\na,Kim,2020\n")
    (tmp_path / "b.csv").write_text("0,1,60\n")
    (piece,), report = find(tmp_path, "a.wav", "a.csv", "a.txt")
    assert piece.labels.name == "a.csv"
    assert [entry.file for entry in report.skipped] == ["b.csv"]
    assert report.warnings == ["a.txt is not read, since a.csv has the same name."]


def test_an_empty_text_file_is_not_taken_for_silence(tmp_path):
    (piece,), _ = find(tmp_path, "a.wav", "a.txt")
    with pytest.raises(InputError, match="holds no notes"):
        piece.read_notes(sustain=True)


def test_labels_that_keep_guitarsets_names_find_their_audio(tmp_path):
    (piece,), _ = find(tmp_path, "00_BN1-129-Eb_comp.wav", "00_BN1-129-Eb_comp.jams")
    assert piece.audio == tmp_path / "00_BN1-129-Eb_comp.wav"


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
