"""Applies cuts to a file as it is spelt, so that every byte outside the cuts stays.

The search sees plain text. In a file, one character of that text can take several: a line break may
be CRLF, and JSON has escapes. So the spans that stay are first moved to where the file has them.
"""

import bisect
import json
import pathlib
import re
from collections.abc import Iterator, Mapping

from mt3_events.dedup.documents import Spans
from mt3_events.texts import text_parts, text_storage
from mt3_events.texts.text_storage import BYTE_ORDER_MARK

_CRLF = re.compile("\r\n")
_JSON_ESCAPE = re.compile(
    r"""\\ud[89ab]..\\ud[c-f]..  # The two halves of a surrogate pair.
      | \\u....
      | \\.""",
    re.VERBOSE | re.IGNORECASE,
)
_JSON_PUNCTUATION = re.compile(r"[\s,:]*")
_JSON_DECODER = json.JSONDecoder()


def cut_text_file(path: pathlib.Path, kept: Spans) -> str:
    """Returns a text file with only these spans of its text, and with any byte-order mark."""
    content = "".join(text_storage.exact_lines(path))
    mark = BYTE_ORDER_MARK if content.startswith(BYTE_ORDER_MARK) else ""
    return mark + _keep(content.removeprefix(mark), kept, _CRLF)


def cut_json_lines(part: text_parts.JsonLines, edits: Mapping[int, Spans | None]) -> Iterator[str]:
    """Yields the lines of a file, with the texts of some documents cut.

    Args:
        part: The file.
        edits: By a document's number, the spans of its text that stay, or None to leave it out.
    """
    number = -1
    for line in text_storage.exact_lines(part.path):
        if not text_parts.json_of(line):
            yield line
            continue
        number += 1
        if number not in edits:
            yield line
            continue
        kept = edits[number]
        if kept is not None:
            start, stop = _find_string(line, part.key)
            yield line[:start] + _keep(line[start:stop], kept, _JSON_ESCAPE) + line[stop:]
        elif line.startswith(BYTE_ORDER_MARK):
            yield BYTE_ORDER_MARK


def _find_string(line: str, key: str) -> tuple[int, int]:
    """Returns the span between the quotes of a field's string. Of two such fields, the last."""

    def skip_punctuation(position: int) -> int:
        punctuation = _JSON_PUNCTUATION.match(line, position)
        return punctuation.end() if punctuation else position

    spans = {}
    position = skip_punctuation(line.index("{") + 1)
    while line[position] != "}":
        name, name_end = _JSON_DECODER.raw_decode(line, position)
        value_start = skip_punctuation(name_end)
        _, value_end = _JSON_DECODER.raw_decode(line, value_start)
        spans[name] = (value_start + 1, value_end - 1)
        position = skip_punctuation(value_end)
    return spans[key]


def _keep(spelt: str, kept: Spans, long_spelling: re.Pattern[str]) -> str:
    """Returns spans of a text as they are spelt. Each `long_spelling` stands for one character."""
    # For each long spelling: its place in the plain text, and the surplus of all up to it.
    places = []
    surpluses = [0]
    for match in long_spelling.finditer(spelt):
        places.append(match.start() - surpluses[-1])
        surpluses.append(surpluses[-1] + len(match[0]) - 1)

    def in_spelt(position: int) -> int:
        return position + surpluses[bisect.bisect_left(places, position)]

    return "".join(spelt[in_spelt(start) : in_spelt(stop)] for start, stop in kept)
