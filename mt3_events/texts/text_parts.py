"""Finds JSON Lines and text files, and reads them as documents."""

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
_FILES_A_PART = 1000


class Part(Protocol):
    """Consecutive documents of one split, which one worker reads."""

    @property
    def split(self) -> str: ...

    @property
    def name(self) -> str: ...

    def documents(self) -> Iterator[tuple[bytes, Any]]:
        """Yields each document's UTF-8 text, and the record that holds it."""


@dataclasses.dataclass(frozen=True)
class JsonLines:
    """A file with one JSON object a line. `name` is its path below the input."""

    split: str
    name: str
    path: pathlib.Path
    key: str

    def documents(self) -> Iterator[tuple[bytes, dict[str, Any]]]:
        for number, line in enumerate(text_files.lines(self.path), 1):
            # Files that were joined can have a byte-order mark on any line.
            if line := line.lstrip("\ufeff").strip():
                try:
                    yield self._document(line)
                except (ValueError, RecursionError) as error:
                    raise InputError(f"{self.path}: line {number}: {error}") from None

    def _document(self, line: str) -> tuple[bytes, dict[str, Any]]:
        try:
            record = json.loads(line)
        except json.JSONDecodeError as error:
            cause = f"{error.msg} at column {error.colno}"
            raise ValueError(f"{cause}; JSON Lines has one whole object on each line") from None
        if not isinstance(record, dict):
            raise ValueError("expected one JSON object on each line")
        if not isinstance(record.get(self.key), str):
            keys = ", ".join(key for key, value in record.items() if isinstance(value, str))
            raise ValueError(f"{self.key!r} holds no text; set the text key (found: {keys})")
        return record[self.key].encode(), record


@dataclasses.dataclass(frozen=True)
class TextFiles:
    """Files that are one document each, with their paths below the input."""

    split: str
    files: tuple[tuple[str, pathlib.Path], ...]
    key: str

    @property
    def name(self) -> str:
        return self.files[0][0]

    def documents(self) -> Iterator[tuple[bytes, dict[str, Any]]]:
        for name, path in self.files:
            text = text_files.read(path)
            yield text.encode(), {"file": printable(name), self.key: text}


FilePart = JsonLines | TextFiles


def suffix(path: pathlib.PurePath) -> str:
    return pathlib.PurePath(path.name.lower().removesuffix(".gz")).suffix


def find_parts(inputs: Sequence[pathlib.Path], key: str, skipped: SkippedFiles) -> list[FilePart]:
    """Returns the parts in order. A file's split is that of its folder, or else of its name."""
    found: dict[str, tuple[str, pathlib.Path]] = {}
    for given in inputs:
        for name, path in _files(given, len(inputs) > 1, skipped):
            if name in found:
                raise InputError(f"{found[name][1]} and {path} have one name; give their parent")
            split = split_of(name) or split_of(f"{path.absolute().parent.name}/")
            # A text file's name is a title, which may hold any word.
            named = (
                suffix(path) in JSON_SUFFIXES or path.name.split(".")[0].casefold() in SPLIT_WORDS
            )
            found[name] = (split or (named and split_in(path.name)) or "train", path)
    if not found:
        kinds = ", ".join(JSON_SUFFIXES + TEXT_SUFFIXES)
        raise InputError(f"{inputs[0]} holds no documents; expected {kinds}, gzipped or not")

    def kind(name: str) -> tuple[str, bool]:
        return found[name][0], suffix(found[name][1]) in JSON_SUFFIXES

    parts: list[FilePart] = []
    for (split, is_json), names in itertools.groupby(found, kind):
        files = [(name, found[name][1]) for name in names]
        if is_json:
            parts += [JsonLines(split, name, path, key) for name, path in files]
        else:
            firsts = range(0, len(files), _FILES_A_PART)
            parts += [TextFiles(split, tuple(files[i : i + _FILES_A_PART]), key) for i in firsts]
    return parts


def paths(parts: Sequence[FilePart]) -> list[pathlib.Path]:
    groups = ([p.path] if isinstance(p, JsonLines) else [f for _, f in p.files] for p in parts)
    return list(itertools.chain.from_iterable(groups))


def _files(
    given: pathlib.Path, named: bool, skipped: SkippedFiles
) -> Iterator[tuple[str, pathlib.Path]]:
    if given.is_file():
        in_split = split_of(f"{given.parent.name}/")
        yield f"{given.parent.name}/{given.name}" if named and in_split else given.name, given
        return
    for file in list_files(given, skipped):
        if suffix(file) in JSON_SUFFIXES + TEXT_SUFFIXES:
            yield (given.resolve().name / file if named else file).as_posix(), given / file
        else:
            skipped.add(given / file, "its extension is not that of JSON Lines or text")
