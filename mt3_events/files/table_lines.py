"""Splits the lines of a table into cells."""

import csv
import re
from collections.abc import Iterable, Iterator

_DELIMITERS = "\t;,| "  # Of several in one line the first counts: a comma may be a decimal mark.
_SNIFFED_LETTERS = 500
_NUMBERS_BETWEEN_GAPS = re.compile(r"\d+([.,]\d+)?(\s+(\d+,\d+|[^\s,;]+))+")  # As in `0,5 KD`.
# A unit in brackets belongs to the word before it, as in `Onset (s)`.
_WORD = re.compile(r"\S+(?: [(\[]\S*[)\]])?")
# Neither the sharp in C#4 nor a spreadsheet's #N/A or #DIV/0! starts a comment.
COMMENT = re.compile(r"(?:^|(?<=[\s\d]))#(?!N/A|[A-Z/0]+[!?]).*")


def number_in(cell: str) -> float | None:
    """Returns a cell's number, which may have a decimal comma, or None if it holds none."""
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return None


def delimiter_of(line: str) -> str:
    """Returns what stands between a line's cells. A space stands for any gap."""
    if _NUMBERS_BETWEEN_GAPS.fullmatch(COMMENT.sub("", line).strip()):
        return " "
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_DELIMITERS)
    unquoted = re.sub(r'"[^"]*"|["\']', "x", line.strip())
    try:
        return sniffer.sniff(unquoted[:_SNIFFED_LETTERS], _DELIMITERS).delimiter
    except csv.Error:  # It has one cell.
        return ","


def cells_of(line: str) -> list[str]:
    """Returns a line's cells as they seem without the other lines. There is at least one."""
    return next((cells for _, cells in split([line], delimiter_of(line))), [""])


def split(lines: Iterable[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Yields the cells of each row that has any, after the number of its last line from 1."""
    if delimiter == " ":
        for number, line in enumerate(lines, 1):
            cells = _split_at_gaps(COMMENT.sub("", line))
            if any(cells):
                yield number, [cell.strip('"') for cell in cells]
        return
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    for row in reader:
        cells = [cell.strip() for cell in row]
        # Without the space, `#1.wav` would be a comment.
        if any(cells) and not (cells[0].startswith("# ") and not any(cells[1:])):
            yield reader.line_num, cells


def _split_at_gaps(line: str) -> list[str]:
    """Splits at tabs, or else at spaces. Two tabs hold an empty cell, unless all gaps are two."""
    if "\t" not in line:
        return _WORD.findall(line)
    gaps = set(re.findall("\t+", line.strip()))
    return [cell.strip() for cell in line.split(gaps.pop() if len(gaps) == 1 else "\t")]
