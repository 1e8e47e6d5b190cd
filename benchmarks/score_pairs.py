"""Recordings with a score and with their true notes, for the benchmark of alignment."""

from typing import NamedTuple

import numpy as np

import mt3_events as me
from benchmarks import real_music
from mt3_events.audio.rendering import draws, renderer
from mt3_events.audio.rendering.soundfonts import find_soundfonts

CHORD_SECONDS = 0.035


class Pair(NamedTuple):
    name: str
    samples: np.ndarray
    score: me.Notes
    truth: me.Notes


def bach10(folder, half):
    for name, audio, truth in real_music.half_of(real_music.bach10(folder), half):
        yield Pair(name, me.read_audio(audio), me.read_midi(audio.with_suffix(".mid")), truth)


def maps(folder, half):
    for name, audio, truth in real_music.half_of(real_music.maps(folder), half):
        yield Pair(name, me.read_audio(audio), without_timing(truth), truth)


def with_repeats(folder, half):
    """By turns the score and the recording have their second quarter twice."""
    for number, (name, samples, score, truth) in enumerate(maps(folder, half)):
        if number % 2:
            yield Pair(name, samples, repeated(score, *second_quarter(score)), truth)
        else:
            first, stop = second_quarter(truth)
            parts = samples[: int(stop * 16000)], samples[int(first * 16000) :]
            yield Pair(name, np.concatenate(parts), score, repeated(truth, first, stop))


def rendered_piano(performances, scores, soundfont, half):
    """The halves are by composition."""
    soundfonts = find_soundfonts(soundfont)
    for file in real_music.half_of(sorted(scores.rglob("*.mid")), half):
        for played in sorted((performances / file.parent.relative_to(scores)).glob("*.mid")):
            truth = me.read_midi(played)
            samples = renderer.render_piece(truth, draws.fixed_sounds(truth.to_array(), soundfonts))
            yield Pair(str(played.relative_to(performances)), samples, me.read_midi(file), truth)


def without_timing(notes):
    """Strikes chords together and equally hard, and makes each gap a power of two."""
    onsets = np.unique(notes.start)
    played = onsets[np.diff(onsets, prepend=-1) > CHORD_SECONDS]
    written = np.append(0, np.cumsum(2 ** np.rint(np.log2(np.diff(played)))))
    start = written[played.searchsorted(notes.start, "right") - 1]
    end = np.interp(notes.end, [*played, played[-1] + 100], [*written, written[-1] + 100])
    return notes.replace(start=start, end=np.maximum(end, start + 0.05), velocity=80)


def wandering(notes, rng):
    """Moves the notes by a random warp, with a bend every 0.5 to 4 s, and by a little jitter."""
    knots = np.arange(0, notes.duration + 4, rng.uniform(0.5, 4))
    moves = rng.normal(0, rng.uniform(0.06, 0.25), len(knots))
    moved = np.interp(notes.start, knots, moves) + rng.normal(0, rng.uniform(0, 0.03), len(notes))
    start = (notes.start + moved).clip(0)
    return notes.replace(start=start, end=np.maximum(notes.end + moved, start))


def second_quarter(notes):
    return np.quantile(notes.start, [0.25, 0.5], method="lower") - 0.02


def repeated(notes, first, stop):
    before, after = notes[notes.start < stop].to_array(), notes[notes.start >= first].to_array()
    before[:, 1] = np.minimum(before[:, 1], stop)
    after[:, :2] += stop - first
    return me.Notes.from_array(np.concatenate([before, after]))
