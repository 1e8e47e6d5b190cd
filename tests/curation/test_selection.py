import pytest

import mt3_events as me
from mt3_events.corpora import synthetic
from mt3_events.corpora.build_options import BuildOptions
from mt3_events.curation.selection import Selection
from mt3_events.curation.survey import survey_folder
from mt3_events.parallel.workers import Workers
from tests.support.building import piece, with_noise
from tests.support.tokens import notes, spans


def select(root, **options):
    with Workers() as pool:
        survey = survey_folder(root, BuildOptions(**options), pool)
        return {piece.id: piece for piece in Selection(survey).pieces()}, survey.report


def splits(root, **options):
    return {name: piece.split for name, piece in select(root, **options)[0].items()}


def test_leaks_and_duplicates(tmp_path):
    for name, seed in [("test/t", 0), ("test/t2", 0), ("val/v", 1), ("train/a", 2), ("train/b", 2)]:
        piece(tmp_path, name, seed)
    piece(tmp_path, "train/other_sound", 2, brightness=0.9)
    piece(tmp_path, "train/leak", 1, brightness=0.9)
    synthetic.write_piece(tmp_path / "train/arranged", synthetic.compose(0, 2).replace(program=9))
    pieces, report = select(tmp_path)
    assert sorted(pieces) == ["test/t", "test/t2", "train/a", "train/other_sound", "validation/v"]
    assert [(entry["piece"], entry["kind"], entry["copy_of"]) for entry in report.dropped] == [
        ("train/arranged", "leak", "test/t"),
        ("train/b", "duplicate", "train/a"),
        ("train/leak", "leak", "validation/v"),
    ]
    assert len(select(tmp_path, dedup="off")[0]) == 8


def test_assigned_splits_are_stable_and_keep_copies_together(tmp_path):
    def add(numbers, prefix):
        for n in numbers:
            with_noise(tmp_path, f"{prefix}{n}", notes((0, 0.1, n), (0.1, 0.2, 127)), 0.3)

    add(range(40), "a")
    before = splits(tmp_path)
    add(range(100), "b")
    after = splits(tmp_path, dedup="off")
    assert before.items() <= after.items()
    assert all(after[f"a{n}"] == after[f"b{n}"] for n in range(40))
    counts = [list(after.values()).count(split) for split in ("train", "validation", "test")]
    assert counts[0] > 90
    assert min(counts) > 5


def test_a_lone_piece_is_for_training(tmp_path):
    piece(tmp_path, "a", 0)
    assert splits(tmp_path, validation_share=0.5, test_share=0.49) == {"a": "train"}


def test_pieces_outside_the_split_folders_go_to_train(tmp_path):
    piece(tmp_path, "test/a", 0)
    piece(tmp_path, "b", 1)
    pieces, report = select(tmp_path)
    assert pieces["b"].split == "train"
    assert "without a split" in report.warnings[0]


def test_pieces_without_notes_are_not_leaks(tmp_path):
    for name in ("train/a", "test/b"):
        with_noise(tmp_path, name, notes(), 1)
    assert len(splits(tmp_path)) == 2


def test_labels_are_cut_to_the_audio(tmp_path):
    with_noise(tmp_path, "a", notes((0, 9, 60), (5, 6, 62)), 2)
    pieces, report = select(tmp_path)
    assert (spans(pieces["a"].notes), report.kept[0]["notes_cut"]) == ([(0, 2, 60)], 1)
    assert report.warnings[0].startswith("a.mid runs to 9.0 s")


@pytest.mark.parametrize("file", ["b.wav", "b.mid"])
def test_unreadable_files_are_skipped_unless_strict(tmp_path, file):
    piece(tmp_path, "a", 0)
    piece(tmp_path, "b", 1)
    (tmp_path / file).write_text("text")
    pieces, report = select(tmp_path)
    assert (list(pieces), [entry.file for entry in report.skipped]) == (["a"], [file])
    with pytest.raises(me.InputError, match=f"{file}: cannot be read.*strict"):
        select(tmp_path, strict=True)
