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
