"""The postprocessor and the metric function of the evaluation tasks."""

import collections
import dataclasses
import itertools
import math
import textwrap
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np
import seqio

from mt3_events.base.errors import InputError
from mt3_events.event_codec import Codec
from mt3_events.metrics import coverage, frame_scores, results, scores
from mt3_events.metrics.event_scores import score_encoded
from mt3_events.notes.columns import Notes
from mt3_events.notes.events import LABELLED
from mt3_events.notes.instruments import Instruments
from mt3_events.preprocessors.vocabulary.event_vocabulary import DECODED_EOS_ID, DECODED_INVALID_ID
from mt3_events.tokens.decoder import DecodedNotes, join_excerpt, within_audio
from mt3_events.tokens.encodings import get_encoding
from mt3_events.tokens.event_encodings import REGISTERED

# How many pieces get a piano roll in TensorBoard, and how many of its frames that shows.
_MAX_PIANO_ROLLS = 5
_PIANO_ROLL_FRAMES = 625

Segment = Mapping[str, Any]


@dataclasses.dataclass
class PieceScores(seqio.metrics.Text):
    """The table of the pieces' scores, as text for TensorBoard, and all of them for a logger."""

    by_piece: results.Results = dataclasses.field(default_factory=dict)


def before_eos(tokens: Sequence[int]) -> list[int]:
    """Returns the decoded tokens up to the first EOS, or all if there is none."""
    events = itertools.takewhile(lambda token: token != DECODED_EOS_ID, tokens)
    return [int(event) for event in events]


def postprocess(tokens: Sequence[int], example: Segment, is_target: bool = False) -> Segment:
    """Keeps what the metrics need of a segment and of its true or predicted tokens."""
    segment = {
        "unique_id": int(example["unique_id"][0]),
        "piece_id": bytes(example.get("piece_id", b"")).decode(),
        "start_time": float(example["start_time"]),
        "end_time": float(example["end_time"]),
        "audio_end": float(example.get("audio_end", math.inf)),
        "is_last": bool(example["is_last"]),
    }
    # A request ends in an id that is no event. A model that was given none has written none.
    length = len(example.get("request", ()))
    if length and list(tokens[length - 1 : length]) == [DECODED_INVALID_ID]:
        tokens = tokens[length:]
    if is_target:
        reference = {"reference": example["reference"], "coverage": example.get("coverage", b"")}
        return segment | reference | {"ref_tokens": before_eos(tokens)}
    return segment | {"est_tokens": before_eos(tokens)}


def transcription_metrics(
    targets: Sequence[Segment],
    predictions: Sequence[Segment],
    *,
    codec: Codec,
    encoding: str,
    heard_as: Callable[[Instruments | None], Instruments | None] = lambda labelled: labelled,
    flagged: Callable[[], Collection[str]] = set,
    aligned: Callable[[], Collection[str]] = set,
    left_out: Collection[str] = (),
) -> dict[str, Any]:
    """Returns the mean of each score over the pieces, each piece's, and the worst as piano rolls.

    Args:
        targets: The postprocessed true segments. A piece's first holds all its notes.
        predictions: The postprocessed predictions, for each piece from its start without gaps.
        codec: Numbers the events.
        encoding: `onsets`, `notes` or `notes_ties`.
        heard_as: Gives the instruments that labelled ones are decoded as.
        flagged: Gives the pieces whose labels the label check has found wrong.
        aligned: Gives the pieces whose labels were aligned with their audio.
        left_out: The pieces that are not scored.

    Raises:
        InputError: A piece lacks its first segment or one in the middle.
    """
    leaks = {"Pieces left out": len(left_out)} if left_out else {}
    predictions = [each for each in predictions if each.get("piece_id") not in left_out]
    if leaks and not predictions:
        return leaks
    reference_tables = {
        target["unique_id"]: target["reference"] for target in targets if target["start_time"] == 0
    }
    coverages = {t["unique_id"]: t.get("coverage", b"") for t in targets if t["start_time"] == 0}
    segments_by_piece = collections.defaultdict(list)
    for prediction in predictions:
        segments_by_piece[prediction["unique_id"]].append(prediction)
    onsets_only = not get_encoding(encoding).offsets

    by_piece = {}
    compared = {}
    for number, segments in sorted(segments_by_piece.items()):
        piece = segments[0].get("piece_id") or str(number)
        reference, estimate = _notes_to_compare(
            reference_tables.get(number), segments, codec, encoding
        )
        fault_counts = {
            "Invalid events": estimate.invalid_events,
            "Dropped events": estimate.dropped_events,
        }
        labelled, events = coverage.from_bytes(coverages[number])
        stop = max(segment["end_time"] for segment in segments)
        events = events[(events.time < stop) | (events.type == LABELLED)]
        both = coverage.within_labels(
            reference.replace(events=events), estimate, labelled, heard_as(labelled)
        )
        by_piece[piece] = score_encoded(*both, REGISTERED.get(encoding), onsets_only) | fault_counts
        compared[piece] = both

    worst = list(results.worst_first(by_piece))[:_MAX_PIANO_ROLLS]
    piano_rolls = [frame_scores.picture(*compared[piece], _PIANO_ROLL_FRAMES) for piece in worst]
    # TensorBoard reads Markdown, in which indented text is shown as it is.
    table = textwrap.indent(results.piece_table(by_piece), "    ")
    saved = {
        piece: by_piece[piece] | {results.NUM_NOTES: len(reference)}
        for piece, (reference, _) in compared.items()
    }
    return {
        **scores.mean_scores(by_piece.values()),
        **scores.without_flagged(by_piece, flagged()),
        **scores.num_aligned(by_piece, aligned()),
        **leaks,
        "Pieces scored": len(by_piece),
        "Segments scored": len(predictions),
        **_histograms(list(by_piece.values())),
        "Pieces": PieceScores(table, saved),
        "Piano rolls": seqio.metrics.Image(np.array(piano_rolls), max_outputs=_MAX_PIANO_ROLLS),
    }


def _histograms(piece_scores: Sequence[Mapping[str, float]]) -> dict[str, seqio.metrics.Histogram]:
    """Returns each score's spread over the pieces, except for parts such as `drums/Onset F1`."""
    return {
        f"{name} (hist)": seqio.metrics.Histogram(np.array(values))
        for name, values in scores.by_name(piece_scores).items()
        if "/" not in name
    }


def _notes_to_compare(
    reference_table: np.ndarray | None, segments: list[Segment], codec: Codec, encoding: str
) -> tuple[Notes, DecodedNotes]:
    """Returns a piece's reference and estimate, up to the end of its last predicted segment."""
    segments = sorted(segments, key=lambda segment: segment["start_time"])
    has_gap = any(
        earlier["end_time"] != later["start_time"]
        for earlier, later in itertools.pairwise(segments)
    )
    if reference_table is None or has_gap:
        raise InputError("Scores need each piece's segments from its start; use shuffle=False")
    reference = Notes.from_array(reference_table)
    if segments[-1]["is_last"]:
        estimate = join_excerpt(segments, codec, encoding, None)
        return reference, within_audio(estimate, segments[-1].get("audio_end", math.inf))

    # An evaluation of a limited number of examples can stop within a piece.
    stop_seconds = segments[-1]["end_time"]
    start_steps = np.rint(reference.start * codec.steps_per_second)
    reference = reference[start_steps < round(stop_seconds * codec.steps_per_second)]
    reference = reference.replace(end=np.minimum(reference.end, stop_seconds))
    return reference, join_excerpt(segments, codec, encoding, stop_seconds)
