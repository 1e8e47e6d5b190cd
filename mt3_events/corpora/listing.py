"""What a layout's reader is given."""

import os
import pathlib
import re
import unicodedata
from collections.abc import Iterator

from mt3_events.audio.audio_files import AUDIO_SUFFIXES
from mt3_events.base.errors import printable
from mt3_events.base.folders import list_files
from mt3_events.corpora.build_options import BuildOptions
from mt3_events.curation.report import Report


class Listing:
    """The files of a corpus, and the means to say what becomes of them.

    Attributes:
        root: The folder.
        files: The paths below it, sorted and without hidden ones.
        as_published: Whether the user wants no label to be corrected or mapped.
    """

    def __init__(self, root: pathlib.Path, options: BuildOptions, report: Report) -> None:
        self.as_published, self.report = options.as_published, report
        self.unused_exclusions = set(options.exclude)
        self.ids: set[str] = set()
        self._exclude = frozenset(options.exclude)
        if root.is_file() and root.suffix.lower() in (".csv", ".tsv"):
            self.root, self.files = root.parent, [pathlib.PurePath(root.name)]
        else:
            self.root, self.files = root, list_files(root, report.skipped)
        self._audio: dict[tuple[str, pathlib.Path | None], pathlib.Path] = {}
        audio = [file for file in self.files if file.suffix.lower() in AUDIO_SUFFIXES]
        for file in sorted(audio, key=lambda file: AUDIO_SUFFIXES.index(file.suffix.lower())):
            for folder in (None, *(self.root / above for above in file.parents)):
                self._audio.setdefault((file.stem.casefold(), folder), self.root / file)

    def matching(self, pattern: str) -> Iterator[tuple[pathlib.Path, re.Match[str]]]:
        """Yields the files whose paths end in a pattern, in any letter case, with the match.

        It starts at a file's or a folder's name, which can be that of `root` or its parent.
        """
        above, wanted = (
            "/".join(self.root.resolve().parts[-2:]),
            re.compile(f"/(?:{pattern})$", re.I),
        )
        for file in self.files:
            if match := wanted.search(f"/{above}/{file.as_posix()}"):
                yield self.root / file, match

    def audio(self, stem: str, folder: pathlib.Path | None = None) -> pathlib.Path | None:
        """Returns the audio file of a name, in any format, if there is one below `folder`."""
        return self._audio.get((stem.casefold(), folder))

    def skip(self, file: pathlib.Path, reason: object) -> None:
        """Lists a file that cannot be used. A strict build then fails."""
        self.report.skip(os.path.relpath(file, self.root), str(reason).removeprefix(f"{file}: "))

    def excludes(self, name: str) -> bool:
        """Returns whether the user excludes a piece or a stem, which is then listed."""
        self.ids.add(name)
        parts = unicodedata.normalize("NFC", name).split("/")
        given = {"/".join(parts[: n + 1]) for n in range(len(parts))}.intersection(self._exclude)
        self.unused_exclusions -= given
        if given:
            self.report.exclude(printable(name), "as asked")
        return bool(given)
