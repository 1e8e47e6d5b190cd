"""What a build does about a piece's findings, and how reports list that."""

import dataclasses
import difflib
from collections.abc import Sequence
from typing import Any

from mt3_events.base.errors import InputError
from mt3_events.base.splits import SPLITS
from mt3_events.corpora.build_options import BuildOptions
from mt3_events.corpora.sources import Source
from mt3_events.curation.labels.findings import CORRECTABLE, Finding
from mt3_events.curation.labels.repair import Repair

REPAIRS = ("corrected", "masked")
HEADING = "Labels that do not match their audio"
UNCHECKED_HEADING = "Too short or too few notes for the label check"


@dataclasses.dataclass(frozen=True)
class Flagged:
    """A piece with findings. Its `action` is `kept`, `corrected`, `masked` or `dropped`."""

    piece: str
    split: str | None
    findings: tuple[Finding, ...]
    action: str = "kept"

    def to_json(self) -> list[dict[str, Any]]:
        """Returns an entry for each finding."""
        return [
            {
                "piece": self.piece,
                **finding.to_json(),
                "split": self.split,
                "action": "corrected" if self._is_corrected(finding) else self.action,
            }
            for finding in self.findings
        ]

    def _is_corrected(self, finding: Finding) -> bool:
        return self.action == "masked" and finding.kind in CORRECTABLE


def action_for(
    options: BuildOptions, source: Source, findings: Sequence[Finding] | None, repair: Repair | None
) -> str:
    """Returns whether a piece is `kept` as it is, `corrected`, `masked` as well, or `dropped`."""
    may_change = source.split == "train" or {source.split, source.id} & set(options.labels_also)
    if not findings or not may_change or options.labels == "warn":
        return "kept"
    if options.labels == "drop" or repair is None:
        return "dropped"
    if len(repair.masked):
        return "masked" if source.split == "train" else "dropped"  # Evaluation takes whole pieces.
    return "corrected"


def check_names(options: BuildOptions, sources: Sequence[Source]) -> None:
    """Raises InputError unless `labels_also` names only splits and pieces."""
    known = [*SPLITS, *(source.id for source in sources)]
    for name in sorted(set(options.labels_also) - set(known)):
        nearest = ", ".join(difflib.get_close_matches(name, known, cutoff=0))
        raise InputError(
            f"labels_also: no split or piece is named {name!r}; the nearest: {nearest}"
        )


def lines(entries: Sequence[dict[str, Any]]) -> list[str]:
    """Returns a line for each entry of a report's `labels`, with the changed pieces first."""
    outcomes = {
        "kept": "",
        "corrected": "; corrected",
        "masked": "; masked",
        "dropped": "; dropped",
    }
    entries = sorted(entries, key=lambda entry: entry["action"] == "kept")
    return [f"{entry['piece']}: {entry['reason']}{outcomes[entry['action']]}" for entry in entries]
