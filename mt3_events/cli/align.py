"""Move the notes of a score to where a recording plays them, and write them as MIDI."""

import argparse
import json
import pathlib

import numpy as np

from mt3_events.audio.audio_files import read_audio
from mt3_events.base.errors import InputError, printable
from mt3_events.cli import arguments
from mt3_events.curation.aligning import passages
from mt3_events.curation.aligning.aligned_score import AlignedScore, align_files
from mt3_events.files import outputs
from mt3_events.notes.label_files import read_label_file
from mt3_events.notes.midi.writer import write_midi
from mt3_events.notes.timing import SAMPLE_RATE


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's arguments."""
    parser.add_argument("audio", type=pathlib.Path, metavar="AUDIO")
    parser.add_argument(
        "score", type=pathlib.Path, metavar="SCORE", help="MIDI, or a table of notes"
    )
    parser.add_argument("--out", type=pathlib.Path, required=True, metavar="OUT.mid")
    parser.add_argument("--json", action="store_true", help="print every passage and span")
    parser.add_argument("--picture", type=pathlib.Path, metavar="P.png", help="draw the alignment")
    arguments.add_sustain(parser)
    arguments.add_overwrite(parser)


def run(args: argparse.Namespace) -> None:
    """Writes the aligned notes, and prints what was left out."""
    if args.out.suffix.lower() not in (".mid", ".midi") or not args.out.parent.is_dir():
        raise InputError(f"--out {args.out}: expected a .mid in an existing folder")
    if args.picture:
        from mt3_events.inspection import picture

        picture.check_path(args.picture, "--picture")
    written = filter(None, [args.out, args.picture])
    outputs.check_outputs(written, [args.audio, args.score], args.overwrite)

    score = read_label_file(args.score, args.sustain)
    samples = read_audio(args.audio)
    aligned = align_files(samples, score, args.score)
    write_midi(aligned.notes, args.out)
    if args.picture:
        from mt3_events.inspection.alignment_picture import draw_alignment

        draw_alignment(args.picture, samples, aligned, f"{args.score.name} on {args.audio.name}")
    if args.json:
        print(json.dumps(aligned.to_json(), indent=1))
    else:
        print(f"{printable(args.out)}: {len(aligned.notes)} notes; the score has {len(score)}")
        print(_summary(aligned, len(samples) / SAMPLE_RATE))


def _summary(aligned: AlignedScore, seconds: float) -> str:
    lines = [
        f"Aligned: {seconds - np.diff(aligned.unaligned).sum():.0f} of {seconds:.0f} s, "
        f"of which {passages.sure_seconds(aligned.passages):.0f} s are sure",
        f"Key and tuning: {aligned.semitones:+d} semitones, {round(aligned.cents):+d} cents",
        f"Audio without labels: {_spelled(aligned.unaligned)}",
        f"Score not placed: {_spelled(aligned.unplayed)}",
    ]
    return "\n".join(lines)


def _spelled(spans: np.ndarray) -> str:
    return (
        ", ".join(f"{first:.1f} to {max(stop, first + 0.1):.1f} s" for first, stop in spans)
        or "none"
    )
