"""The page of an audit or a build. Its HTML is in templates/report.html.jinja."""

from collections.abc import Mapping, Sequence

import jinja2

from mt3_events.curation.labels import actions, pictures
from mt3_events.curation.reporting import piano_rolls
from mt3_events.curation.reporting.shared_music import HEADINGS, SharedMusic

# Of each kind of pair, and of each list.
_MOST_DRAWN = 40
_MOST_LISTED = 2000


def render_page(
    title: str,
    summary: Sequence[str],
    shared: Sequence[SharedMusic],
    flagged: Sequence[actions.Flagged],
    lists: Mapping[str, Sequence[str]],
) -> str:
    """Fills in the page, which needs no other file.

    Args:
        title: Plain text, as all the other text is.
        summary: The lines below the title.
        shared: The pairs of pieces, worst first.
        flagged: The pieces in which the label check found something.
        lists: More lines, by their heading. Those of the label check give way to its pictures.

    Returns:
        The HTML.
    """
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("mt3_events.curation"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("report.html.jinja").render(
        title=title,
        summary=summary,
        headings=HEADINGS,
        shared=shared,
        flagged=flagged,
        flagged_heading=actions.HEADING,
        pictures=pictures,
        lists={heading: lines for heading, lines in lists.items() if heading != actions.HEADING},
        rolls=piano_rolls,
        most_drawn=_MOST_DRAWN,
        most_listed=_MOST_LISTED,
    )
