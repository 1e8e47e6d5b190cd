"""A dataset is up to date only if building it again would give the same."""

import importlib
import json
import os
import shlex
import sys

import pytest

import mt3_events as me
from mt3_events import sampling
from mt3_events.cli.main import main
from mt3_events.corpora import layouts, sources
from mt3_events.stored.piece_index import stored_pieces
from tests.support import building

READER = """
import pitches
from mt3_events.corpora import Source, register_layout

class Fixed(Source):
    def read_labels(self, sustain):
        return super().read_labels(sustain).replace(pitch=pitches.PITCH + {more})

def read(listing):
    yield Fixed("a", None, listing.root / "train/a.mid")

register_layout("fixed", read)
"""


@pytest.fixture
def root(tmp_path):
    building.piece(tmp_path / "my music", "train/a", 0)
    building.piece(tmp_path / "my music", "train/b", 1)
    return tmp_path / "my music"


@pytest.mark.parametrize("pattern", ["*.tfrecord*", "notes.bin", "pieces.json"])
def test_the_command_in_the_error_mends_a_flipped_byte(root, tmp_path, pattern):
    options = {"sustain": False, "exclude": ["train/b"], "dedup": "off"}
    before = building.build(root, tmp_path, **options)
    (file,) = before.folder.glob(pattern)
    whole = file.read_bytes()
    middle = len(whole) // 2
    file.write_bytes(whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :])
    with pytest.raises(me.InputError, match=f"{file.name} is damaged") as error:
        list(segments := sampling.Segments("mine", tmp_path)), segments.lengths

    _, *arguments = shlex.split(str(error.value).partition(" with: ")[2])
    assert main(arguments) == 0
    assert file.read_bytes() == whole
    assert json.loads((before.folder / "metadata.json").read_text()) == before.metadata


def test_a_piece_that_was_skipped_for_a_passing_cause_is_tried_again(root, tmp_path, monkeypatch):
    def without_b(path):
        if path.stem == "b":
            raise me.InputError(f"{path}: No space left on device")
        return me.read_audio(path)

    with monkeypatch.context() as patch:
        patch.setattr(sources, "read_audio", without_b)
        (shard,) = building.build(root, tmp_path).folder.glob("*.tfrecord*")
        written = os.stat(shard).st_mtime_ns
        assert len(building.build(root, tmp_path).report().skipped) == 1
        assert os.stat(shard).st_mtime_ns == written
    assert len(building.build(root, tmp_path).report().kept) == 2


@pytest.mark.parametrize("is_file", [True, False])
def test_an_edited_reader_builds_again(root, tmp_path, monkeypatch, is_file):
    monkeypatch.setattr(layouts, "_LAYOUTS", dict(layouts._LAYOUTS))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def built_pitch(pitch, more):
        (tmp_path / "pitches.py").write_text(f"PITCH = {pitch}")
        (tmp_path / "my_reader.py").write_text(READER.format(more=more))
        importlib.invalidate_caches()
        if is_file:
            importlib.import_module("my_reader")
        else:  # As in a notebook.
            monkeypatch.setitem(sys.modules, "cell", cell := type(sys)("cell"))
            exec(READER.format(more=more), vars(cell))
        (piece,) = stored_pieces(building.build(root, tmp_path, layout="fixed"))
        sys.modules.pop("pitches")
        sys.modules.pop("my_reader", None)
        return piece.read_notes(True).pitch[0]

    assert (built_pitch(60, 0), built_pitch(60, 1)) == (60, 61)
    if is_file:
        assert built_pitch(70, 1) == 71


def test_a_dataset_of_the_first_release_has_no_checksums_and_is_built_again(root, tmp_path):
    dataset = building.build(root, tmp_path)
    released = {
        key: value for key, value in dataset.metadata.items() if key not in ("checksums", "digest")
    }
    (dataset.folder / "metadata.json").write_text(json.dumps(released))
    assert len(sampling.Segments("mine", tmp_path)) > 0
    assert "checksums" in building.build(root, tmp_path).metadata


def test_options_that_have_no_effect_are_named(root, tmp_path):
    warnings = building.build(root, tmp_path, stems=True).report().warnings
    assert any("no training piece has any" in warning for warning in warnings)
