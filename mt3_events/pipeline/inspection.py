"""Looks into a task: one example's tokens and picture, and the lengths of its targets."""

import difflib
import os

import numpy as np
import seqio
import tensorflow as tf

from mt3_events.audio import log_mel
from mt3_events.base.errors import InputError
from mt3_events.notes import timing
from mt3_events.pipeline import picture, token_text
from mt3_events.pipeline.task import TranscriptionTask
from mt3_events.preprocessors import graph
from mt3_events.tokens.decoder import decode_window

# `log_mel.mel_edges` are on the scale log(1 + hertz / 700).
_MEL_BREAK_HERTZ = 700


def find_task(name: str) -> TranscriptionTask:
    """Returns a task, or the first task of a mixture.

    Raises:
        InputError: Nothing has this name. The message lists the nearest names.
    """
    names = [*seqio.TaskRegistry.names(), *seqio.MixtureRegistry.names()]
    if name not in names:
        # One who gives a dataset's name most likely means its usual task.
        usual_task = f"{name}_notes_ties_vb1_train"
        meant = usual_task if usual_task in names else name
        nearest = ", ".join(difflib.get_close_matches(meant, names, cutoff=0))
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
    """Draws one of a task's examples, and describes it and the lengths of the task's targets.

    Args:
        task: The task to read.
        split: `train` or `eval`.
        out: The picture's file.
        frames: The length of the inputs.
        limit: The number of tokens to compare the targets' lengths with.
        index: The example to show. By default it is the first of full length that has at least
            the median number of tokens.
        sample: How many examples to measure.
        seed: Fixes the training windows.

    Returns:
        The text for a terminal.

    Raises:
        InputError: The task has no example of that index.
    """
    # No length for the targets, so that those that are too long can be seen.
    dataset = task.get_dataset(
        {"inputs": frames},
        split,
        shuffle=False,
        seed=seed,
        num_epochs=None if task.name.endswith("_train") else 1,
    )
    num_measured = sample if index is None else max(sample, index + 1)
    input_lengths, target_lengths = _measure(dataset, num_measured)
    if index is None:
        index = _typical_index(input_lengths == frames, target_lengths)
    if index >= len(target_lengths):
        raise InputError(f"{task.name} has {len(target_lengths)} examples; choose a lower --index")

    example = next(dataset.skip(index).as_numpy_iterator())
    lines = [
        _show_example(task, example, index, out),
        "",
        f"Target lengths of {len(target_lengths)} examples of {frames} frames, with EOS",
        token_text.length_table(target_lengths, limit),
        "",
        f"Picture: {os.fspath(out)}",
    ]
    return "\n".join(lines)


def _measure(dataset: tf.data.Dataset, num_examples: int) -> tuple[np.ndarray, np.ndarray]:
    """Returns the lengths of the first examples' inputs, and those of their targets."""
    lengths = dataset.map(lambda example: (len(example["inputs"]), len(example["targets"])))
    input_lengths, target_lengths = np.array(list(lengths.take(num_examples))).T
    return input_lengths, target_lengths


def _typical_index(is_full_length: np.ndarray, target_lengths: np.ndarray) -> int:
    """Returns the first example that is full and busy; failing that, full; failing that, busy."""
    is_busy = target_lengths >= np.median(target_lengths)
    return max(range(len(is_busy)), key=lambda index: (is_full_length[index], is_busy[index]))


def _show_example(
    task: TranscriptionTask, example: graph.Example, index: int, out: str | os.PathLike[str]
) -> str:
    """Draws an example into `out`, and returns its title and its tokens."""
    tokens = example["targets"][:-1]  # Without EOS.
    events = task.output_features["targets"].vocabulary.decode(tokens)
    # A mix has no piece, and no place in one.
    piece = example["piece_id"].decode() if "piece_id" in example else "a mix"
    first_frame = int(example.get("first_frame", 0))
    start = first_frame / timing.FRAMES_PER_SECOND
    stop = start + len(example["inputs"]) / timing.FRAMES_PER_SECOND
    notes = decode_window(events, task.codec, task.options.encoding, first_frame, stop)
    title = f"{task.name}: {piece}, {start:.2f} to {stop:.2f} s"

    bin_centres = log_mel.mel_edges()[1:-1]
    picture.draw_example(
        out,
        example["inputs"],
        notes,
        title,
        start,
        bin_hertz=_MEL_BREAK_HERTZ * np.expm1(bin_centres),
        window_seconds=log_mel.FFT_SIZE / timing.SAMPLE_RATE,
    )
    counts = f"Example {index}: {len(tokens)} tokens and EOS, {len(notes)} notes"
    return "\n".join([title, counts, "", token_text.spell(events, task.codec)])
