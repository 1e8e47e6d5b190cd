"""Looks into a task: one example's tokens and picture, and the lengths of its targets."""

import difflib
import os

import numpy as np
import seqio

from mt3_events.audio import log_mel
from mt3_events.base.errors import InputError
from mt3_events.notes import timing
from mt3_events.pipeline import picture, token_text
from mt3_events.pipeline.task import TranscriptionTask
from mt3_events.tokens.decoder import decode_window


def find_task(name: str) -> TranscriptionTask:
    """Returns a task, or the first task of a mixture."""
    names = [*seqio.TaskRegistry.names(), *seqio.MixtureRegistry.names()]
    if name not in names:
        usual = f"{name}_notes_ties_vb1_train"  # For a dataset's name.
        like = usual if usual in names else name
        nearest = ", ".join(difflib.get_close_matches(like, names, cutoff=0))
        raise InputError(f"No task is named {name!r}. The nearest names are {nearest}")
    return seqio.get_subtasks(seqio.get_mixture_or_task(name))[0]


def inspect_task(
    task: TranscriptionTask,
    split: str,
    out: str | os.PathLike[str],
    *,
    frames: int = 256,
    limit: int = 1024,
    index: int | None = None,
    sample: int = 200,
    seed: int = 0,
) -> str:
    """Draws one example into `out`, and returns its tokens and the lengths of `sample` examples.

    Without `index`, it is the first of full length that is at least as busy as the median.
    """
    # No length for the targets, so that those that are too long can be seen.
    dataset = task.get_dataset(
        {"inputs": frames},
        split,
        shuffle=False,
        seed=seed,
        num_epochs=None if task.name.endswith("_train") else 1,
    )
    sizes = dataset.map(lambda example: (len(example["inputs"]), len(example["targets"])))
    spans, lengths = np.array(list(sizes.take(max(sample, (index or 0) + 1)))).T
    if index is None:
        index = int(np.argmax(2 * (spans == frames) + (lengths >= np.median(lengths))))
    if index >= len(lengths):
        raise InputError(f"{task.name} has {len(lengths)} examples; choose a lower --index")
    shown = next(dataset.skip(index).as_numpy_iterator())

    codec = task.codec
    ids = task.output_features["targets"].vocabulary.decode(shown["targets"][:-1])
    first_frame = int(shown.get("first_frame", 0))
    start = first_frame / timing.FRAMES_PER_SECOND
    stop = start + len(shown["inputs"]) / timing.FRAMES_PER_SECOND
    notes = decode_window(ids, codec, task.options.encoding, first_frame, stop)
    piece = shown["piece_id"].decode() if "piece_id" in shown else "a mix"
    title = f"{task.name}: {piece}, {start:.2f} to {stop:.2f} s"
    window = log_mel.FFT_SIZE / timing.SAMPLE_RATE
    picture.draw_example(
        out, shown["inputs"], notes, title, start, 700 * np.expm1(log_mel.mel_edges()[1:-1]), window
    )
    return "\n".join(
        [
            title,
            f"Example {index}: {len(shown['targets']) - 1} tokens and EOS, {len(notes)} notes\n",
            token_text.spell(ids, codec),
            f"\nTarget lengths of {len(lengths)} examples of {frames} frames, with EOS",
            token_text.length_table(lengths, limit),
            f"\nPicture: {os.fspath(out)}",
        ]
    )
