"""Renders any window of some notes, as the sum of each note's own sound.

A note's sound depends only on its key and its length, so a window equals that part of the whole
piece. FluidSynth plays the key held down, and the release is the soundfont's own fade, added here.
"""

import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import soxr

from mt3_events.audio.rendering import fluidsynth, note_bank
from mt3_events.audio.rendering.fluidsynth import DRUM_BANK, Key, Soundfont
from mt3_events.notes.columns import COLUMNS, Notes
from mt3_events.notes.timing import SAMPLE_RATE

TAIL_SECONDS = 3.0  # The longest that a note rings on after its end.

_SHORTEST_DRUM_SECONDS = 0.1
_LAST_FADE_SECONDS = 0.25
_CHOKE_SECONDS = 0.3  # The release of a hi-hat that the next one cuts off.
_RELEASE_DB = 96
_INAUDIBLE_DB = 60
_LAYER_WIDTH = 32  # Velocities this near are played as one, and then brought to their own level.
_CENTS_PER_OCTAVE = 1200
_RESAMPLING_MARGIN = 256
_TRACK = COLUMNS.index("track")


class Sound(NamedTuple):
    """What a track is played with. A soundfont that lacks the kit plays its standard one."""

    soundfont: Soundfont
    drum_kit: int = 0
    gain: float = 1.0
    cents: float = 0.0


class _Stroke(NamedTuple):
    """A note as it is played. Its times are in seconds."""

    key: Key
    gain: float
    start: float
    end: float
    choked_at: float | None


def render(
    note_table: np.ndarray, sounds: Mapping[int, Sound], first_sample: int, num_samples: int
) -> np.ndarray:
    """Returns float32 [num_samples] at 16 kHz.

    Args:
        note_table: [notes, 7]: all that sound in the window, or end within `TAIL_SECONDS` before.
        sounds: That of each track.
        first_sample: Where the window starts on the notes' clock.
        num_samples: Its length.
    """
    by_cents: dict[float, list[_Stroke]] = {}
    for track, rows in by_track(note_table).items():
        by_cents.setdefault(sounds[track].cents, []).extend(_strokes(rows, sounds[track]))
    audio = np.zeros(num_samples, np.float32)
    for cents, strokes in by_cents.items():
        if cents:
            audio += _retuned(strokes, cents, first_sample, num_samples)
        else:
            _add(strokes, SAMPLE_RATE, first_sample, audio)
    return audio


def render_piece(notes: Notes, sounds: Mapping[int, Sound]) -> np.ndarray:
    """Returns the sound of a whole piece, until its last note has died away."""
    num_samples = int(notes.duration * SAMPLE_RATE) + 1
    audio = render(notes.to_array(), sounds, 0, num_samples + int(TAIL_SECONDS * SAMPLE_RATE))
    return audio[: max(num_samples, len(np.trim_zeros(audio, "b")))]


def by_track(note_table: np.ndarray) -> dict[int, list[list[float]]]:
    """Returns each track's rows, by onset."""
    tracks: dict[int, list[list[float]]] = {}
    for row in sorted(note_table.tolist()):
        tracks.setdefault(int(row[_TRACK]), []).append(row)
    return dict(sorted(tracks.items()))


def key_of(row: Sequence[float], sound: Sound) -> Key:
    """Returns the key that plays a row of a note table."""
    _, _, pitch, velocity, program, is_drum, _ = row
    return _key(sound.soundfont, sound.drum_kit, program, is_drum, pitch, velocity // _LAYER_WIDTH)


@functools.lru_cache(2**16)
def _key(
    soundfont: Soundfont, kit: int, program: float, is_drum: float, pitch: float, layer: float
) -> Key:
    velocity = int((layer + 0.5) * _LAYER_WIDTH)
    if not is_drum:
        return Key(soundfont, 0, int(program), int(pitch), velocity)
    kit = kit if fluidsynth.has_preset(soundfont, DRUM_BANK, kit) else 0
    return Key(soundfont, DRUM_BANK, kit, int(pitch), velocity)


def _strokes(rows: Sequence[Sequence[float]], sound: Sound) -> list[_Stroke]:
    """Turns a track's rows into strokes. It goes backwards, since later notes end earlier ones."""
    strokes = []
    next_of_pitch: dict[tuple[int, int, int], float] = {}
    next_of_class: dict[int, float] = {}
    for row in reversed(rows):
        start, end, _, velocity, _, is_drum, _ = row
        key = key_of(row, sound)
        voice = (key.bank, key.program, key.pitch)
        struck_again = next_of_pitch.get(voice, np.inf)
        if struck_again == start:
            continue  # As in the targets, only the longest of notes that start together counts.
        next_of_pitch[voice] = start
        if is_drum:
            end = max(end, start + _SHORTEST_DRUM_SECONDS)

        choked_at = None
        if is_drum and (exclusive_class := note_bank.character_of(key).exclusive_class):
            choked_at = next_of_class.get(exclusive_class)
            next_of_class[exclusive_class] = start
        # SoundFont 2's amplitude follows the square of the velocity.
        gain = sound.gain * (velocity / key.velocity) ** 2
        strokes.append(_Stroke(key, gain, start, min(end, struck_again), choked_at))
    return strokes[::-1]


def _add(strokes: Iterable[_Stroke], rate: float, first_sample: int, audio: np.ndarray) -> None:
    """Adds strokes to a window, on a clock of `rate` samples a second."""
    for key, gain, start, end, choked_at in strokes:
        onset = round(start * rate)
        # The times below count samples from the onset.
        fades = [(round(end * rate) - onset, _fade(note_bank.character_of(key).release_seconds))]
        if choked_at is not None:
            fades.append((round(choked_at * rate) - onset, _fade(_CHOKE_SECONDS)))
        first = max(first_sample - onset, 0)
        stop = first_sample + len(audio) - onset
        for fade_start, fade in fades:
            stop = min(stop, fade_start + len(fade))
        if first >= stop:
            continue

        samples = note_bank.samples_of(key, first, stop, gain)
        stop = first + len(samples)
        for fade_start, fade in fades:
            if (fading := max(fade_start, first)) < stop:
                samples[fading - first :] *= fade[fading - fade_start : stop - fade_start]
        place = onset + first - first_sample
        audio[place : place + len(samples)] += samples


def _retuned(
    strokes: Iterable[_Stroke], cents: float, first_sample: int, num_samples: int
) -> np.ndarray:
    """Returns a window out of tune. The notes are spaced out first, so their times do not move."""
    speed = 2 ** (cents / _CENTS_PER_OCTAVE)
    rate = SAMPLE_RATE * speed
    margin = _RESAMPLING_MARGIN
    audio = np.zeros(int((num_samples + 2 * margin) * speed), np.float32)
    _add(strokes, rate, round((first_sample - margin) * speed), audio)
    return soxr.resample(audio, rate, SAMPLE_RATE)[margin : margin + num_samples]


@functools.lru_cache(1024)
def _fade(release_seconds: float) -> np.ndarray:
    """Returns the gains after a key is let go. They fall evenly in decibels, and end at 0."""
    # With room for a drum hit's least length, and for a note that is tuned down.
    longest = (TAIL_SECONDS - _SHORTEST_DRUM_SECONDS) * 0.75
    seconds = min(release_seconds * _INAUDIBLE_DB / _RELEASE_DB, longest)
    times = np.arange(max(int(seconds * SAMPLE_RATE), 64)) / SAMPLE_RATE
    gains = 10 ** (-_RELEASE_DB / 20 * times / max(release_seconds, times[-1]))
    if seconds == longest:
        gains *= np.minimum((seconds - times) / _LAST_FADE_SECONDS, 1)
    return gains.astype(np.float32)
