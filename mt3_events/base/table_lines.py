"""Splits the lines of a table into cells."""

import collections
import csv
import itertools
import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mt3_events.base import text_files
from mt3_events.base.errors import InputError

_Path = str | os.PathLike[str]
_MOST_COMMENTS = 30
_QUOTED = re.compile(r'"[^"]*"')
_NUMBERS_BETWEEN_SPACES = re.compile(r"\d+([.,]\d+)?( +\d+([.,]\d+)?)+")
_NUMBER_AND_WORD = re.compile(r"\d+,\d+ +[A-Za-z]\w*")  # A drum hit, as in `0,5 KD`.
# A unit in brackets belongs to the word before it, as in `Onset (s)`.
_WORD = re.compile(r"\S+(?: [(\[]\S*[)\]])?")
# Neither the sharp in C#4 nor a spreadsheet's #N/A or #DIV/0! starts a comment.
_COMMENT = re.compile(r"(?:^|(?<=[\s\d]))#(?!N/A|[A-Z/0]+[!?]).*")


class Line(NamedTuple):
    """A line of a file, and its number from 1."""

    number: int
    text: str

    @property
    def is_filled(self) -> bool:
        """Whether it has a cell that is not empty, and is no comment."""
        start = self.text.lstrip(' \t"')
        is_comment = _COMMENT.match(start) or start.lower().startswith("sep=")
        return bool(self.text.strip(' \t\n,;"')) and not is_comment

    def delimiter(self) -> str:
        """Returns what seems to stand between its cells. Commas can also be decimal marks."""
        unquoted = _QUOTED.sub("x", self.text).strip()
        content = _COMMENT.sub("", unquoted).strip()
        if _NUMBERS_BETWEEN_SPACES.fullmatch(content) or _NUMBER_AND_WORD.fullmatch(content):
            return " "
        return next((mark for mark in "\t;,|" if mark in unquoted), " ")

    def cells(self) -> list[str]:
        """Returns its cells as they seem without the other lines. There is at least one."""
        delimiter = self.delimiter()
        is_tabbed_row = delimiter == "\t" and number_in(self.text.split()[0]) is not None
        if delimiter == " " or is_tabbed_row:
            return _split_at_gaps(self.text) or [""]
        start = self.text[: csv.field_size_limit()]
        cells = next(csv.reader([start], delimiter=delimiter, skipinitialspace=True))
        return [cell.strip() for cell in cells]


def number_in(cell: str) -> float | None:
    """Returns a cell's number, which may have a decimal comma, or None if it holds none."""
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return None


def read(path: _Path) -> tuple[list[str], Iterator[Line]]:
    """Returns the text of the last comments at the top of a file, and the lines below them."""
    text_files.check_size(path)
    texts = text_files.lines(path, legacy=True)
    lines = (Line(number, text.lstrip("\ufeff")) for number, text in enumerate(texts, 1))
    comments: collections.deque[str] = collections.deque(maxlen=_MOST_COMMENTS)
    for line in lines:
        if line.is_filled:
            return list(comments), itertools.chain([line], lines)
        if "#" in line.text:
            comments.append(line.text.partition("#")[2].strip("# \n"))
    return list(comments), lines


def split(path: _Path, lines: Iterable[Line], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Yields the line number and the cells of each row that has any.

    Args:
        path: The file, which errors name.
        lines: Lines that follow one another.
        delimiter: What stands between cells. A space stands for any gap of spaces or tabs.

    Raises:
        InputError: The lines are not valid CSV.
    """
    if delimiter == " ":
        numbered = ((line.number, _split_at_gaps(line.text)) for line in lines)
        yield from ((number, cells) for number, cells in numbered if any(cells))
        return

    last_number = 0

    def texts() -> Iterator[str]:
        nonlocal last_number
        for line in lines:
            last_number = line.number
            yield line.text

    try:
        for cells in csv.reader(texts(), delimiter=delimiter, skipinitialspace=True):
            stripped = [cell.strip() for cell in cells]
            if any(stripped) and not _is_comment(stripped):
                yield last_number, stripped
    except csv.Error as error:
        raise InputError(f"{os.fspath(path)}: cannot be read as a table: {error}") from None


def _is_comment(cells: list[str]) -> bool:
    """Returns whether a row is surely a comment, and not data such as `#1.wav`."""
    return cells[0].startswith("# ") and not any(cells[1:])


def _split_at_gaps(text: str) -> list[str]:
    """Splits at spaces and tabs. Two tabs hold an empty cell, unless all gaps are that wide."""
    text = _COMMENT.sub("", text)
    if "\t" not in text:
        return [word.strip('"') for word in _WORD.findall(text)]
    gaps = set(re.findall("\t+", text.strip()))
    cells = []
    for cell in text.split(gaps.pop() if len(gaps) == 1 else "\t"):
        words = cell.split()
        are_numbers = len(words) > 1 and None not in map(number_in, words)
        cells += words if are_numbers else [cell.strip().strip('"')]
    return cells
