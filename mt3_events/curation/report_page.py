"""Pairs of pieces that share music, as data and as a self-contained page."""

import dataclasses
import html
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from mt3_events.base import spans
from mt3_events.curation.copies import Pair, Side
from mt3_events.curation.sketches import Chords
from mt3_events.notes.columns import Notes

KINDS = {
    "leak": "Leaks between train and evaluation",
    "evaluation": "Shared by validation and test",
    "copy": "Other copies",
}
_DRAWN, _LISTED = 40, 2000  # Of each kind.
_SHOWN_CHORDS, _SHOWN_SECONDS, _SHOWN_NOTES = 48, 10, 1500
_WIDTH, _HEIGHT = 600, 180
_STYLE = """
body{font:15px/1.4 system-ui,sans-serif;max-width:1250px;margin:2em auto;padding:0 1em;color:#222}
h2{border-bottom:1px solid #ccc;margin-top:1.6em} h3{font-size:1em;margin:1.4em 0 .3em}
.pair{display:grid;grid-template-columns:1fr 1fr;gap:1em} figure{margin:0;min-width:0}
figcaption,td,li,h1{overflow-wrap:anywhere} small{color:#555} svg{width:100%;display:block}
svg.roll{background:#f6f6f6;margin-top:4px} svg.line{background:#ddd;height:8px}
.shared{fill:#c8401e} .other{fill:#aab} td,th{text-align:left;padding:.1em 1.5em .1em 0}
"""


@dataclasses.dataclass(frozen=True)
class Overlap:
    """A pair, what is said of it in JSON, and functions that read its two pieces."""

    facts: dict[str, Any]
    pair: Pair
    read: tuple[Callable[[], Notes], Callable[[], Notes]]


def to_lists(found: Sequence[Overlap]) -> dict[str, list[dict[str, Any]]]:
    """Returns the `pairs` of copies, and the pieces that only have long `passages` in common."""
    return {
        "pairs": [overlap.facts for overlap in found if overlap.pair.linked],
        "passages": [overlap.facts for overlap in found if not overlap.pair.linked],
    }


def page(
    title: str, summary: Sequence[str], found: Sequence[Overlap], lists: Mapping[str, Sequence[str]]
) -> str:
    """Returns HTML with the pairs, leaks first, and then the lists of plain text."""
    escape = html.escape
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width">',
        f"<title>{escape(title)}</title><style>{_STYLE}</style><h1>{escape(title)}</h1>",
        f"<p>{'<br>'.join(map(escape, summary))}</p>",
        "<p><small>Each piano roll shows a passage that both pieces have, with its notes in red. "
        "The bar above it is the whole piece, with all that is shared in red.</small></p>",
    ]
    for kind, heading in KINDS.items():
        some = [overlap for overlap in found if overlap.facts["kind"] == kind]
        if some or kind == "leak":
            parts.append(f"<h2>{heading}: {len(some):,}</h2>")
            parts += map(_drawn, some[:_DRAWN])
            parts.append(_table(some[_DRAWN:]))
    for heading, lines in lists.items():
        if lines:
            items = "".join(f"<li>{escape(line)}</li>" for line in lines[:_LISTED])
            parts.append(f"<h2>{escape(heading)}: {len(lines):,}</h2><ul>{items}</ul>")
            parts.append(_more(len(lines)))
    return "\n".join(parts) + "</html>\n"


def likeness(facts: Mapping[str, Any]) -> str:
    if facts["equal"]:
        return "equal notes"
    return f"{facts['share']:.0%} shared" + ("" if facts["same_timing"] else ", with other timing")


def _table(found: Sequence[Overlap]) -> str:
    rows = [(o.facts["a"], o.facts["b"], likeness(o.facts)) for o in found[:_LISTED]]
    cells = ("".join(f"<td>{html.escape(cell)}</td>" for cell in row) for row in rows)
    body = "".join(f"<tr>{row}</tr>" for row in cells)
    return f"<h3>More pairs</h3><table>{body}</table>{_more(len(found))}" if found else ""


def _more(count: int) -> str:
    return f"<p>And {count - _LISTED:,} more, in the JSON.</p>" if count > _LISTED else ""


def _drawn(overlap: Overlap) -> str:
    facts, figures = overlap.facts, []
    for key, side, read in zip("ab", (overlap.pair.a, overlap.pair.b), overlap.read, strict=True):
        pictures, first, stop = _pictures(read(), side)
        where = f"{facts[f'split_{key}']}; " if facts[f"split_{key}"] else ""
        figures.append(
            f"<figure><figcaption>{html.escape(facts[key])}<br><small>{where}{side.share:.0%} of "
            f"it is shared; showing {first:.1f} to {stop:.1f} s</small></figcaption>{pictures}"
            "</figure>"
        )
    return f'<h3>{likeness(facts).capitalize()}</h3><div class="pair">{"".join(figures)}</div>'


def _pictures(notes: Notes, side: Side) -> tuple[str, float, float]:
    """Returns the bar and the piano roll, and the times that the roll spans."""
    if side.passage:
        chords, start = Chords.of(notes), side.passage[0]
        shown = np.array([[start, min(side.passage[1], start + _SHOWN_CHORDS)]])
        first, last = chords.times(shown)[0]
        stop = last + (last - first) / 20
        whole = spans.union(*chords.times(side.covered).T)
        in_voice = (notes.track == chords.voice[start]) | (start >= chords.joint)
        shared = in_voice & ~notes.is_drum & (notes.start < last + 0.03)
    else:
        first = notes.start.min()
        stop = max(min(first + _SHOWN_SECONDS, notes.duration), first + 1)
        whole, shared = np.array([[0, notes.duration]]), np.ones(len(notes), bool)
    rows = np.flatnonzero((notes.start >= first) & (notes.start < stop))
    rows = rows[np.argsort(shared[rows], kind="stable")][-_SHOWN_NOTES:]
    notes, shared, duration = notes[rows], shared[rows], max(notes.duration, 1e-3)

    left, right = whole.T / duration * _WIDTH
    bar = _boxes("shared", left, np.zeros(len(left)), right - left, 8)
    top = notes.pitch.max() + 2
    row = _HEIGHT / max(top - notes.pitch.min() + 2, 24)
    x, y = (notes.start - first) / (stop - first) * _WIDTH, (top - notes.pitch) * row
    width = (notes.end - notes.start) * ~notes.is_drum / (stop - first) * _WIDTH - 1
    roll = "".join(
        _boxes(name, x[some], y[some], width[some], row)
        for name, some in (("other", ~shared), ("shared", shared))
    )
    pictures = (
        f'<svg class="line" viewBox="0 0 {_WIDTH} 8" preserveAspectRatio="none">{bar}</svg>'
        f'<svg class="roll" viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="Piano roll">'
        f"{roll}</svg>"
    )
    return pictures, first, stop


def _boxes(name: str, x: np.ndarray, y: np.ndarray, width: np.ndarray, height: float) -> str:
    boxes = zip(x, y, np.maximum(width, 2.5), strict=True)
    path = "".join(f"M{a:.1f} {b:.1f}h{w:.1f}v{height:.1f}h-{w:.1f}z" for a, b, w in boxes)
    return f'<path class="{name}" d="{path}"/>'
