"""The page of an audit or a build. Its HTML is in templates/report.html.jinja."""

from collections.abc import Mapping, Sequence
from typing import Any

from mt3_events.base import pages
from mt3_events.curation.aligning import passages
from mt3_events.curation.labels import actions, pictures
from mt3_events.curation.reporting import piano_rolls
from mt3_events.curation.reporting.shared_music import HEADINGS, SharedMusic

ALIGNED_HEADING = "Aligned with their audio"
# Of each kind of pair, and of each list.
_MOST_DRAWN = 40
_MOST_LISTED = 2000


def render_page(
    title: str,
    summary: Sequence[str],
    shared: Sequence[SharedMusic],
    flagged: Sequence[actions.Flagged],
    lists: Mapping[str, Sequence[str]],
    aligned: Sequence[Mapping[str, Any]] = (),
    contents: Mapping[str, Any] | None = None,
) -> str:
    """Fills in the page, which needs no other file.

    Args:
        title: Plain text, as all the other text is.
        summary: The lines below the title.
        shared: The pairs of pieces, worst first.
        flagged: The pieces in which the label check found something.
        lists: More lines, by their heading. Those of the label check give way to its pictures.
        aligned: A report's entries for the pieces that were aligned.
        contents: What a dataset holds, as its report has it.

    Returns:
        The HTML.
    """
    drawn = (actions.HEADING, ALIGNED_HEADING)
    return pages.fill(
        "mt3_events.curation",
        "report.html.jinja",
        title=title,
        summary=summary,
        headings=HEADINGS,
        shared=shared,
        flagged=flagged,
        flagged_heading=actions.HEADING,
        pictures=pictures,
        lists={heading: lines for heading, lines in lists.items() if heading not in drawn},
        contents=contents,
        aligned=aligned,
        aligned_heading=ALIGNED_HEADING,
        passages=passages,
        rolls=piano_rolls,
        most_drawn=_MOST_DRAWN,
        most_listed=_MOST_LISTED,
    )
