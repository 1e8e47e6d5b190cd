import json
import struct

import numpy as np
import pytest

import mt3_events as me
from mt3_events.audio import rendering, soundfont_draws
from mt3_events.audio.soundfont_draws import draw_sounds
from mt3_events.cli.main import main
from mt3_events.corpora import synthetic
from mt3_events.stored.built import BuiltDataset
from tests.audio.test_rendering import SOUNDFONT, needs_fluidsynth
from tests.support import building


def moved_presets(folder, moves):
    """Copies the soundfont, with some presets at another (program, bank)."""
    data = bytearray(SOUNDFONT.read_bytes())
    first = data.rindex(b"phdr") + 8
    (size,) = struct.unpack_from("<I", data, first - 4)
    for place in range(first + 20, first + size - 38, 38):
        number = struct.unpack_from("<HH", data, place)
        struct.pack_into("<HH", data, place, *moves.get(number, number))
    (folder / "moved.sf2").write_bytes(data)
    return folder / "moved.sf2"


@pytest.fixture
def every_key_sounds(monkeypatch):
    monkeypatch.setattr(soundfont_draws, "sounding_keys", lambda *_: np.ones(128, bool))


def test_a_track_draws_by_its_own_notes(every_key_sounds):
    pieces = [synthetic.compose(seed, bars=2) for seed in range(60)]
    draws = [draw_sounds(notes, "abc") for notes in pieces]
    assert all(15 <= [drawn[0].soundfont for drawn in draws].count(font) <= 27 for font in "abc")
    assert any(len(set(drawn)) > 1 for drawn in draws)
    for notes, drawn in zip(pieces, draws, strict=True):
        last = notes[notes.track == notes.track.max()]
        assert draw_sounds(last.replace(track=0), "abc") == drawn[-1:]


@needs_fluidsynth
def test_a_build_plays_each_stem_and_its_share_of_the_mix_with_one_soundfont(tmp_path, monkeypatch):
    other = tmp_path / "other.sf2"
    other.symlink_to(SOUNDFONT)
    (tmp_path / "in/train").mkdir(parents=True)
    for seed in range(2):
        me.write_midi(synthetic.compose(seed, bars=1), tmp_path / f"in/train/{seed}.mid")
    played = []
    render = rendering.render

    def noting(notes, soundfont, kit):
        played.extend((*row[[0, 2]], soundfont.name) for row in notes.to_array())
        return render(notes, soundfont, kit)

    monkeypatch.setattr(rendering, "render", noting)
    command = f"build {tmp_path}/in --name a --data-dir {tmp_path} --stems"
    assert main([*command.split(), "--soundfont", str(SOUNDFONT), "--soundfont", str(other)]) == 0
    assert {name for *_, name in played} == {SOUNDFONT.name, other.name}
    _, times_played = np.unique(played, axis=0, return_counts=True)
    assert (times_played % 2 == 0).all()
    metadata = json.loads((BuiltDataset.find("a", tmp_path).folder / "metadata.json").read_text())
    assert metadata["options"]["soundfont"] == [str(SOUNDFONT), str(other)]


@needs_fluidsynth
def test_a_soundfont_without_the_instrument_is_named(tmp_path):
    soundfont = moved_presets(tmp_path, {(0, 128): (0, 77)})
    band = me.Notes([0, 0], [1, 1], [60, 38], is_drum=[False, True])
    assert rendering.render(band[:1], soundfont).max() > 0.01
    with pytest.raises(me.InputError, match=r"moved\.sf2 has no General MIDI drum kit"):
        rendering.render(band, soundfont)


def test_drums_draw_a_kit_only_among_several_soundfonts(every_key_sounds):
    beats = [me.Notes([0, number], [0, number], 38, is_drum=True) for number in range(1, 60)]
    assert {draw_sounds(beat, "a")[0].drum_kit for beat in beats} == {0}
    assert len({draw_sounds(beat, "ab")[0].drum_kit for beat in beats}) == 7
    assert {draw_sounds(beat.replace(is_drum=False), "ab")[0].drum_kit for beat in beats} == {0}


@needs_fluidsynth
def test_a_kit_has_its_own_sound_and_a_missing_one_the_standard():
    snare = me.Notes([0], [0], [38], is_drum=True)
    standard, power, missing = (rendering.render(snare, SOUNDFONT, kit) for kit in (0, 16, 99))
    assert np.abs(power[:4000] - standard[:4000]).max() > 0.05
    np.testing.assert_array_equal(missing, standard)


@needs_fluidsynth
def test_a_soundfont_with_other_sounds_is_reported(tmp_path):
    """In the copy, the standard drum kit stands in the piano's place, and the violin is gone."""
    soundfont = moved_presets(tmp_path, {(0, 0): (0, 77), (0, 128): (0, 0), (40, 0): (40, 77)})
    (tmp_path / "in/train").mkdir(parents=True)
    me.write_midi(me.Notes([0, 1], [1, 2], 60, program=[40, 41]), tmp_path / "in/train/violin.mid")
    report = building.build(tmp_path / "in", tmp_path, soundfont=soundfont).report()
    assert any("not General MIDI" in warning for warning in report.warnings)
    assert (report.kept[0]["notes"], report.kept[0]["notes_silent"]) == (1, 1)
