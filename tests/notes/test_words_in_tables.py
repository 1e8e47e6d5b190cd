import json

import pytest

import mt3_events as me
from mt3_events.cli.main import main
from mt3_events.notes.instrument_names import PROGRAM_NAMES, program_named
from mt3_events.notes.label_files import read_label_file


def test_general_midis_names_are_those_of_pretty_midi():
    pretty_midi = pytest.importorskip("pretty_midi")
    names = map(pretty_midi.program_to_instrument_name, range(128))
    programs = [program_named(name.replace("chiff", "(chiff)")) for name in names]
    assert programs == list(map(program_named, PROGRAM_NAMES)) == list(range(128))


def test_instruments_by_name(tmp_path):
    table = tmp_path / "a.csv"
    rows = "time,offset,pitch,instrument\n0,1,38,Drum Kit\n1,2,60,Violin\n2,3,40,acoustic bass\n"
    table.write_text(rows)
    notes = read_label_file(table, True)
    assert (notes.program.tolist(), notes.is_drum.tolist()) == ([0, 40, 32], [1, 0, 0])
    table.write_text(rows + "3,4,60,Theremin\n")
    with pytest.raises(me.InputError, match=r"line 5.*'Theremin' is unknown"):
        read_label_file(table, True)


def test_all_unknown_drums_are_named_at_once(tmp_path, capsys):
    (tmp_path / "a.csv").write_text("onset,pitch\n0,kick\n1,TT\n2,CY\n")
    (tmp_path / "b.csv").write_text("onset,pitch\n0,kick\n1,OT\n")
    assert main(["audit", str(tmp_path), "--html", str(tmp_path / "a.html")]) == 1
    assert "--drum-names CY=PITCH,OT=PITCH,TT=PITCH" in capsys.readouterr().err


@pytest.mark.parametrize(("title", "nearest"), [("splt", "split"), ("Progam", "program")])
def test_a_misspelt_column_of_a_manifest(tmp_path, capsys, title, nearest):
    (tmp_path / "manifest.csv").write_text(f"labels,composer,{title}\na.mid,Bach,1\n")
    assert main(["audit", str(tmp_path), "--html", str(tmp_path / "a.html")]) == 1
    assert f"{title} is unknown; the nearest is {nearest}" in capsys.readouterr().err


def test_a_jams_note_that_is_an_object(tmp_path):
    data = [{"time": 1.5, "duration": 1, "value": {"pitch": 60}}]
    content = {"annotations": [{"namespace": "note_midi", "data": data}]}
    (tmp_path / "a.jams").write_text(json.dumps(content))
    with pytest.raises(me.InputError, match=r"a\.jams.* the note at 1\.5 s has the value"):
        read_label_file(tmp_path / "a.jams", True)
