"""Finds a folder's pieces and settles their splits.

`build`, `audit` and `vocab learn` all start with `survey_folder`, so they find the same pieces.
Only a build knows the splits of the dataset that it replaces.
"""

import dataclasses
import functools
import os
import pathlib
from collections.abc import Sequence

from mt3_events.base.errors import InputError, printable
from mt3_events.corpora.build_options import BuildOptions, soundfont_paths
from mt3_events.corpora.finding import find_sources
from mt3_events.corpora.sources import Source
from mt3_events.curation import splitting
from mt3_events.curation.adding import kept_splits
from mt3_events.curation.adding.kept_splits import EarlierSplits
from mt3_events.curation.adding.reuse import Reuse
from mt3_events.curation.compositions import groups, linking
from mt3_events.curation.copies.pairs import CopySearch, Pair, with_recordings
from mt3_events.curation.label_reading import LabelledPiece, read_again, read_labels
from mt3_events.curation.recordings import listening
from mt3_events.curation.recordings.matching import SharedSound
from mt3_events.curation.reporting.build_report import BuildReport, relative_path
from mt3_events.notes.drum_names import UnknownDrums
from mt3_events.parallel.workers import Workers

_MOST_NAMES = 50


@dataclasses.dataclass(frozen=True)
class Survey:
    """The pieces of a corpus. Their labels are read and compared only when that is asked for.

    Attributes:
        root: The folder, to which the report's paths are relative.
        sources: The pieces as the layout lists them, in the order of their ids.
        options: Those of the build.
        report: Takes all that is left out.
        pool: Reads and compares the labels.
        saves_notes: Whether each piece's notes are kept, so that its file is parsed only once.
        earlier_splits: Those that are kept, where splits are drawn.
        reuse: What is known of the pieces already.
    """

    root: pathlib.Path
    sources: list[Source]
    options: BuildOptions
    report: BuildReport
    pool: Workers
    saves_notes: bool
    earlier_splits: EarlierSplits = dataclasses.field(default_factory=EarlierSplits)
    reuse: Reuse = dataclasses.field(default_factory=Reuse)

    @functools.cached_property
    def labelled(self) -> list[LabelledPiece]:
        """The pieces whose labels can be read, with the splits that the corpus gives.

        If it gives any, the pieces without one are for training. They are in the order of a hash,
        so that neighbours in a shard are unrelated.
        """
        self._check_strict()
        sustain = self.options.sustain
        known = self.reuse.labels
        pieces = [self._recalled(source) for source in self.sources if source.id in known]
        unknown = [source for source in self.sources if source.id not in known]
        results = read_labels(unknown, self.pool, sustain, self.saves_notes)
        unknown_drums: set[str] = set()
        for source, result in zip(unknown, results, strict=True):
            if isinstance(result, UnknownDrums):
                unknown_drums |= result.names
            if isinstance(result, InputError):
                self.skip(source, result)
            else:
                pieces.append(result)
        if unknown_drums:
            wanted = ",".join(f"{name}=PITCH" for name in sorted(unknown_drums)[:_MOST_NAMES])
            problem = f"Tables name unknown drums. Give --drum-names {printable(wanted)}"
            if not pieces:
                raise InputError(f"{self.root}: {problem}")
            self.report.warn(problem)
        pieces.sort(key=lambda piece: (piece.digest, piece.id))

        unsplit = [piece.id for piece in pieces if not piece.split]
        if not 0 < len(unsplit) < len(pieces):
            return pieces
        self.report.warn(
            f"{len(unsplit)} pieces without a split, such as {min(unsplit)}, went to train."
        )
        return [piece.in_split(piece.split or "train") for piece in pieces]

    def _recalled(self, source: Source) -> LabelledPiece:
        """Returns a piece as an earlier build left it, without reading its labels."""
        entry = self.reuse.labels[source.id]
        read_notes = functools.partial(read_again, source, self.options.sustain)
        return LabelledPiece(source, entry.sketch, entry.signature, read_notes, entry.remarks)

    @functools.cached_property
    def pieces(self) -> list[LabelledPiece]:
        """The pieces of `labelled`, with splits that are kept or drawn if the corpus gives none."""
        if all(piece.split for piece in self.labelled):
            return self.labelled
        links = self._links()
        kept = self.earlier_splits.of(self.labelled)
        pieces = splitting.draw_splits(self.labelled, links, self.options, kept)
        for warning in kept_splits.link_warnings(pieces, links, kept):
            self.report.warn(warning)
        return pieces

    def _links(self) -> list[tuple[int, int]]:
        """Returns the pairs of pieces that belong in one split, by their numbers in `labelled`."""
        copies = [(pair.a.piece, pair.b.piece) for pair in self.pairs(self.labelled) if pair.linked]
        return [*copies, *self.composition_links, *splitting.family_links(self.labelled)]

    def pairs(self, pieces: Sequence[LabelledPiece]) -> list[Pair]:
        """Returns the pairs that share music or a recording, given `labelled` in any splits."""
        splits = splitting.split_numbers(pieces)
        # Within one split, a recording with two sets of labels is no fault.
        shared = [
            each
            for each in self._shared_sound
            if splits[each.one] != splits[each.other] or pieces[each.one].split is None
        ]
        prints = self.reuse.fingerprints
        return with_recordings(
            self._matches.pairs(splits), shared, lambda number: prints[pieces[number].id].seconds
        )

    @functools.cached_property
    def compositions(self) -> list[list[int]]:
        """The numbers in `labelled` of each composition's pieces, where it has several."""
        return groups.groups_of(self.labelled, self.composition_links)

    @functools.cached_property
    def composition_links(self) -> list[tuple[int, int]]:
        """The pairs of numbers in `labelled` that are of one composition."""
        return linking.links([piece.run_sample for piece in self.labelled])

    @functools.cached_property
    def _matches(self) -> CopySearch:
        return CopySearch([piece.chord_tokens for piece in self.labelled], self.pool)

    @functools.cached_property
    def _shared_sound(self) -> list[SharedSound]:
        sources = [piece.source for piece in self.labelled]
        prints = self.reuse.fingerprints
        unknown = [source for source in sources if source.id not in prints]
        prints.update(listening.fingerprints_of(unknown, self.pool))
        has_splits = all(source.split for source in sources)
        groups = splitting.split_numbers(self.labelled) if has_splits else range(len(sources))
        return listening.shared_sound(sources, prints, groups, self.pool)

    def skip(self, source: Source, error: InputError) -> None:
        """Lists a piece that cannot be read, under the file that the error names."""
        message = str(error)
        named = (file for file in source.files() if message.startswith(f"{file}: "))
        file = next(named, source.labels)
        self.report.skip(relative_path(file, self.root), message.removeprefix(f"{file}: "))
        self._check_strict()

    def _check_strict(self) -> None:
        if self.options.strict and self.report.skipped:
            first = self.report.skipped[0]
            raise InputError(
                f"{self.root / first.file}: {first.reason}. "
                "Fix or remove it, or build without the strict option to skip it"
            )


def survey_folder(
    root: pathlib.Path,
    options: BuildOptions,
    pool: Workers,
    *,
    labels_only: bool = False,
    by_path: bool = False,
    save_notes: bool = True,
) -> Survey:
    """Finds the pieces of a corpus in any layout.

    Args:
        root: The corpus's folder, or a manifest's file.
        options: The layout, the shares of the splits, and what to exclude.
        pool: Must stay open while the survey is used.
        labels_only: Whether a piece that has no audio is kept beside those that have some.
        by_path: Whether the pieces of a plain folder are all its label files, named by their paths.
        save_notes: Whether every piece's notes will be needed, and so are worth keeping.

    Returns:
        The survey, for which no label file has been read yet.
    """
    if pool.uses_beam:
        # Remote workers have another working directory.
        root = root.absolute()
        if soundfonts := soundfont_paths(options):
            options = dataclasses.replace(options, soundfont=list(map(os.path.abspath, soundfonts)))
    report = BuildReport()
    sources = find_sources(root, options, report, labels_only=labels_only, by_path=by_path)
    folder = root.parent if root.is_file() else root
    return Survey(folder, sources, options, report, pool, save_notes)
