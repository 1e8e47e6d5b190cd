"""`Release`: whom to cite for a corpus, its licence, and where to get it."""

from typing import NamedTuple

NOT_CONFIRMED = "not confirmed"


class Release(NamedTuple):
    """What a user needs to know of a corpus before using it.

    Attributes:
        contents: A few words on what it holds.
        address: Where to get it.
        licence: Its terms of use, or `NOT_CONFIRMED`.
        citation: The publication that describes it.
    """

    contents: str
    address: str
    licence: str
    citation: str
