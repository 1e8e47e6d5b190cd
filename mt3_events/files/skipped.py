"""The files that a command leaves out, each with its reason."""

import dataclasses
from collections.abc import Iterator

from mt3_events.base.errors import printable


@dataclasses.dataclass(frozen=True)
class SkippedFile:
    """A file that could not be used, and why."""

    file: str
    reason: str

    def __str__(self) -> str:
        return f"{self.file}: {self.reason}"


class SkippedFiles:
    """Collects skipped files, so that none is lost without a word."""

    def __init__(self) -> None:
        self._files: list[SkippedFile] = []

    def __len__(self) -> int:
        return len(self._files)

    def __iter__(self) -> Iterator[SkippedFile]:
        return iter(self._files)

    def __getitem__(self, index: int) -> SkippedFile:
        return self._files[index]

    def add(self, file: object, reason: object) -> None:
        """Lists a file. Characters that a terminal would act on are escaped."""
        self._files.append(SkippedFile(printable(file), printable(reason)))

    def lines(self) -> list[str]:
        """Returns `file: reason` for each file."""
        return [str(skipped) for skipped in self]

    def to_json(self) -> list[dict[str, str]]:
        """Returns the list as reports store it."""
        return [dataclasses.asdict(skipped) for skipped in self]
