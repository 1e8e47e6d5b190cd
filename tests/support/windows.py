"""Examples that are made from samples and notes, with no dataset."""

import dataclasses

import numpy as np

import mt3_events as me
from mt3_events.augmentation.example import Example, State

WINDOW = 256 * 128


@dataclasses.dataclass(frozen=True)
class Piece:
    """Stands where a stored piece would, so that a window can be read further."""

    samples: np.ndarray
    notes: me.Notes
    first_sample: int = 0
    stems = None

    def read(self, num_samples=WINDOW, stems=None):
        stop = self.first_sample + num_samples
        table = self.notes[self.notes.start < stop / 16000].to_array()
        audio = self.samples[self.first_sample : stop].astype(np.float32)
        return Example(State(audio, table, self.first_sample, stop >= len(self.samples), self))


def window(samples):
    return Piece(np.asarray(samples), me.Notes([], [], [])).read(len(samples))


def changed(step, samples, seed=0):
    return step(window(samples), np.random.default_rng(seed))


def sine(hertz, num_samples=WINDOW):
    return 0.1 * np.sin(2 * np.pi * hertz * np.arange(num_samples) / 16000)


def decibels(samples):
    return 20 * np.log10(np.sqrt(np.mean(np.square(samples, dtype=float))))


def frequency(samples):
    spectrum = np.abs(np.fft.rfft(samples * np.hanning(len(samples)), 2**20))
    return spectrum.argmax() * 16000 / 2**20
