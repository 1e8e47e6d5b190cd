"""`report.json`: what a build did with each piece."""

import dataclasses
import json
from typing import Any, Self

from mt3_events.corpora.listing_report import ListingReport

_JSON_KEYS = (
    *("kept", "dropped", "masked", "skipped", "pairs", "passages"),
    *("corrected", "excluded", "warnings", "layout"),
    *("labels", "unchecked", "compositions", "aligned", "contents"),
)
_Entries = list[dict[str, Any]]


@dataclasses.dataclass
class Report(ListingReport):
    """What finding the pieces left out, and what became of them. docs/datasets.md has the keys."""

    kept: _Entries = dataclasses.field(default_factory=list)
    dropped: _Entries = dataclasses.field(default_factory=list)
    masked: _Entries = dataclasses.field(default_factory=list)
    pairs: _Entries = dataclasses.field(default_factory=list)
    passages: _Entries = dataclasses.field(default_factory=list)
    corrected: _Entries = dataclasses.field(default_factory=list)
    labels: _Entries = dataclasses.field(default_factory=list)
    aligned: _Entries = dataclasses.field(default_factory=list)
    contents: dict[str, Any] = dataclasses.field(default_factory=dict)
    unchecked: list[str] = dataclasses.field(default_factory=list)
    compositions: list[list[str]] = dataclasses.field(default_factory=list)

    def kept_in(self, split: str) -> _Entries:
        """Returns the entries of a split's pieces."""
        return [entry for entry in self.kept if entry["split"] == split]

    def to_json(self) -> str:
        """Returns the text of `report.json`."""
        fields = {key: getattr(self, key) for key in _JSON_KEYS}
        fields["skipped"] = self.skipped.to_json()
        return json.dumps(fields, indent=1, ensure_ascii=False) + "\n"

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Reads the text of `report.json`."""
        fields = json.loads(text)
        skipped = fields.pop("skipped")
        report = cls(**fields)
        for entry in skipped:
            report.skip(entry["file"], entry["reason"])
        return report
