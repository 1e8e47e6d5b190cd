"""What `score` and `evaluate` share: their flags for output, and what they print and write."""

import argparse
import dataclasses
import difflib
import json
import pathlib
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from mt3_events.base import terminal
from mt3_events.base.errors import InputError, printable
from mt3_events.cli import arguments
from mt3_events.files import atomic, outputs
from mt3_events.metrics import mean_scores, results
from mt3_events.metrics.errors.kinds import judge
from mt3_events.metrics.errors.tally import ErrorTally
from mt3_events.metrics.event_scores import score_encoded
from mt3_events.metrics.piece_pairs import Transcribed
from mt3_events.metrics.score_table import score_table
from mt3_events.metrics.scores import Scores, num_aligned, without_flagged
from mt3_events.notes.drum_classes import kicks_in
from mt3_events.tokens.token_format import TokenFormat

if TYPE_CHECKING:
    from mt3_events.inspection.worst_passages import WorstPassages

MT3_SEGMENT_SECONDS = 2.048
_WORST = "worst"
_ALIGNED = "Scored against an aligned score, whose onsets are less exact"
_FLAGGED = "Flagged by the label check"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds the flags that `Report` takes."""
    parser.add_argument("--json", action="store_true", help="print an object of MT3's names")
    parser.add_argument(
        "--html", type=pathlib.Path, metavar="PAGE", help="write a page of the errors, with sound"
    )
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
    arguments.add_overwrite(parser)


def tables_in(folder: pathlib.Path) -> list[pathlib.Path]:
    """Lists the tables at the top of a corpus, such as its manifest, which are inputs too."""
    return [*folder.glob("*.csv"), *folder.glob("*.tsv")]


def name_of(path: pathlib.Path) -> str:
    """Names a dataset, a folder or a manifest in the same way from any working directory."""
    path = path.expanduser().resolve()
    return path.parent.name if path.stem == "manifest" else path.name


@dataclasses.dataclass
class SetReport:
    """What is reported of one test set.

    Attributes:
        name: Its own.
        flagged: The pieces whose labels are known to be wrong.
        aligned: Those whose labels come from aligning.
        num_left_out: How many pieces leak, and so are not scored.
        scores: By piece.
        num_notes: Those of each piece's reference.
        kicks: The pitches of the kick drum in the references, and in the estimates.
        errors: Their counts, if they are asked for.
        worst: The passages for the page, if it is asked for.
    """

    name: str
    flagged: set[str] = dataclasses.field(default_factory=set)
    aligned: set[str] = dataclasses.field(default_factory=set)
    num_left_out: int = 0
    scores: dict[str, Scores] = dataclasses.field(default_factory=dict)
    num_notes: dict[str, int] = dataclasses.field(default_factory=dict)
    kicks: tuple[set[int], set[int]] = dataclasses.field(default_factory=lambda: (set(), set()))
    errors: dict[str, Any] = dataclasses.field(default_factory=dict)
    worst: "WorstPassages | None" = None

    def to_json(self) -> dict[str, Any]:
        """Returns what `--json` prints."""
        means = mean_scores(self.scores.values()) | without_flagged(self.scores, self.flagged)
        leaks = {"Pieces left out": self.num_left_out} if self.num_left_out else {}
        return {**means, **leaks, **num_aligned(self.scores, self.aligned), "errors": self.errors}

    def to_save(self) -> results.Results:
        """Returns what `--save` keeps."""
        return {
            piece: scores | {results.NUM_NOTES: self.num_notes[piece]}
            for piece, scores in self.scores.items()
        }

    def marked(self) -> dict[str, list[str]]:
        """Returns the scored pieces whose labels are in doubt, under the reason."""
        pieces = {_ALIGNED: self.aligned, _FLAGGED: self.flagged}
        return {why: own for why in pieces if (own := sorted(pieces[why] & self.scores.keys()))}

    def tables(self) -> str:
        """Returns the means, and the scores of each piece."""
        # The exact scores count every kick as wrong if one side writes 35 and the other 36.
        first_row = "Drum class onset" if all(self.kicks) and self.kicks[0] != self.kicks[1] else ""
        lines = [score_table(list(self.scores.values()), first_row)]
        if self.num_left_out:
            lines.append(f"Pieces left out as leaks: {self.num_left_out}.")
        for reason, pieces in self.marked().items():
            lines += ["", terminal.listing(reason, pieces, in_report=False)]
        others = [each for piece, each in self.scores.items() if piece not in self.flagged]
        if 0 < len(others) < len(self.scores):
            lines.append(f"Without them:\n{score_table(others, first_row)}")
        if len(self.scores) > 1:
            lines += ["", results.piece_table(self.scores)]
        return "\n".join(lines)


class Report:
    """The outputs of one command. Check them before any slow work is done.

    Args:
        args: The command's flags.
        num_test_sets: How many will be added.

    Attributes:
        tokens: Those of the model, if it is known. They say what its estimates can have.
        segment_seconds: The length of its segments.
    """

    def __init__(self, args: argparse.Namespace, num_test_sets: int = 1) -> None:
        self.tokens = TokenFormat()
        self.segment_seconds = MT3_SEGMENT_SECONDS
        self._args = args
        self._num_test_sets = num_test_sets
        self._test_sets: list[SetReport] = []
        self._to_draw: tuple[Transcribed, Scores] | None = None

    def check_outputs(self, inputs: Sequence[pathlib.Path]) -> None:
        """Raises InputError if an output would replace an input, or a file unasked."""
        args = self._args
        outputs.check_outputs(filter(None, [args.save, args.html]), inputs, args.overwrite)
        if args.save and args.save == args.html:
            raise InputError(f"--save and --html are both {args.save}")
        if args.draw is not None:
            from mt3_events.inspection import picture

            picture.check_path(args.picture, "--picture")
            outputs.check_output(args.picture, inputs, args.overwrite)
        elif args.draw_from is not None:
            raise InputError("--draw-from needs --draw")

    def check_pieces(self, pieces: Iterable[str]) -> None:
        """Raises InputError if the piece to draw is not among these."""
        pieces = list(pieces)
        if self._args.draw not in (None, _WORST, *pieces):
            nearest = ", ".join(difflib.get_close_matches(self._args.draw, pieces, cutoff=0))
            raise InputError(f"--draw {self._args.draw}: no such piece. The nearest are {nearest}")

    def add(self, test_set: SetReport, pieces: Iterable[Transcribed], if_none: str) -> None:
        """Scores the pieces of a test set."""
        if self._args.html:
            from mt3_events.inspection import error_page, worst_passages

            test_set.worst = worst_passages.WorstPassages(
                error_page.passages_for(self._num_test_sets)
            )
        tally = ErrorTally(
            self.segment_seconds, not self.tokens.onsets_only, self.tokens.writes_programs
        )
        for piece in pieces:
            scores = score_encoded(piece.reference, piece.estimate, self.tokens.event_encoding)
            test_set.scores[piece.id] = scores
            test_set.num_notes[piece.id] = len(piece.reference)
            for used, notes in zip(test_set.kicks, (piece.reference, piece.estimate), strict=True):
                used |= kicks_in(notes)
            if self._args.json or self._args.html:
                verdicts = judge(piece.reference, piece.estimate, self.tokens.writes_programs)
                tally.add(piece.id, verdicts)
                if test_set.worst:
                    test_set.worst.add(piece.id, verdicts, piece.read_audio)
            if self._is_drawn(piece.id, scores):
                self._to_draw = (piece, scores)
        if not test_set.scores:
            raise InputError(if_none)
        test_set.errors = tally.to_json()
        self._test_sets.append(test_set)

    def write(self, run: Mapping[str, str]) -> None:
        """Prints and writes all that was asked for. `run` describes the model, for `compare`."""
        args = self._args
        # Files come first, since printing ends the command if its reader has gone.
        if args.save:
            results.save_run(
                {each.name: each.to_save() for each in self._test_sets}, run, args.save
            )
        if args.html:
            self._write_page(f"The errors of {run['name']}")
        if args.json:
            by_name = {each.name: each.to_json() for each in self._test_sets}
            print(json.dumps(by_name if len(by_name) > 1 else by_name.popitem()[1], indent=1))
        elif len(self._test_sets) > 1:
            print(
                "\n\n".join(
                    f"# {printable(each.name)}\n{each.tables()}" for each in self._test_sets
                )
            )
        else:
            print(self._test_sets[0].tables())

        self.check_pieces(piece for each in self._test_sets for piece in each.scores)
        if self._to_draw is not None:
            from mt3_events.inspection.side_by_side import draw_piece

            piece, _ = self._to_draw
            draw_piece(args.picture, piece.id, piece.reference, piece.estimate, args.draw_from)
            print(f"Picture of {printable(piece.id)}: {args.picture}", file=sys.stderr)

    def _write_page(self, title: str) -> None:
        from mt3_events.inspection.error_page import Section, render_page

        sections = []
        for each in self._test_sets:
            notices = [f"{reason}: {len(pieces)}." for reason, pieces in each.marked().items()]
            notices += [f"Pieces left out as leaks: {each.num_left_out}."] * bool(each.num_left_out)
            passages = each.worst.passages if each.worst else []
            sections.append(Section(each.name, each.scores, each.errors, passages, notices))
        page = render_page(title, sections)
        atomic.write_bytes(self._args.html, page.encode(errors="backslashreplace"))
        print(f"Page: {printable(self._args.html)}", file=sys.stderr)

    def _is_drawn(self, piece: str, scores: Scores) -> bool:
        """Returns whether a piece takes the place of the one that was to be drawn so far."""
        if self._args.draw != _WORST or self._to_draw is None:
            return self._args.draw in (piece, _WORST)
        so_far, its_scores = self._to_draw
        return (results.rank(scores), piece) < (results.rank(its_scores), so_far.id)
