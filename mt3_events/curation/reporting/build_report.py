"""Fills in a build's report, and puts it into words."""

import dataclasses
import os
import pathlib
from collections.abc import Sequence

from mt3_events.base import terminal
from mt3_events.base.errors import InputError, printable
from mt3_events.base.splits import SPLITS
from mt3_events.corpora.sources import Ensemble, Source
from mt3_events.curation.aligning import passages
from mt3_events.curation.labels import actions
from mt3_events.curation.loaded_piece import LoadedPiece
from mt3_events.curation.removal import Verdict
from mt3_events.curation.reporting import shared_music
from mt3_events.curation.reporting.contents import Contents
from mt3_events.curation.reporting.page import ALIGNED_HEADING
from mt3_events.notes.timing import FRAMES_PER_SECOND
from mt3_events.stored.report import Report

# Labels may outlast the audio by this much, as a last chord does, without a warning.
_GRACE_SECONDS = 1.0
_REASONS = {
    "leak": "leak: most of its music is in the evaluation piece {}",
    "recording": "leak: most of its sound is in the evaluation piece {}",
    "composition": "composition: it is the same as that of the evaluation piece {}",
    "duplicate": "duplicate: it has the notes and any audio of {}",
    "near_duplicate": "near duplicate: it has nearly the notes of {}",
    "passages": "repeated: most of its music is in other pieces, such as {}",
}


@dataclasses.dataclass
class BuildReport(Report):
    """A report, with the means to list what becomes of each piece and to sum that up."""

    _files_by_warning: dict[str, set[str]] = dataclasses.field(default_factory=dict, init=False)
    _contents: Contents = dataclasses.field(default_factory=Contents, init=False)

    def drop(self, piece: str, verdict: Verdict) -> None:
        """Lists a training piece that is left out whole."""
        other = verdict.others[0]
        reason = _REASONS["recording" if verdict.same_recording else str(verdict.kind)]
        self.dropped.append(
            {"piece": piece, "kind": verdict.kind, "copy_of": other, "reason": reason.format(other)}
        )

    def drop_for_labels(self, piece: LoadedPiece) -> None:
        """Lists a piece that is left out for what the label check found."""
        reason = f"labels: {'; '.join(map(str, piece.findings or ['they cover too little']))}"
        entry = {"piece": piece.id, "kind": "labels", "copy_of": None, "reason": reason}
        self.dropped.append(entry | {"split": piece.split})

    def keep(
        self, root: pathlib.Path, source: Source, piece: LoadedPiece, verdict: Verdict
    ) -> None:
        """Lists a piece that is stored, with whatever it lost or had corrected."""
        labels = relative_path(source.labels, root)
        self._warn_of_labels(piece.id if isinstance(source, Ensemble) else labels, piece)
        self.warn_of_files(root, piece.warnings)
        self.corrected += [{"piece": piece.id, "reason": text} for text in source.corrections]

        masked = piece.masked / FRAMES_PER_SECOND
        masked_seconds = float((masked[:, 1] - masked[:, 0]).sum())
        if masked_seconds:
            causes = [f"passages that are also in {other}" for other in verdict.others[:1]]
            if (
                piece.is_corrected
                and piece.repair
                and len(piece.repair.masked)
                and not piece.passages
            ):
                causes.append("labels that do not match the audio")
            if piece.unlabelled and piece.passages is not None:
                causes.append("time that could not be aligned")
            elif piece.unlabelled:
                causes.append("time that the labels do not cover")
            reason = f"{masked_seconds:.1f} s, for {' and '.join(causes)}"
            self.masked.append(
                {
                    "piece": piece.id,
                    "spans": masked.tolist(),
                    "copy_of": list(verdict.others),
                    "reason": reason,
                }
            )
        self._contents.add(piece)
        if piece.passages is not None:
            self._list_alignment(piece, piece.passages)
        self.kept.append(
            {
                "piece": piece.id,
                "split": piece.split,
                "audio": relative_path(source.audio, root) if source.audio else None,
                "labels": labels,
                "seconds": piece.seconds - masked_seconds,
                "notes": len(piece.notes),
                "labelled": piece.labelled,
                "notes_cut": piece.num_notes_cut,
                "notes_bent": piece.num_notes_bent,
                "notes_silent": piece.num_notes_silent,
                "stems": len(piece.stems),
                "digest": piece.digest,
            }
        )

    def _list_alignment(self, piece: LoadedPiece, found: Sequence[passages.Passage]) -> None:
        left_out = sum(stop - first for first, stop in piece.unlabelled)
        sure = passages.sure_seconds(found)
        reason = f"of {piece.seconds:.0f} s, {sure:.0f} are sure and {left_out:.1f} unaligned"
        if piece.semitones:
            reason = f"transposed by {piece.semitones:+d} semitones; {reason}"
        self.aligned.append(
            {
                "piece": piece.id,
                "split": piece.split,
                "seconds": piece.seconds,
                "passages": [passage._asdict() for passage in found],
                "semitones": piece.semitones,
                "unaligned": piece.unlabelled,
                "reason": reason,
            }
        )

    def warn_of_files(self, root: pathlib.Path, warnings: Sequence[tuple[str, str]]) -> None:
        """Takes what readers said, as (file, text). `file_warnings` gives each text once."""
        for file, text in warnings:
            files = self._files_by_warning.setdefault(text, set())
            files.add(relative_path(pathlib.Path(file), root))

    def file_warnings(self) -> list[str]:
        """Returns a sentence for each thing that readers said, with the first file that has it."""
        sentences = []
        for text, files in self._files_by_warning.items():
            others = f" and {len(files) - 1} more" if len(files) > 1 else ""
            sentences.append(printable(f"{min(files)}{others}: {text}"))
        return sorted(sentences)

    def finish(self, root: pathlib.Path, shared: Sequence[shared_music.SharedMusic]) -> None:
        """Adds the pairs and the last warnings. Raises InputError if nothing was kept."""
        if not self.kept and self.dropped:
            first = terminal.reasons(self.dropped)[0]
            raise InputError(f"Every piece in {root} that can be read is dropped, such as {first}")
        if not self.kept:
            raise InputError(
                f"No piece in {root} can be used; {len(self.skipped)} files were skipped, "
                f"such as {self.skipped[-1]}"
            )
        lost_from_train = [
            entry for entry in self.dropped if entry.get("split", "train") == "train"
        ]
        if lost_from_train and not self.kept_in("train"):
            raise InputError(
                f"Every training piece in {root} is dropped, such as "
                f"{terminal.reasons(lost_from_train)[0]}. Add other music, or see what "
                "`mt3-events audit` finds and choose another --dedup or --labels"
            )
        lists = shared_music.json_lists(shared)
        self.contents = self._contents.to_json()
        self.pairs = lists["pairs"]
        self.passages = lists["passages"]
        for entries in (self.kept, self.dropped, self.masked, self.corrected, self.aligned):
            entries.sort(key=lambda entry: entry["piece"])
        self.unchecked.sort()

        self.warnings += self.file_warnings()
        self._warn_of_findings()
        bent = [entry["notes_bent"] for entry in self.kept if entry["notes_bent"]]
        if bent:
            self.warn(
                f"Pitch bends take {terminal.counted(sum(bent), 'note')} in "
                f"{terminal.counted(len(bent), 'piece')} past half a semitone. "
                "Only the encoding notes_ties_bends writes more than the pitch of their key."
            )
        silent = [entry["notes_silent"] for entry in self.kept if entry["notes_silent"]]
        if silent:
            self.warn(
                f"Left out, since they make no sound: {terminal.counted(sum(silent), 'note')} in "
                f"{terminal.counted(len(silent), 'piece')}."
            )
        in_both = [pair for pair in self.pairs + self.passages if pair["kind"] == "evaluation"]
        if in_both:
            self.warn(
                f"Validation and test share music in {len(in_both)} pairs of pieces, such as "
                f"{in_both[0]['a']} and {in_both[0]['b']}. Both are left as they are."
            )
        for split in SPLITS:
            if not self.kept_in(split):
                self.warn(f"The dataset has no {split} split.")

    def left_out(self) -> dict[str, list[str]]:
        """Returns a line for each piece or file, by what became of it."""
        lists = {
            "Dropped": terminal.reasons(self.dropped),
            "Masked": terminal.reasons(self.masked),
            "Skipped": self.skipped.lines(),
        }
        if self.labels:
            lists[actions.HEADING] = actions.lines(self.labels)
        if self.aligned:
            lists[ALIGNED_HEADING] = terminal.reasons(self.aligned)
        if self.unchecked:
            lists[actions.UNCHECKED_HEADING] = self.unchecked
        if self.excluded:
            lists["Excluded"] = terminal.reasons(self.excluded)
        if self.corrected:
            lists["Corrected"] = terminal.reasons(self.corrected)
        return lists

    def sizes(self) -> list[list[str]]:
        """Returns the cells of a row for each split."""
        rows = []
        for split in filter(self.kept_in, SPLITS):
            entries = self.kept_in(split)
            minutes = sum(entry["seconds"] for entry in entries) / 60
            notes = sum(entry["notes"] for entry in entries)
            rows.append(
                [
                    split,
                    terminal.counted(len(entries), "piece"),
                    f"{minutes:.1f} min",
                    terminal.counted(notes, "note"),
                ]
            )
        return rows

    def summary(self) -> str:
        """Returns the size of each split, and the first few pieces that were left out."""
        lists = [terminal.listing(title, lines) for title, lines in self.left_out().items()]
        return "\n".join([f"Layout: {self.layout}", terminal.table(self.sizes()), *lists])

    def _warn_of_findings(self) -> None:
        stored = {entry["piece"] for entry in self.kept}
        left = [e for e in self.labels if e["action"] == "kept" and e["piece"] in stored]
        if left:
            in_train = any(entry["split"] == "train" for entry in left)
            remedy = "--labels fix"
            if not in_train:
                remedy = "--labels-also validation test"
            self.warn(
                f"Pieces are stored with labels that do not match their audio: "
                f"{len({entry['piece'] for entry in left})}, such as {left[0]['piece']}, where "
                f"{left[0]['reason']}. Look at the report's page; {remedy} corrects or drops them."
            )

    def warn_of_compositions(self) -> None:
        """Warns of those that are stored both in train and in evaluation."""
        split_of = {entry["piece"]: entry["split"] for entry in self.kept}
        shared = []
        for group in self.compositions:
            in_train = [piece for piece in group if split_of.get(piece) == "train"]
            held_out = [piece for piece in group if split_of.get(piece, "train") != "train"]
            if in_train and held_out:
                shared.append(f"{in_train[0]} and {held_out[0]}")
        if shared:
            self.warn(
                f"Compositions are in both train and evaluation: {len(shared)}, such as that of "
                f"{shared[0]}. --dedup compositions removes their training pieces."
            )

    def _warn_of_labels(self, name: str, piece: LoadedPiece) -> None:
        if piece.num_notes_cut or piece.label_seconds > piece.seconds + _GRACE_SECONDS:
            self.warn(
                f"{name} runs to {piece.label_seconds:.1f} s and was cut to its "
                f"{piece.seconds:.1f} s of audio, losing {piece.num_notes_cut} notes."
            )
        elif not piece.notes and not piece.warnings:  # A table's reader has said so.
            self.warn(f"{name} holds no notes.")


def relative_path(file: pathlib.Path, root: pathlib.Path) -> str:
    """Returns a file's path as reports give it."""
    return printable(pathlib.Path(os.path.relpath(file, root)).as_posix())
