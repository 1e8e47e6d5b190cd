"""What there is to tell about finding a corpus's pieces."""

import dataclasses

from mt3_events.base.errors import printable
from mt3_events.files.skipped import SkippedFiles


@dataclasses.dataclass
class ListingReport:
    """The layout of a corpus, and what was left out of its pieces.

    Attributes:
        layout: The name of the layout that was read.
        skipped: Files that cannot be used. They fail a strict build.
        excluded: A `piece` and a `reason` for each piece or stem that is left out on purpose.
        warnings: Sentences for the user.
    """

    layout: str = "folder"
    skipped: SkippedFiles = dataclasses.field(default_factory=SkippedFiles)
    excluded: list[dict[str, str]] = dataclasses.field(default_factory=list)
    warnings: list[str] = dataclasses.field(default_factory=list)

    def skip(self, file: object, reason: object) -> None:
        """Lists a file that cannot be used."""
        self.skipped.add(file, reason)

    def exclude(self, piece: str, reason: str) -> None:
        """Lists a piece or a stem that is left out on purpose."""
        self.excluded.append({"piece": printable(piece), "reason": reason})

    def warn(self, text: str) -> None:
        """Adds a warning."""
        self.warnings.append(printable(text))
