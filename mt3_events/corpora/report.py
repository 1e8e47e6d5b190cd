"""The record of what a build did with each piece and file."""

import dataclasses
import json
from typing import Any

from mt3_events.corpora.pieces import SPLITS
from mt3_events.errors import printable

_LISTED = 10


@dataclasses.dataclass
class Report:
    """`dropped` holds duplicates and leaks, and `skipped` what could not be used."""

    kept: list[dict[str, Any]] = dataclasses.field(default_factory=list)
    dropped: list[dict[str, Any]] = dataclasses.field(default_factory=list)
    skipped: list[dict[str, Any]] = dataclasses.field(default_factory=list)
    warnings: list[str] = dataclasses.field(default_factory=list)

    def skip(self, file: object, reason: str) -> None:
        self.skipped.append({"file": printable(file), "reason": printable(reason)})

    def warn(self, text: str) -> None:
        self.warnings.append(printable(text))

    def to_json(self) -> str:
        return json.dumps(vars(self), indent=1, ensure_ascii=False) + "\n"

    @classmethod
    def from_json(cls, text: str) -> "Report":
        return cls(**json.loads(text))

    def summary(self) -> str:
        """The size of each split, and the first few pieces that were left out."""
        lines = []
        for split in SPLITS:
            if pieces := [piece for piece in self.kept if piece["split"] == split]:
                minutes = sum(piece["seconds"] for piece in pieces) / 60
                notes = sum(piece["notes"] for piece in pieces)
                lines.append(
                    f"{split:<11}{len(pieces):>6} pieces {minutes:>9.1f} min {notes:>11,} notes"
                )
        lines += listing("Dropped", [f"{e['piece']}: {e['reason']}" for e in self.dropped])
        lines += listing("Skipped", [f"{e['file']}: {e['reason']}" for e in self.skipped])
        return "\n".join(lines)


def listing(title: str, entries: list[str]) -> list[str]:
    lines = [f"{title}: {len(entries)}", *(f"  {entry}" for entry in entries[:_LISTED])]
    if len(entries) > _LISTED:
        lines.append(f"  and {len(entries) - _LISTED} more, in the report")
    return lines
