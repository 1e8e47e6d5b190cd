"""The code that the manual shows."""

import pathlib
import re

ROOT = pathlib.Path(__file__).parents[2]


def blocks(page):
    """Returns the language and the text of each block."""
    return re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)
