"""The options of a build, and the rule for datasets' names."""

import dataclasses
import os
import unicodedata
from collections.abc import Sequence

from mt3_events.base.errors import InputError

DEDUP_MODES = ("leaks", "pieces", "passages", "off")


@dataclasses.dataclass(frozen=True)
class BuildOptions:
    """See `CorpusConfig`, which has these fields."""

    layout: str = "auto"
    dedup: str = "leaks"
    sustain: bool = True
    strict: bool = False
    validation_share: float = 0.1
    test_share: float = 0.1
    as_published: bool = False
    exclude: Sequence[str] = ()
    soundfont: str | None = None
    stems: bool = False

    def __post_init__(self) -> None:
        if self.dedup not in DEDUP_MODES:
            raise InputError(f"dedup is {self.dedup!r}; choose from {', '.join(DEDUP_MODES)}")
        ids = [self.exclude] if isinstance(self.exclude, str) else self.exclude
        object.__setattr__(
            self, "exclude", tuple(sorted({unicodedata.normalize("NFC", str(i)) for i in ids}))
        )
        object.__setattr__(self, "soundfont", self.soundfont and os.fspath(self.soundfont))
        for name in ("sustain", "strict", "as_published", "stems"):
            if not isinstance(value := getattr(self, name), bool):
                raise InputError(f"{name} is {value!r}; it must be true or false")
        shares = (self.validation_share, self.test_share)
        if not all(isinstance(s, int | float) and s >= 0 for s in shares) or sum(shares) >= 1:
            raise InputError(
                f"The validation and test shares are {shares[0]!r} and {shares[1]!r}; "
                "they must be at least 0 and add up to less than 1"
            )
