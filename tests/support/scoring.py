"""mir_eval called directly, and estimates with mistakes."""

import mir_eval
import numpy as np


def direct(reference, estimate):
    """Returns the four kinds of note score."""
    ref, est = (
        (np.stack([n.start, n.end], 1), mir_eval.util.midi_to_hz(n.pitch), n.velocity)
        for n in (reference, estimate)
    )
    scores = {}
    for name, ratio in ("Onset", None), ("Onset + offset", 0.2):
        for more, module, arguments in (
            ("", mir_eval.transcription, ref[:2] + est[:2]),
            (" + velocity", mir_eval.transcription_velocity, ref + est),
        ):
            values = module.precision_recall_f1_overlap(*arguments, offset_ratio=ratio)
            names = (f"{name}{more} {kind}" for kind in ("precision", "recall", "F1"))
            scores.update(zip(names, values[:3], strict=True))
    return scores


def perturbed(notes):
    rng, size = np.random.default_rng(0), len(notes)
    start = np.abs(notes.start + rng.normal(0, 0.03, size))
    return notes.replace(
        start=start,
        end=np.maximum(notes.end + rng.normal(0, 0.05, size), start + 0.01),
        pitch=np.minimum(notes.pitch + (rng.random(size) < 0.1), 127),
        velocity=np.clip(notes.velocity + rng.integers(-9, 10, size), 1, 127),
    )[rng.random(size) < 0.9]
