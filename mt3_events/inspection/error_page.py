"""The page of a model's errors. Its HTML is in templates/errors.html.jinja."""

import base64
import io
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mt3_events.base import pages
from mt3_events.inspection import worst_passages
from mt3_events.metrics import results
from mt3_events.metrics.errors.kinds import KINDS, WRONG_INSTRUMENT
from mt3_events.metrics.errors.tally import NOTHING
from mt3_events.metrics.scores import mean_scores, where_present

# With these, a test set takes about 2 MB whatever its size, and any number of them under 20.
_MOST_PASSAGES = 8
_MOST_PASSAGES_IN_ALL = 48
_MOST_CHARTED = 40
_MOST_PIECES = 50
_BAR = "#4878a8"
_TITLES = {"length": "note length (s)", "polyphony": "notes sounding", "pitch": "MIDI pitch"}


class Section(NamedTuple):
    """A test set: its name, each piece's scores, its errors as JSON, and its worst passages."""

    name: str
    scores: results.Results
    errors: Mapping[str, Any]
    passages: Sequence[worst_passages.Passage]
    notices: Sequence[str]


def passages_for(num_test_sets: int) -> int:
    """Returns how many passages each test set may show."""
    return min(_MOST_PASSAGES, _MOST_PASSAGES_IN_ALL // num_test_sets)


def render_page(title: str, sections: Sequence[Section]) -> str:
    """Returns the HTML, which needs no other file."""
    return pages.fill(
        "mt3_events.inspection",
        "errors.html.jinja",
        title=title,
        sections=[_content(each, number < _MOST_CHARTED) for number, each in enumerate(sections)],
        kinds=KINDS,
        matches=KINDS[: WRONG_INSTRUMENT + 1],
        nothing=NOTHING,
        main_scores=results.MAIN_SCORES,
        seconds=worst_passages.SECONDS,
    )


def _content(section: Section, has_charts: bool) -> dict[str, Any]:
    present = {
        piece: where_present(each) for piece, each in results.worst_first(section.scores).items()
    }
    passages = []
    for passage in section.passages:
        figure, sounds = worst_passages.figure_and_sounds(passage)
        passages.append((passage, _encoded(figure, "jpeg"), sounds))
    charts = [_breakdowns(section.errors), _timing(section.errors)] if has_charts else []
    return section._asdict() | {
        "means": mean_scores(present.values()),
        "pieces": list(present.items())[:_MOST_PIECES],
        "charts": [_encoded(chart, "png") for chart in charts if chart],
        "passages": passages,
    }


def _breakdowns(errors: Mapping[str, Any]) -> Figure | None:
    charts = {name: rows for name, rows in errors["by"].items() if rows}
    if not charts:
        return None
    num_rows = 1 + (len(charts) > 3)
    figure = Figure(figsize=(12, 3.2 * num_rows), dpi=100, layout="constrained")
    for number, (name, rows) in enumerate(charts.items(), 1):
        axes = figure.add_subplot(num_rows, 3, number)
        measure = "recall" if any(row["F1"] is None for row in rows.values()) else "F1"
        bars = axes.bar(list(rows), [row[measure] for row in rows.values()], 0.7, color=_BAR)
        axes.bar_label(
            bars, [f"{row['notes']:,}" for row in rows.values()], fontsize=7, color="0.3"
        )
        axes.set(
            title=f"{measure[0].upper()}{measure[1:]} by {_TITLES.get(name, name)}", ylim=(0, 1.08)
        )
        axes.set_xticks(range(len(rows)), list(rows), rotation=35, ha="right", fontsize=8)
        axes.spines[["top", "right"]].set_visible(False)
    return figure


def _timing(errors: Mapping[str, Any]) -> Figure:
    figure = Figure(figsize=(12, 3.2), dpi=100, layout="constrained")
    onsets, offsets, places = figure.subplots(1, 3)
    _draw_spread(onsets, errors["onset_errors"], "Onset")
    _draw_spread(offsets, errors["offset_errors"], "Offset")
    by_place = dict(errors["by_place_in_segment"])
    num_parts = len(by_place.pop("reference notes"))
    edges = np.linspace(0, errors["segment_seconds"], num_parts + 1)
    for name, counts in by_place.items():
        places.plot((edges[1:] + edges[:-1]) / 2, counts, ".-", label=name)
    places.set(
        title="Errors by place in the segment", xlabel="Seconds", xlim=edges[[0, -1]], ylim=0
    )
    places.set_ylim(top=1.25 * places.get_ylim()[1])
    places.legend(loc="upper center", ncols=2, frameon=False, fontsize="small")
    for axes in (onsets, offsets, places):
        axes.spines[["top", "right"]].set_visible(False)
    return figure


def _draw_spread(axes: Axes, spread: Mapping[str, list[float]], subject: str) -> None:
    axes.stairs(spread["notes"], spread["edges"], fill=True, color=_BAR)
    axes.set(title=f"{subject} errors", xlabel="Seconds late", ylabel="Notes")
    if not any(spread["notes"]):
        axes.text(0.5, 0.5, "Nothing to compare", ha="center", transform=axes.transAxes)
        axes.set_yticks([])


def _encoded(figure: Figure, image_format: str) -> str:
    content = io.BytesIO()
    figure.savefig(content, format=image_format)
    return f"data:image/{image_format};base64,{base64.b64encode(content.getvalue()).decode()}"
