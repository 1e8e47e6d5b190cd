"""Generated pieces and a simple synthesiser, for the demo."""

import io
import pathlib
import shutil

import numpy as np
import soundfile

from mt3_events.files import atomic
from mt3_events.notes.columns import Notes
from mt3_events.notes.midi.writer import write_midi

_MAJOR_SCALE = np.array([0, 2, 4, 5, 7, 9, 11])
_PIANO = 0
_BASS = 33
_STRINGS = 48
_KICK = 36
_SNARE = 38
_LEAD_IN_SECONDS = 0.25
_FADE_SECONDS = 0.005


def compose(seed: int, bars: int = 8) -> Notes:
    """Returns a melody, bass, held chords and drums in a random key and tempo."""
    rng = np.random.default_rng(seed)
    beat_seconds = 60 / rng.uniform(90, 140)
    tonic = rng.integers(55, 65)
    roots = rng.choice([0, 3, 4, 5], bars)

    def part(beats: np.ndarray, length: float, degrees: np.ndarray, program: int) -> Notes:
        """Returns notes at these beats and degrees of the scale, each `length` beats long."""
        octave, degree = np.divmod(degrees, 7)
        pitch = tonic + 12 * octave + _MAJOR_SCALE[degree]
        velocity = rng.integers(70, 120, len(beats))
        start = _LEAD_IN_SECONDS + beats * beat_seconds
        return Notes(start, start + length * beat_seconds, pitch, velocity, program, track=program)

    eighths = np.flatnonzero(rng.random(bars * 8) < 0.75) / 2
    melody = 7 + np.abs(np.cumsum(rng.integers(-2, 3, len(eighths)))) % 10
    quarters = np.arange(bars * 4)
    hits = _LEAD_IN_SECONDS + quarters * beat_seconds
    parts = [
        part(eighths, 0.45, melody, _PIANO),
        part(quarters[::2], 1.5, np.repeat(roots, 2) - 7, _BASS),
        *(part(quarters[::4], 3.9, roots + above_root, _STRINGS) for above_root in (0, 2, 4)),
        Notes(hits, hits + 0.1, np.resize([_KICK, _SNARE], len(hits)), is_drum=True),
    ]
    return Notes.from_array(np.concatenate([notes.to_array() for notes in parts])).sorted()


def synthesise(notes: Notes, sample_rate: int, brightness: float = 0.4) -> np.ndarray:
    """Plays pitched notes as four harmonics and drums as noise, with half a second after them."""
    samples = np.zeros(round((notes.duration + 0.5) * sample_rate))
    noise = np.random.default_rng(0)
    harmonics = np.arange(1, 5)
    for start, end, pitch, velocity, _, is_drum, _ in notes.to_array():
        time = np.arange(round((end - start) * sample_rate)) / sample_rate
        if is_drum:
            wave = noise.normal(0, 0.5, len(time)) * np.exp(-60 * time)
        else:
            hertz = 440 * 2 ** ((pitch - 69) / 12) * harmonics
            weights = np.where(hertz < sample_rate / 2, brightness ** (harmonics - 1), 0)
            wave = weights @ np.sin(2 * np.pi * hertz[:, None] * time) * np.exp(-time)
        fade = np.minimum(1, np.minimum(time, time[::-1]) / _FADE_SECONDS)
        first = round(start * sample_rate)
        samples[first : first + len(time)] += wave * fade * velocity / 127 * 0.1
    return samples


def write_piece(
    stem: pathlib.Path, notes: Notes, sample_rate: int = 22050, brightness: float = 0.4
) -> None:
    """Writes `stem`.mid and `stem`.wav."""
    stem.parent.mkdir(parents=True, exist_ok=True)
    write_midi(notes, f"{stem}.mid")
    wav = io.BytesIO()
    soundfile.write(wav, synthesise(notes, sample_rate, brightness), sample_rate, format="WAV")
    atomic.write_bytes(f"{stem}.wav", wav.getvalue())


def write_demo_corpus(root: pathlib.Path) -> None:
    """Writes twelve pieces, a test piece again in train with another sound, and a plain copy."""
    for seed, split in enumerate(["train"] * 8 + ["validation"] * 2 + ["test"] * 2):
        write_piece(root / split / f"piece_{seed:02}", compose(seed))
    write_piece(root / "train" / "planted_leak", compose(11), brightness=0.7)
    for suffix in (".mid", ".wav"):
        shutil.copy(root / "train" / f"piece_00{suffix}", root / "train" / f"planted_copy{suffix}")
