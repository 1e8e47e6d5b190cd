"""Turns the predictions of `t5x.infer` into MIDI files."""

import itertools
import json
import pathlib
import tempfile
import urllib.parse
from collections.abc import Sequence
from typing import Any

import seqio
import tensorflow as tf
from etils import epath

from mt3_events.notes.midi.writer import write_midi
from mt3_events.pipeline.evaluation import before_eos
from mt3_events.tokens.decoder import join_excerpt
from mt3_events.tokens.note_codec import build_codec
from mt3_events.training.settings import ModelSettings


def write_segments(
    path: str,
    inferences: tuple[Sequence[Any], Any],
    task_ds: tf.data.Dataset,
    mode: str,
    vocabulary: seqio.Vocabulary,
) -> None:
    """Writes a chunk, as one line of JSON for each segment."""
    with epath.Path(path).open("w") as file:
        for ids, example in zip(inferences[0], task_ds.as_numpy_iterator(), strict=True):
            segment = {
                "piece": example["piece_id"].decode(),
                "start_time": float(example["start_time"]),
                "est_tokens": before_eos(vocabulary.decode(ids)),
            }
            file.write(json.dumps(segment) + "\n")


def write_pieces(
    output_dir: str, output_fname: str, tmp_dir: str, step: int | None, settings: ModelSettings
) -> None:
    """Joins the chunks into one file, and writes each piece into the folder `midi`."""
    out, codec = epath.Path(output_dir), build_codec(settings.vocab_config)
    chunks = sorted(epath.Path(tmp_dir).glob(f"{output_fname}-chunk?????"))
    with (out / output_fname).open("w") as file:
        for chunk in chunks:
            file.write(chunk.read_text())
    with (out / output_fname).open() as file, tempfile.TemporaryDirectory() as scratch:
        draft = pathlib.Path(scratch, "piece.mid")  # `out` may be a bucket.
        for piece, segments in itertools.groupby(map(json.loads, file), lambda s: s["piece"]):
            write_midi(join_excerpt(segments, codec, settings.encoding, None), draft)
            target = out / "midi" / f"{_below(piece)}.mid"
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(draft.read_bytes())


def _below(piece: str) -> str:
    """Returns a path that cannot leave its folder."""
    if {"", ".", ".."}.isdisjoint(piece.split("/")):
        return piece
    return urllib.parse.quote(piece, safe="")
