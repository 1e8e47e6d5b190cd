import ctypes.util
import os
import shutil
import subprocess

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mt3_events as me
from mt3_events.audio.audio_files import read_audio
from mt3_events.audio.log_mel import log_mel
from mt3_events.audio.mel_filters import MT3_SPECTROGRAM
from mt3_events.audio.rendering import draws, fluidsynth, note_bank, renderer
from mt3_events.audio.rendering.renderer import Sound
from mt3_events.audio.rendering.soundfonts import files_of, find_soundfonts
from mt3_events.corpora import synthetic
from mt3_events.stored.split_reader import SplitReader
from tests.support import building
from tests.support.soundfonts import SOUNDFONT, moved_presets, needs_fluidsynth

pytestmark = needs_fluidsynth
BAND = synthetic.compose(0, bars=4)


def sounds_for(notes, **fields):
    (soundfont,) = find_soundfonts(SOUNDFONT)
    return dict.fromkeys(notes.track.tolist(), Sound(soundfont, **fields))


def played(notes, **fields):
    return renderer.render_piece(notes, sounds_for(notes, **fields))


@pytest.mark.parametrize("cents", [0, 31])
def test_every_note_sounds_within_4_ms_of_its_onset(cents):
    start = np.append(1 + np.arange(19) * 4.0137, 100.3)
    programs = [*range(13), 16, 17, 18, 24, 25, 0, 0]
    notes = me.Notes(start, start + 0.1, [72] * 18 + [38, 72], 120, programs, np.arange(20) == 18)
    loud = np.flatnonzero(np.abs(played(notes, cents=cents)) > 5e-4) / 16000
    assert np.abs(loud[np.searchsorted(loud, start - 0.1)] - start).max() < 0.004


@settings(max_examples=25, deadline=None)
@given(first=st.integers(0, 130_000), length=st.integers(1, 30_000), forgets=st.booleans())
def test_a_window_is_that_part_of_the_whole_piece(first, length, forgets):
    whole = renderer.render(BAND.to_array(), sounds_for(BAND), 0, 160_000)
    if forgets:
        note_bank.forget()
    near = BAND[BAND.end >= first / 16000 - renderer.TAIL_SECONDS]
    window = renderer.render(near.to_array(), sounds_for(BAND), first, length)
    np.testing.assert_array_equal(window, whole[first : first + length])


@pytest.mark.skipif(not shutil.which("fluidsynth"), reason="the program fluidsynth is absent")
@pytest.mark.parametrize("part", [0, 33, 48, "drums"])
def test_it_sounds_as_fluidsynth_plays_the_file(tmp_path, part):
    # Part by part, since the program's onsets are some milliseconds off, which changes a mix.
    notes = BAND[BAND.is_drum if part == "drums" else (BAND.program == part) & ~BAND.is_drum]
    me.write_midi(notes, tmp_path / "a.mid")
    flags = ["-niq", "-f", os.devnull, "-R0", "-C0", "-g0.5", "-r32000", "-Ofloat", "-F"]
    subprocess.run(["fluidsynth", *flags, tmp_path / "a.wav", SOUNDFONT, tmp_path / "a.mid"])
    theirs, ours = (
        np.exp(log_mel(samples[:100_000], MT3_SPECTROGRAM))
        for samples in (read_audio(tmp_path / "a.wav"), played(notes))
    )
    assert np.linalg.norm(ours - theirs) < 0.2 * np.linalg.norm(theirs)


def test_a_closed_hi_hat_cuts_an_open_one_off():
    both = me.Notes([0, 0.15], [0.1, 0.25], [46, 42], [120, 1], is_drum=True)
    ringing, cut = (np.abs(played(notes)[5000:8000]).sum() for notes in (both[:1], both))
    assert cut < 0.05 * ringing


def test_a_tuning_moves_the_pitch():
    def hertz(cents):
        samples = played(me.Notes([0], [4], [69], program=80), cents=cents)[:64000]
        return 400 + np.abs(np.fft.rfft(samples))[1600:2000].argmax() / 4

    assert 1200 * np.log2(hertz(30) / hertz(0)) == pytest.approx(30, abs=2)


def test_a_kit_has_its_own_sound_and_a_missing_one_the_standard():
    snare = me.Notes([0], [0], [38], is_drum=True)
    standard, power, missing = (played(snare, drum_kit=kit) for kit in (0, 16, 99))
    assert np.abs(power[:2000] - standard[:2000]).max() > 0.05
    np.testing.assert_array_equal(missing, standard)


def test_a_track_draws_by_its_own_notes(tmp_path):
    fonts = find_soundfonts([moved_presets(tmp_path / f"{name}.sf2", {}) for name in "abc"])
    pieces = [synthetic.compose(seed, bars=1) for seed in range(45)]
    drawn = [draws.fixed_sounds(notes.to_array(), fonts) for notes in pieces]
    assert all(8 <= [each[33].soundfont for each in drawn].count(font) <= 22 for font in fonts)
    assert len({each[0].drum_kit for each in drawn}) > 4
    for notes, each in zip(pieces, drawn, strict=True):
        bass = notes[notes.track == 33].replace(track=5)
        assert draws.fixed_sounds(bass.to_array(), fonts[::-1]) == {5: each[33]}


def test_a_build_has_stems_that_add_up_and_counts_what_it_cannot_play(tmp_path):
    soundfont = moved_presets(tmp_path / "a.sf2", {(0, 128): (0, 77), (40, 0): (40, 77)})
    (tmp_path / "in/train").mkdir(parents=True)
    trio = me.Notes([0, 1, 1], [1, 2, 2], [60, 62, 64], program=[40, 41, 0], track=[0, 1, 2])
    me.write_midi(trio, tmp_path / "in/train/trio.mid")
    me.write_midi(trio[:1], tmp_path / "in/train/violin.mid")
    dataset = building.build(tmp_path / "in", tmp_path, soundfont=soundfont, stems=True)
    report = dataset.report()
    assert any("not General MIDI" in warning for warning in report.warnings)
    assert [(each["notes"], each["notes_silent"]) for each in report.kept] == [(2, 1)]
    assert "No soundfont has the instruments" in str(report.skipped[0])
    mix, *stems = SplitReader(dataset, "train").read_signals(0).astype(int)
    assert np.abs(mix - sum(stems)).max() <= 2 < np.abs(mix).max()


def test_a_folder_gives_its_soundfonts_once_each(tmp_path):
    (tmp_path / "deep").mkdir()
    for name in "deep/b.SF2", "a.sf3", "._a.sf2", "notes.txt":
        (tmp_path / name).touch()
    (tmp_path / "default.sf2").symlink_to(tmp_path / "a.sf3")
    assert files_of(tmp_path) == [tmp_path / "a.sf3", tmp_path / "deep/b.SF2"]


def test_what_is_no_soundfont_is_refused(tmp_path):
    whole = SOUNDFONT.read_bytes()
    (tmp_path / "empty").mkdir()
    (tmp_path / "cut.sf2").write_bytes(whole[:9999])
    (tmp_path / "broken.sf2").write_bytes(whole.replace(b"phdr", b"xxxx"))
    for name, cause in {
        "empty": "holds no soundfont",
        "cut.sf2": "no whole SF2",
        "broken.sf2": "FluidSynth cannot read",
        "absent.sf2": "No such file",
    }.items():
        with pytest.raises(me.InputError, match=cause):
            find_soundfonts(tmp_path / name)


def test_a_missing_library_is_named(monkeypatch):
    monkeypatch.setattr(ctypes.util, "find_library", lambda name: None)
    with pytest.raises(me.InputError, match="Install fluidsynth"):
        fluidsynth._library.__wrapped__()
