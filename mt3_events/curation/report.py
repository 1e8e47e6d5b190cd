"""The record of what a build did with each piece and file."""

import dataclasses
import json
import os
import pathlib
from collections.abc import Sequence
from typing import Any

from mt3_events.base.errors import InputError, printable
from mt3_events.base.skipped import SkippedFiles
from mt3_events.base.splits import SPLITS
from mt3_events.base.terminal import listing, reasons
from mt3_events.corpora.sources import Ensemble, Source
from mt3_events.curation import report_page
from mt3_events.curation.loading import Loaded
from mt3_events.curation.removal import Verdict
from mt3_events.notes.timing import FRAMES_PER_SECOND

# Labels may outlast the audio by this much, as a last chord does, without a warning.
_GRACE_SECONDS = 1.0
_REASONS = {
    "leak": "leak: most of its music is in the evaluation piece {}",
    "duplicate": "duplicate: it has the notes and any audio of {}",
    "near_duplicate": "near duplicate: it has nearly the notes of {}",
    "passages": "repeated: most of its music is in other pieces, such as {}",
}
_Entries = list[dict[str, Any]]


@dataclasses.dataclass
class Report:
    """docs/datasets.md describes the lists."""

    kept: _Entries = dataclasses.field(default_factory=list)
    dropped: _Entries = dataclasses.field(default_factory=list)
    masked: _Entries = dataclasses.field(default_factory=list)
    skipped: SkippedFiles = dataclasses.field(default_factory=SkippedFiles)
    pairs: _Entries = dataclasses.field(default_factory=list)
    passages: _Entries = dataclasses.field(default_factory=list)
    corrected: _Entries = dataclasses.field(default_factory=list)
    excluded: _Entries = dataclasses.field(default_factory=list)
    warnings: list[str] = dataclasses.field(default_factory=list)
    layout: str = "folder"

    def warn(self, text: str) -> None:
        self.warnings.append(printable(text))

    def skip(self, file: object, reason: str) -> None:
        self.skipped.add(file, reason)

    def exclude(self, piece: str, reason: str) -> None:
        self.excluded.append({"piece": printable(piece), "reason": reason})

    def skip_piece(self, root: pathlib.Path, source: Source, error: InputError) -> None:
        text = str(error)
        file = next((file for file in source.files() if text.startswith(f"{file}: ")), None)
        self.skip(_relative(root, file or source.labels), text.removeprefix(f"{file}: "))

    def drop(self, source: Source, verdict: Verdict) -> None:
        other = verdict.others[0]
        reason = _REASONS[str(verdict.kind)].format(other)
        entry = {"piece": source.id, "kind": verdict.kind, "copy_of": other, "reason": reason}
        self.dropped.append(entry)

    def keep(self, root: pathlib.Path, source: Source, loaded: Loaded, verdict: Verdict) -> None:
        piece, labels = loaded.piece, _relative(root, source.labels)
        notes_cut = len(loaded.labels) - len(piece.notes)
        name = piece.id if isinstance(source, Ensemble) else labels
        if notes_cut or loaded.labels.duration > piece.seconds + _GRACE_SECONDS:
            self.warn(
                f"{name} runs to {loaded.labels.duration:.1f} s and was cut to its "
                f"{piece.seconds:.1f} s of audio, losing {notes_cut} notes."
            )
        elif not piece.notes:
            self.warn(f"{name} holds no notes.")
        self.corrected += [{"piece": piece.id, "reason": text} for text in source.corrections]
        masked = verdict.masked / FRAMES_PER_SECOND
        lost = float((masked[:, 1] - masked[:, 0]).sum())
        if lost:
            reason = f"{lost:.1f} s, for passages that are also in {verdict.others[0]}"
            entry = {"piece": piece.id, "spans": masked.tolist(), "copy_of": list(verdict.others)}
            self.masked.append(entry | {"reason": reason})
        self.kept.append(
            {
                "piece": piece.id,
                "split": piece.split,
                "audio": source.audio and _relative(root, source.audio),
                "labels": labels,
                "seconds": piece.seconds - lost,
                "notes": len(piece.notes),
                "notes_cut": notes_cut,
                "stems": len(piece.stems),
                "digest": loaded.content,
            }
        )

    def finish(self, root: pathlib.Path, found: Sequence[report_page.Overlap]) -> None:
        if not self.kept:
            last = self.skipped[-1]
            raise InputError(
                f"No piece in {root} can be used; {len(self.skipped)} files were skipped, "
                f"such as {last}"
            )
        vars(self).update(report_page.to_lists(found))
        for entries in (self.kept, self.dropped, self.masked, self.corrected):
            entries.sort(key=lambda entry: entry["piece"])
        if shared := [pair for pair in self.pairs + self.passages if pair["kind"] == "evaluation"]:
            self.warn(
                f"Validation and test share music in {len(shared)} pairs of pieces, such as "
                f"{shared[0]['a']} and {shared[0]['b']}. Both are left as they are."
            )
        for split in SPLITS:
            if not any(entry["split"] == split for entry in self.kept):
                self.warn(f"The dataset has no {split} split.")

    def to_json(self) -> str:
        return (
            json.dumps(
                vars(self) | {"skipped": self.skipped.to_json()}, indent=1, ensure_ascii=False
            )
            + "\n"
        )

    @classmethod
    def from_json(cls, text: str) -> "Report":
        fields = json.loads(text)
        skipped = SkippedFiles()
        for entry in fields.pop("skipped"):
            skipped.add(entry["file"], entry["reason"])
        return cls(skipped=skipped, **fields)

    def left_out(self) -> dict[str, list[str]]:
        """Returns a line for each piece or file, by what became of it."""
        lists = {"Dropped": self.dropped, "Masked": self.masked, "Skipped": self.skipped.to_json()}
        rarer = {"Excluded": self.excluded, "Corrected": self.corrected}
        lists |= {title: entries for title, entries in rarer.items() if entries}
        return {title: reasons(entries) for title, entries in lists.items()}

    def sizes(self) -> list[str]:
        lines = []
        for split in SPLITS:
            if pieces := [piece for piece in self.kept if piece["split"] == split]:
                minutes = sum(piece["seconds"] for piece in pieces) / 60
                notes = sum(piece["notes"] for piece in pieces)
                lines.append(
                    f"{split:<11}{len(pieces):>6} pieces {minutes:>9.1f} min {notes:>11,} notes"
                )
        return lines

    def summary(self) -> str:
        """The size of each split, and the first few pieces that were left out."""
        lists = [listing(title, lines) for title, lines in self.left_out().items()]
        return "\n".join([f"Layout: {self.layout}", *self.sizes(), *lists])


def _relative(root: pathlib.Path, path: pathlib.Path) -> str:
    return printable(pathlib.Path(os.path.relpath(path, root)).as_posix())
