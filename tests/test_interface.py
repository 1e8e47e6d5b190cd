"""A program that was written against a release keeps working."""

import json

import pytest

from tests.support import interface

RECORDED = json.loads(interface.RECORD.read_text())


@pytest.fixture(scope="module")
def present():
    return interface.current()


def test_nothing_released_is_broken(present):
    assert interface.breaks(RECORDED, present) == []


def test_additions_are_recorded(present):
    assert present == RECORDED, "run: python -m tests.support.interface"


@pytest.mark.parametrize(
    ("now", "is_broken"),
    [
        (["a", "b=1", "new=0", ".c=2", ".other=0"], False),
        (["b=1", "a", ".c=2"], True),
        (["a", "b=2", ".c=2"], True),
        (["a", "b=1"], True),
        (["a", "b=1", ".c=2", ".needed"], True),
    ],
)
def test_what_counts_as_a_break(now, is_broken):
    assert bool(interface.breaks({"f": ["a", "b=1", ".c=2"]}, {"f": now})) == is_broken
