"""The postprocessor and the metric function of the evaluation tasks."""

import collections
import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import seqio

from mt3_events.base.errors import InputError
from mt3_events.event_codec import Codec
from mt3_events.metrics import frame_scores, scores
from mt3_events.notes.columns import Notes
from mt3_events.preprocessors.vocabulary.event_vocabulary import DECODED_EOS_ID
from mt3_events.tokens.decoder import DecodedNotes, join_excerpt
from mt3_events.tokens.encodings import get_encoding

_PICTURES, _PICTURE_FRAMES = 5, 625
Segment = Mapping[str, Any]


def before_eos(tokens: Sequence[int]) -> list[int]:
    return [int(t) for t in itertools.takewhile(lambda token: token != DECODED_EOS_ID, tokens)]


def postprocess(tokens: Sequence[int], example: Segment, is_target: bool = False) -> Segment:
    """Keeps what the metrics need of a segment."""
    segment = {
        "unique_id": int(example["unique_id"][0]),
        "start_time": float(example["start_time"]),
        "end_time": float(example["end_time"]),
        "is_last": bool(example["is_last"]),
    }
    if is_target:
        return segment | {"ref_tokens": before_eos(tokens), "reference": example["reference"]}
    return segment | {"est_tokens": before_eos(tokens)}


def transcription_metrics(
    targets: Sequence[Segment], predictions: Sequence[Segment], *, codec: Codec, encoding: str
) -> dict[str, Any]:
    """Returns the mean of each score over the pieces, histograms, and a few piano rolls."""
    references = {t["unique_id"]: t["reference"] for t in targets if t["start_time"] == 0}
    pieces = collections.defaultdict(list)
    for prediction in predictions:
        pieces[prediction["unique_id"]].append(prediction)
    results = []
    pictures: list[np.ndarray] = []
    for piece, segments in sorted(pieces.items()):
        reference, estimate = _covered(references.get(piece), segments, codec, encoding)
        counts = {
            "Invalid events": estimate.invalid_events,
            "Dropped events": estimate.dropped_events,
        }
        onsets_only = not get_encoding(encoding).offsets
        results.append(scores.score_notes(reference, estimate, onsets_only=onsets_only) | counts)
        if len(pictures) < _PICTURES:
            pictures.append(frame_scores.picture(reference, estimate, _PICTURE_FRAMES))
    histograms = {
        f"{name} (hist)": seqio.metrics.Histogram(np.array(values))
        for name, values in scores.by_name(results).items()
        if "/" not in name
    }
    rolls = seqio.metrics.Image(np.array(pictures), max_outputs=_PICTURES)
    return {**scores.mean_scores(results), **histograms, "Piano rolls": rolls}


def _covered(
    table: np.ndarray | None, segments: list[Segment], codec: Codec, encoding: str
) -> tuple[Notes, DecodedNotes]:
    """Returns the reference and the estimate, up to the end of the last segment that is there."""
    segments = sorted(segments, key=lambda segment: segment["start_time"])
    gaps = any(a["end_time"] != b["start_time"] for a, b in itertools.pairwise(segments))
    if table is None or gaps:
        raise InputError("Scores need each piece's segments from its start; use shuffle=False")
    reference, stop = Notes.from_array(table), None
    if not segments[-1]["is_last"]:
        stop, rate = segments[-1]["end_time"], codec.steps_per_second
        reference = reference[np.rint(reference.start * rate) < round(stop * rate)]
        reference = reference.replace(end=np.minimum(reference.end, stop))
    return reference, join_excerpt(segments, codec, encoding, stop)
