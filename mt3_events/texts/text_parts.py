"""Finds JSON Lines and text files, and reads them as documents.

The documents are grouped into parts. A part is the work of one worker: one JSON Lines file, or a
batch of text files.
"""

import dataclasses
import itertools
import json
import pathlib
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

from mt3_events.base import text_files
from mt3_events.base.errors import InputError, printable
from mt3_events.base.folders import list_files
from mt3_events.base.skipped import SkippedFiles
from mt3_events.base.splits import SPLIT_WORDS, split_in, split_of

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
TEXT_SUFFIXES = (".txt", ".text", ".md", ".rst", ".html", ".htm", ".xml", ".tex")
SUFFIXES = JSON_SUFFIXES + TEXT_SUFFIXES
_FILES_PER_PART = 1000
_BYTE_ORDER_MARK = "\ufeff"


class Part(Protocol):
    """Consecutive documents of one split, which one worker reads."""

    @property
    def split(self) -> str:
        """The name of the split."""

    @property
    def name(self) -> str:
        """What messages call the part."""

    def documents(self) -> Iterator[tuple[bytes, Any]]:
        """Yields each document's UTF-8 text, and the record that holds it."""


@dataclasses.dataclass(frozen=True)
class JsonLines:
    """A file with one JSON object on each line.

    Attributes:
        split: The name of its split.
        name: Its path below the input, which is also its path below the output.
        path: Where it is.
        key: The field that holds the text.
    """

    split: str
    name: str
    path: pathlib.Path
    key: str

    def documents(self) -> Iterator[tuple[bytes, dict[str, Any]]]:
        """Yields each line's UTF-8 text and its object. Raises InputError for a bad line."""
        for number, raw_line in enumerate(text_files.lines(self.path), 1):
            # Files that were joined can have a byte-order mark on any line.
            line = raw_line.lstrip(_BYTE_ORDER_MARK).strip()
            if not line:
                continue
            try:
                yield self._parse(line)
            except (ValueError, RecursionError) as error:
                raise InputError(f"{self.path}: line {number}: {error}") from None

    def _parse(self, line: str) -> tuple[bytes, dict[str, Any]]:
        try:
            record = json.loads(line)
        except json.JSONDecodeError as error:
            cause = f"{error.msg} at column {error.colno}"
            raise ValueError(f"{cause}; JSON Lines has one whole object on each line") from None
        if not isinstance(record, dict):
            raise ValueError("expected one JSON object on each line")
        if not isinstance(record.get(self.key), str):
            text_keys = ", ".join(key for key, value in record.items() if isinstance(value, str))
            raise ValueError(f"{self.key!r} holds no text; set the text key (found: {text_keys})")
        return record[self.key].encode(), record


@dataclasses.dataclass(frozen=True)
class TextFiles:
    """Files that are one document each.

    Attributes:
        split: The name of their split.
        files: For each file, its path below the input, and where it is.
        key: The field that holds the text in the records that are made for them.
    """

    split: str
    files: tuple[tuple[str, pathlib.Path], ...]
    key: str

    @property
    def name(self) -> str:
        """The first file's path below the input."""
        first_name, _ = self.files[0]
        return first_name

    def documents(self) -> Iterator[tuple[bytes, dict[str, Any]]]:
        """Yields each file's UTF-8 text, and a record of its name and its text."""
        for name, path in self.files:
            text = text_files.read(path)
            yield text.encode(), {"file": printable(name), self.key: text}


FilePart = JsonLines | TextFiles


def suffix(path: pathlib.PurePath) -> str:
    """Returns a file's extension in lower case, not counting `.gz`."""
    return pathlib.PurePath(path.name.lower().removesuffix(".gz")).suffix


def find_parts(inputs: Sequence[pathlib.Path], key: str, skipped: SkippedFiles) -> list[FilePart]:
    """Finds the documents in files and folders.

    Args:
        inputs: The files and folders.
        key: The JSON field that holds the text.
        skipped: Takes the files in the folders that are of another kind.

    Returns:
        The parts, in the order of the inputs and of the files in them.

    Raises:
        InputError: There are no documents, or two files would have one name in the output.
    """
    path_of_name = _name_files(inputs, skipped)
    if not path_of_name:
        raise InputError(
            f"{inputs[0]} holds no documents; expected {', '.join(SUFFIXES)}, gzipped or not"
        )

    def split_and_format(file: tuple[str, pathlib.Path]) -> tuple[str, bool]:
        name, path = file
        return _split_of_file(name, path), suffix(path) in JSON_SUFFIXES

    parts: list[FilePart] = []
    for (split, is_json), group in itertools.groupby(path_of_name.items(), split_and_format):
        files = tuple(group)
        if is_json:
            parts += [JsonLines(split, name, path, key) for name, path in files]
        else:
            for first in range(0, len(files), _FILES_PER_PART):
                parts.append(TextFiles(split, files[first : first + _FILES_PER_PART], key))
    return parts


def paths(parts: Sequence[FilePart]) -> list[pathlib.Path]:
    """Returns all the files that the parts read."""
    files = []
    for part in parts:
        if isinstance(part, JsonLines):
            files.append(part.path)
        else:
            files += [path for _, path in part.files]
    return files


def _name_files(inputs: Sequence[pathlib.Path], skipped: SkippedFiles) -> dict[str, pathlib.Path]:
    """Returns the files of all inputs, by the names that they have in the output."""
    path_of_name: dict[str, pathlib.Path] = {}
    for source in inputs:
        for name, path in _files_of_input(source, len(inputs) > 1, skipped):
            if name in path_of_name:
                raise InputError(
                    f"{path_of_name[name]} and {path} have one name; give their parent"
                )
            path_of_name[name] = path
    return path_of_name


def _files_of_input(
    source: pathlib.Path, is_one_of_several: bool, skipped: SkippedFiles
) -> Iterator[tuple[str, pathlib.Path]]:
    """Yields the name and the path of each file of one input.

    Among several inputs, a name starts with the input folder, or with a lone file's split folder.
    """
    if source.is_file():
        folder = f"{source.parent.name}/"
        if is_one_of_several and split_of(folder):
            yield folder + source.name, source
        else:
            yield source.name, source
        return
    for file in list_files(source, skipped):
        if suffix(file) in SUFFIXES:
            name = source.resolve().name / file if is_one_of_several else file
            yield name.as_posix(), source / file
        else:
            skipped.add(source / file, "its extension is not that of JSON Lines or text")


def _split_of_file(name: str, path: pathlib.Path) -> str:
    """Returns the split that a file's folder names, or else its own name, or else `train`."""
    folder_split = split_of(name) or split_of(f"{path.absolute().parent.name}/")
    if folder_split:
        return folder_split
    # A text file's name is a title, which may hold any word. It counts only if it is a split's.
    stem = path.name.split(".")[0]
    if suffix(path) in JSON_SUFFIXES or stem.casefold() in SPLIT_WORDS:
        return split_in(path.name) or "train"
    return "train"
