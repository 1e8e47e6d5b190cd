"""How `auto` tells a corpus from other folders, and how the layouts are listed."""

import pickle

import pytest

import mt3_events as me
from mt3_events.cli.main import main
from mt3_events.corpora import layouts, register_layout
from tests.corpora.test_layouts import find, write
from tests.corpora.test_more_layouts import (
    E_GMD_TAKE,
    MAPS_PIECE,
    RWC_SONG,
    SMALLEST,
    write_smallest,
)
from tests.support.manual import ROOT


@pytest.mark.parametrize("layout", SMALLEST)
def test_a_corpus_is_recognised_from_its_folder_and_from_above(tmp_path, layout):
    write_smallest(tmp_path / "download", layout)
    for root in tmp_path / "download", tmp_path:
        found, report = find(root)
        (piece,) = found.values()
        assert (report.layout, list(report.skipped)) == (layout, [])
        # Workers get their pieces as pickles.
        assert len(pickle.loads(pickle.dumps(piece)).read_notes(True)) == 1


@pytest.mark.parametrize("layout", SMALLEST)
def test_a_plain_folder_or_a_manifest_that_holds_a_corpus_stays_what_it_is(tmp_path, layout):
    write_smallest(tmp_path / "download", layout)
    write(tmp_path, "mine.wav", "mine.mid")
    found, report = find(tmp_path)
    assert (report.layout, "mine" in found) == ("folder", True)
    assert f"holds {layout} among other pieces" in report.warnings[0]
    assert find(tmp_path, layout=layout)[1].layout == layout

    write(tmp_path, **{"manifest.csv": "audio,labels\nmine.wav,mine.mid"})
    found, report = find(tmp_path)
    assert (report.layout, list(found), report.warnings) == ("manifest", ["mine"], [])


@pytest.mark.parametrize(
    "files",
    [
        ["MAPS_MUS-alb_se2_ENSTDkCl.mid", "MAPS_MUS-alb_se2_ENSTDkCl.wav"],
        [f"test/{MAPS_PIECE}.mid", f"test/{MAPS_PIECE}.wav"],
        [f"{MAPS_PIECE}.mid", "audio_label/1.midi"],
        [RWC_SONG, "lakh/a.mid"],
    ],
)
def test_a_corpus_that_the_user_has_sorted_or_joined_is_a_plain_folder(tmp_path, files):
    write(tmp_path, *files)
    assert find(tmp_path)[1].layout == "folder"


def test_a_stray_midi_file_does_not_hide_a_corpus(tmp_path):
    write_smallest(tmp_path, "mdb-drums")
    write(tmp_path, "sketch.mid")
    assert find(tmp_path)[1].layout == "mdb-drums"


def test_two_corpora_are_refused(tmp_path):
    write_smallest(tmp_path / "a", "mdb-drums")
    write_smallest(tmp_path / "b", "vocadito")
    with pytest.raises(me.InputError, match="several layouts: mdb-drums, vocadito"):
        find(tmp_path)


def test_groove_is_still_read_beside_e_gmd(tmp_path):
    write_smallest(tmp_path / "expanded", "e-gmd")
    table = {"info.csv": f"midi_filename,split\n{E_GMD_TAKE}.mid,train"}
    write(tmp_path / "groove", f"{E_GMD_TAKE}.mid", **table)
    _, report = find(tmp_path)
    assert report.layout == "groove"
    assert "holds e-gmd among other pieces" in report.warnings[0]


def test_the_command_lists_every_layout_on_a_line(monkeypatch, capsys):
    monkeypatch.setattr(layouts, "_LAYOUTS", dict(layouts._LAYOUTS))
    register_layout("mine", lambda listing: [])
    assert main(["corpora"]) == 0
    lines = dict(line.split(maxsplit=1) for line in capsys.readouterr().out.splitlines())
    assert list(lines) == list(layouts._LAYOUTS)
    assert lines["mine"] == f"registered by {__name__}"
    assert all("https://" in lines[layout] for layout in [*SMALLEST, "maestro", "cerberus4"])

    assert main(["corpora", "--cite"]) == 0
    lines = dict(line.split(maxsplit=1) for line in capsys.readouterr().out.splitlines())
    assert "Licence: CC BY-NC-SA 4.0 | Cite: Southall" in lines["mdb-drums"]


def test_the_manual_has_a_row_for_every_corpus():
    page = (ROOT / "docs/corpora.md").read_text()
    corpora = [name for name, about in layouts.descriptions().items() if not isinstance(about, str)]
    assert [name for name in corpora if f"\n| `{name}`" not in page] == []
