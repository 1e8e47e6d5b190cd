"""Turns the predictions of `t5x.infer` into MIDI files.

T5X predicts a dataset in chunks. It calls `write_segments` for each chunk, and `write_pieces` once
at the end.
"""

import itertools
import json
import operator
from collections.abc import Sequence
from typing import Any

import seqio
import tensorflow as tf
from etils import epath

from mt3_events.files import atomic, outputs
from mt3_events.notes.midi.writer import write_transcription
from mt3_events.pipeline.evaluation import before_eos
from mt3_events.tokens.decoder import as_transcription, join_excerpt, within_audio
from mt3_events.training import output_dirs
from mt3_events.training.settings import ModelSettings


def write_segments(
    path: str,
    inferences: tuple[Sequence[Any], Any],
    task_ds: tf.data.Dataset,
    mode: str,
    vocabulary: seqio.Vocabulary,
) -> None:
    """Writes the predictions of one chunk, as a line of JSON for each segment.

    A line holds `piece` (its id), `start_time` and `audio_end` (in seconds), and `est_tokens`.

    Args:
        path: The chunk's file.
        inferences: The predicted token ids of each segment, and T5X's auxiliary values.
        task_ds: The chunk's examples, in the same order.
        mode: T5X's mode of inference. Unused.
        vocabulary: Turns token ids into event ids.
    """
    predictions, _ = inferences
    lines = []
    for token_ids, example in zip(predictions, task_ds.as_numpy_iterator(), strict=True):
        segment = {
            "piece": example["piece_id"].decode(),
            "start_time": float(example["start_time"]),
            "audio_end": float(example["audio_end"]),
            "est_tokens": before_eos(vocabulary.decode(token_ids)),
        }
        lines.append(json.dumps(segment) + "\n")
    atomic.write_text(path, "".join(lines))


def write_pieces(
    output_dir: str,
    output_fname: str,
    tmp_dir: str,
    step: int | None,
    settings: ModelSettings,
    overwrite: bool = False,
) -> None:
    """Joins the chunks into one file, and writes a MIDI file for each piece.

    Args:
        output_dir: Gets the joined file, and the MIDI files in its folder `midi`.
        output_fname: The joined file's name, with which the chunks' names begin.
        tmp_dir: The folder of the chunks.
        step: The checkpoint's step. Unused.
        settings: Those of the model that made the predictions.
        overwrite: Whether MIDI files that exist are replaced.

    Raises:
        InputError: A MIDI file exists, and `overwrite` is off.
    """
    chunks = sorted(epath.Path(tmp_dir).glob(f"{output_fname}-chunk?????"))
    segments_file = epath.Path(output_dir) / output_fname
    _concatenate(chunks, segments_file)

    tokens = settings.tokens
    midi_dir = epath.Path(output_dir) / "midi"
    with segments_file.open() as lines:
        segments = map(json.loads, lines)
        # The evaluation tasks give the segments of a piece one after another.
        for piece, group in itertools.groupby(segments, operator.itemgetter("piece")):
            its_segments = list(group)
            notes = join_excerpt(its_segments, tokens.codec, tokens.encoding, stop=None)
            seconds = its_segments[-1]["audio_end"]
            notes = as_transcription(within_audio(notes, seconds), tokens.vocab_config, seconds)
            midi_file = midi_dir / f"{outputs.safe_path(piece)}.mid"
            output_dirs.check_file(midi_file, overwrite)
            write_transcription(notes, midi_file, seconds)


def _concatenate(chunks: Sequence[epath.Path], target: epath.Path) -> None:
    """Writes text files into one, holding only one of them in memory at a time."""
    with atomic.drafting(target) as draft:
        with draft.open("w") as file:
            for chunk in chunks:
                file.write(chunk.read_text())
        atomic.put_in_place(draft, target)
