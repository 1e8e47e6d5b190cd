"""What `score` and `evaluate` share: their flags for output, and what they print and write."""

import argparse
import dataclasses
import difflib
import json
import pathlib
import sys
from collections.abc import Iterable, Sequence

from mt3_events.base import terminal
from mt3_events.base.errors import InputError, printable
from mt3_events.cli import arguments
from mt3_events.files import outputs
from mt3_events.metrics import mean_scores, results
from mt3_events.metrics.event_scores import score_encoded
from mt3_events.metrics.piece_pairs import Transcribed
from mt3_events.metrics.score_table import score_table
from mt3_events.metrics.scores import Scores, num_aligned, without_flagged
from mt3_events.notes.drum_classes import kicks_in
from mt3_events.tokens.event_encodings import EventEncoding

_WORST = "worst"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds the flags that `Report` takes."""
    parser.add_argument("--json", action="store_true", help="print an object of MT3's names")
    parser.add_argument(
        "--save", type=pathlib.Path, metavar="FILE", help="write each piece's scores, for `compare`"
    )
    parser.add_argument(
        "--draw", metavar="PIECE", help=f"draw a piece, or the `{_WORST}`, above its estimate"
    )
    parser.add_argument(
        "--draw-from",
        type=arguments.at_least(0),
        metavar="SECOND",
        help="where the drawing starts (default: where it has most errors)",
    )
    parser.add_argument(
        "--picture",
        type=pathlib.Path,
        default="comparison.png",
        metavar="FILE",
        help="the drawing's file (default: %(default)s)",
    )
    parser.add_argument(
        "--overwrite", action="store_true", help="replace the files of --save and --picture"
    )


def tables_in(folder: pathlib.Path) -> list[pathlib.Path]:
    """Lists the tables at the top of a corpus, such as its manifest, which are inputs too."""
    return [*folder.glob("*.csv"), *folder.glob("*.tsv")]


@dataclasses.dataclass
class Report:
    """The outputs of one command. Check them before any slow work is done.

    Attributes:
        args: The command's flags.
        flagged: The pieces whose labels are known to be wrong.
        aligned: The pieces whose labels come from aligning, and so are less exact.
        num_left_out: How many pieces leak, and so are not scored.
        encoding: That of a model with further events, which are then scored too.
    """

    args: argparse.Namespace
    flagged: set[str] = dataclasses.field(default_factory=set)
    aligned: set[str] = dataclasses.field(default_factory=set)
    num_left_out: int = 0
    encoding: EventEncoding | None = None

    def check_outputs(self, inputs: Sequence[pathlib.Path]) -> None:
        """Raises InputError if an output would replace an input, or a file unasked."""
        if self.args.save:
            outputs.check_output(self.args.save, inputs, self.args.overwrite)
        if self.args.draw is not None:
            from mt3_events.inspection import picture

            picture.check_path(self.args.picture, "--picture")
            outputs.check_output(self.args.picture, inputs, self.args.overwrite)
        elif self.args.draw_from is not None:
            raise InputError("--draw-from needs --draw")

    def check_pieces(self, pieces: Iterable[str]) -> None:
        """Raises InputError if the piece to draw is not among these."""
        pieces = list(pieces)
        if self.args.draw not in (None, _WORST, *pieces):
            nearest = ", ".join(difflib.get_close_matches(self.args.draw, pieces, cutoff=0))
            raise InputError(f"--draw {self.args.draw}: no such piece. The nearest are {nearest}")

    def write(self, pieces: Iterable[Transcribed], if_none: str) -> None:
        """Scores the pieces, and prints and writes all that was asked for."""
        scores: dict[str, Scores] = {}
        saved: dict[str, Scores] = {}
        to_draw = None
        kicks: tuple[set[int], set[int]] = (set(), set())
        for piece in pieces:
            scores[piece.id] = score_encoded(piece.reference, piece.estimate, self.encoding)
            for used, notes in zip(kicks, (piece.reference, piece.estimate), strict=True):
                used |= kicks_in(notes)
            saved[piece.id] = scores[piece.id] | {results.NUM_NOTES: len(piece.reference)}
            if self._is_drawn(piece.id, to_draw, scores):
                to_draw = piece
        if not scores:
            raise InputError(if_none)

        if self.args.save:  # First, since printing ends the command if its reader has gone.
            results.save(saved, self.args.save)
        if self.args.json:
            means = mean_scores(scores.values()) | without_flagged(scores, self.flagged)
            leaks = {"Pieces left out": self.num_left_out} if self.num_left_out else {}
            print(json.dumps(means | leaks | num_aligned(scores, self.aligned), indent=1))
        else:
            # The exact scores count every kick as wrong if one side writes 35 and the other 36.
            self._print_tables(
                scores, "Drum class onset" if all(kicks) and kicks[0] != kicks[1] else ""
            )
        self.check_pieces(scores)
        if to_draw is not None:
            from mt3_events.inspection.side_by_side import draw_piece

            draw_piece(self.args.picture, *to_draw, self.args.draw_from)
            print(f"Picture of {printable(to_draw.id)}: {self.args.picture}", file=sys.stderr)

    def _print_tables(self, scores: dict[str, Scores], first_row: str) -> None:
        print(score_table(list(scores.values()), first_row))
        if self.num_left_out:
            print(f"Pieces left out as leaks: {self.num_left_out}.")
        if aligned := sorted(self.aligned & scores.keys()):
            title = "Scored against an aligned score, whose onsets are less exact"
            print("\n" + terminal.listing(title, aligned, in_report=False))
        flagged = sorted(self.flagged & scores.keys())
        if flagged:
            print("\n" + terminal.listing("Flagged by the label check", flagged, in_report=False))
        if 0 < len(flagged) < len(scores):
            others = [each for piece, each in scores.items() if piece not in flagged]
            print(f"Without them:\n{score_table(others, first_row)}")
        if len(scores) > 1:
            print("\n" + results.piece_table(scores))

    def _is_drawn(self, piece: str, so_far: Transcribed | None, scores: dict[str, Scores]) -> bool:
        """Returns whether a piece takes the place of the one that was to be drawn so far."""
        if self.args.draw != _WORST or so_far is None:
            return self.args.draw in (piece, _WORST)
        both = {name: scores[name] for name in (so_far.id, piece)}
        return next(iter(results.worst_first(both))) == piece
