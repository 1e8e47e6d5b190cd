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

from mt3_events.base.errors import InputError, printable
from mt3_events.base.splits import split_of
from mt3_events.files.folders import list_files
from mt3_events.files.skipped import SkippedFiles
from mt3_events.texts import text_splits, text_storage

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
TEXT_SUFFIXES = (".txt", ".text", ".md", ".rst", ".html", ".htm", ".xml", ".tex")
SUFFIXES = JSON_SUFFIXES + TEXT_SUFFIXES
_FILES_PER_PART = 1000
_SHOWN_LETTERS = 40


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
        for number, raw_line in enumerate(text_storage.lines(self.path), 1):
            line = json_of(raw_line)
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
        if self.key not in record:
            text_keys = ", ".join(key for key, value in record.items() if isinstance(value, str))
            advice = f"; set the text key (found: {text_keys})" if text_keys else ""
            raise ValueError(f"it has no field {self.key!r}{advice}")
        if not isinstance(record[self.key], str):
            value = json.dumps(record[self.key])[:_SHOWN_LETTERS]
            raise ValueError(f"{self.key!r} is {value}; expected a string")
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
            text = "".join(text_storage.lines(path))
            yield text.encode(), {"file": printable(name), self.key: text}


FilePart = JsonLines | TextFiles


def json_of(line: str) -> str:
    """Returns the JSON on a line, which is nothing if the line is blank."""
    # Files that were joined can have a byte-order mark on any line.
    return line.lstrip(text_storage.BYTE_ORDER_MARK).strip()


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
        return _named_split(name, path) or "train", suffix(path) in JSON_SUFFIXES

    parts: list[FilePart] = []
    for (split, is_json), group in itertools.groupby(path_of_name.items(), split_and_format):
        members = tuple(group)
        if is_json:
            parts += [JsonLines(split, name, path, key) for name, path in members]
        else:
            for first in range(0, len(members), _FILES_PER_PART):
                parts.append(TextFiles(split, members[first : first + _FILES_PER_PART], key))
    return parts


def files(parts: Sequence[FilePart]) -> dict[str, pathlib.Path]:
    """Returns all the files that the parts read, by their paths below the input."""
    path_of_name = {}
    for part in parts:
        if isinstance(part, JsonLines):
            path_of_name[part.name] = part.path
        else:
            path_of_name.update(part.files)
    return path_of_name


def paths(parts: Sequence[FilePart]) -> list[pathlib.Path]:
    """Returns where the `files` are."""
    return list(files(parts).values())


def check_splits(parts: Sequence[Part]) -> None:
    """Raises InputError if documents that may be meant for evaluation would be cut."""
    path_of_name = files([part for part in parts if isinstance(part, FilePart)])
    text_splits.check_placed(
        {name: _named_split(name, path) for name, path in path_of_name.items()}
    )


def _name_files(inputs: Sequence[pathlib.Path], skipped: SkippedFiles) -> dict[str, pathlib.Path]:
    """Returns the files of all inputs, by the names that they have in the output."""
    path_of_name: dict[str, pathlib.Path] = {}
    for source in inputs:
        for name, path in _files_of_input(source, len(inputs) > 1, skipped):
            if name in path_of_name:
                raise InputError(
                    f"{path_of_name[name]} and {path} have one name; give their parent"
                )
            path_of_name[name] = path.absolute()  # Remote workers have another working directory.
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


def _named_split(name: str, path: pathlib.Path) -> str | None:
    return text_splits.named_split(name, path, is_json=suffix(path) in JSON_SUFFIXES)
