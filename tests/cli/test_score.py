import json

import mt3_events as me
from mt3_events.cli.main import main
from tests.support.tokens import notes

PIECE = notes((0, 1, 60), (1, 2, 62))


def write(root, **pieces):
    for name, piece in pieces.items():
        path = root / f"{name.replace('_', '/')}.mid"
        path.parent.mkdir(parents=True, exist_ok=True)
        me.write_midi(piece, path)


def test_two_files_give_a_table(tmp_path, capsys):
    write(tmp_path, a=PIECE, b=PIECE[:1])
    assert main(["score", str(tmp_path / "a.mid"), str(tmp_path / "b.mid")]) == 0
    assert capsys.readouterr().out.splitlines()[1].split() == [
        "Onset",
        "1.0000",
        "0.5000",
        "0.6667",
    ]


def test_a_table_of_notes_can_be_the_reference(tmp_path, capsys):
    write(tmp_path, b=PIECE[:1])
    (tmp_path / "a.csv").write_text("onset,offset,pitch\n0,1,60\n1,2,62\n")
    assert main(["score", str(tmp_path / "a.csv"), str(tmp_path / "b.mid"), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["Onset + offset recall"] == 0.5


def test_a_missing_estimate_scores_zero(tmp_path, capsys):
    write(tmp_path, ref_test_a=PIECE, ref_test_b=PIECE, est_a=PIECE, est_c=PIECE)
    assert main(["score", str(tmp_path / "ref"), str(tmp_path / "est"), "--json"]) == 0
    out, err = capsys.readouterr()
    assert json.loads(out)["Onset + offset F1"] == 0.5
    assert "b.mid has no estimate" in err
    assert "c.mid has no reference" in err


def test_a_file_and_a_folder_are_refused(tmp_path, capsys):
    write(tmp_path, a=PIECE)
    assert main(["score", str(tmp_path), str(tmp_path / "a.mid")]) == 1
    assert "a.mid is a file; expected a folder" in capsys.readouterr().err


def score(root, capsys, *flags):
    assert main(["score", str(root / "ref"), str(root / "est"), *flags]) == 0
    return capsys.readouterr()


def test_every_reference_is_scored_or_listed(tmp_path, capsys):
    write(tmp_path, ref_a=PIECE, est_a=PIECE, est_b=PIECE[:0], ref_d=PIECE, est_e=PIECE)
    for name, text in {
        "ref/a.txt": "0 1 70",
        "ref/b.csv": "onset,offset,pitch,hand\n0,1,60,L",
        "ref/c.TSV": "onset\toffset\tpitch\thand\n0\t1\t60\tL",
        "est/c.notes": "0 1 60",
        "est/d.csv": "nonsense",
        "ref/e.txt": "0.5 1.0 82.41",
        "ref/f.musicxml": "<score/>",
        "ref/a.wav": "",
    }.items():
        (tmp_path / name).write_text(text)
    out, err = score(tmp_path, capsys)
    assert out.splitlines()[1].split() == ["Onset", "0.5000", "0.5000", "0.5000"]
    assert "Pieces scored: 4." in out
    expected = [
        "d.csv cannot be read, and scores 0: line 1",
        "e.txt cannot be read, and is not scored: line 1: 82.41",
        "f.musicxml: it is not read",
        "a.txt: a.mid has the same name",
        "b.csv and 1 more: these columns are not used: hand",
    ]
    for text, line in zip(expected, err.splitlines(), strict=True):
        assert text in line


def test_columns_spare_the_header_of_an_estimate(tmp_path, capsys):
    for name, text in {
        "ref/a.csv": "0.5,110,1",
        "ref/b.csv": "0.5,110,1",
        "est/a.csv": "0.5,110,1",
        "est/b.csv": "onset,offset,pitch\n0.5,1.5,45",
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    out, err = score(tmp_path, capsys, "--json", "--columns", "onset,frequency,duration")
    assert (json.loads(out)["Onset + offset F1"], err) == (1, "")


def test_a_folder_with_no_readable_reference_fails(tmp_path, capsys):
    (tmp_path / "a.csv").write_text("0.5 1.0 82.41")
    assert main(["score", str(tmp_path), str(tmp_path)]) == 1
    assert "hertz" in capsys.readouterr().err


def test_the_table_averages_over_the_pieces_that_have_such_notes(tmp_path, capsys):
    drums = PIECE.replace(is_drum=True)
    band = notes((0, 1, 60), (0, 1, 36, 90, 0, True))
    write(tmp_path, ref_a=PIECE, est_a=PIECE, ref_b=drums, est_b=drums, ref_c=band, est_c=band)
    _, *rows = score(tmp_path, capsys).out.partition("Pieces scored")[0].splitlines()
    assert {cell for row in rows for cell in row.split()[-3:]} == {"1.0000"}
    assert json.loads(score(tmp_path, capsys, "--json").out)["Onset F1"] == 2 / 3
