"""`Listing`: what a layout's reader is given."""

import os
import pathlib
import re
import unicodedata
from collections.abc import Iterator

from mt3_events.audio.audio_files import AUDIO_SUFFIXES
from mt3_events.corpora.build_options import BuildOptions
from mt3_events.corpora.listing_report import ListingReport
from mt3_events.files.folders import list_files


class Listing:
    """The files of a corpus, and the means to say what becomes of them.

    A build makes one and passes it to the layout's reader.

    Args:
        root: The corpus's folder, or a manifest's file.
        options: Those of the build.
        report: Takes what is skipped and excluded, and warnings.

    Attributes:
        root: The folder.
        files: The paths below it, relative to it, sorted and without hidden ones.
        as_published: Whether the user wants no label to be corrected or mapped.

    Raises:
        InputError: `root` is neither a folder nor a manifest.
    """

    def __init__(self, root: pathlib.Path, options: BuildOptions, report: ListingReport) -> None:
        self.as_published = options.as_published
        self.manifest_map = options.manifest_map
        self.report = report
        self.ids: set[str] = set()
        self.unused_exclusions = set(options.exclude)
        self._exclusions = frozenset(options.exclude)
        if root.is_file() and root.suffix.lower() in (".csv", ".tsv"):
            self.root = root.parent
            self.files = [pathlib.PurePath(root.name)]
        else:
            self.root = root
            self.files = list_files(root, report.skipped)
        self._audio = self._index_audio()

    def matching(self, pattern: str) -> Iterator[tuple[pathlib.Path, re.Match[str]]]:
        """Finds the files whose paths end in a pattern, in any letter case.

        Args:
            pattern: A regular expression with `/` between folders. It must start at the start of a
                file's or a folder's name, which can be that of `root` or of its parent.

        Yields:
            Each file's whole path, and its match.
        """
        above = "/".join(self.root.resolve().parts[-2:])
        ending = re.compile(f"/(?:{pattern})$", re.IGNORECASE)
        for file in self.files:
            if match := ending.search(f"/{above}/{file.as_posix()}"):
                yield self.root / file, match

    def audio(self, stem: str, folder: pathlib.Path | None = None) -> pathlib.Path | None:
        """Finds an audio file by its name, in any format and letter case.

        Args:
            stem: The file's name without its extension.
            folder: Where to look, at any depth. By default it is the whole corpus.

        Returns:
            The file's whole path, or None. A lossless format is preferred.
        """
        return self._audio.get((stem.casefold(), folder))

    def skip(self, file: pathlib.Path, reason: object) -> None:
        """Lists a file that cannot be used. A strict build then fails.

        Args:
            file: Its whole path.
            reason: Text, or an error.
        """
        self.report.skip(os.path.relpath(file, self.root), str(reason).removeprefix(f"{file}: "))

    def excludes(self, name: str) -> bool:
        """Asks whether the user excludes a piece or a stem, and lists it if so.

        Args:
            name: Its id. The user may also exclude a folder that the id begins with.

        Returns:
            Whether to leave it out.
        """
        self.ids.add(name)
        parts = unicodedata.normalize("NFC", name).split("/")
        prefixes = {"/".join(parts[:count]) for count in range(1, len(parts) + 1)}
        matched = prefixes & self._exclusions
        self.unused_exclusions -= matched
        if matched:
            self.report.exclude(name, "as asked")
        return bool(matched)

    def _index_audio(self) -> dict[tuple[str, pathlib.Path | None], pathlib.Path]:
        """Returns the audio files by their name and by each folder that they lie in."""
        files = [file for file in self.files if file.suffix.lower() in AUDIO_SUFFIXES]
        files.sort(key=lambda file: AUDIO_SUFFIXES.index(file.suffix.lower()))
        index: dict[tuple[str, pathlib.Path | None], pathlib.Path] = {}
        for file in files:
            for folder in (None, *(self.root / parent for parent in file.parents)):
                index.setdefault((file.stem.casefold(), folder), self.root / file)
        return index
