"""The base of the settings that MT3 spells in the names of its tasks."""

import dataclasses
from typing import Any

from mt3_events.base.errors import check_count


class IntegerConfig:
    """Base of the dataclasses whose fields are positive integers that appear in task names."""

    def _fields(self) -> tuple[dataclasses.Field[Any], ...]:
        return dataclasses.fields(self)  # type: ignore[arg-type]

    def __post_init__(self) -> None:
        for field in self._fields():
            check_count(field.name, getattr(self, field.name))

    @property
    def abbrev_str(self) -> str:
        """The settings that differ from the defaults, as task names spell them, such as `vb1`."""
        return "".join(
            f"{field.metadata['abbrev']}{getattr(self, field.name)}"
            for field in self._fields()
            if getattr(self, field.name) != field.default
        )
