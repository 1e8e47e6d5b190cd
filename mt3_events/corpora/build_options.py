"""The options of a build. Each field is a key of `CorpusConfig` and a flag of `build`."""

import dataclasses
import os
import pathlib
import unicodedata
from collections.abc import Sequence

from mt3_events.base.errors import InputError
from mt3_events.base.option_fields import option
from mt3_events.notes.table_titles import checked_columns

DEDUP_MODES = ("leaks", "pieces", "passages", "off")
COLUMNS_HELP = "those of tables of notes in order, such as onset,frequency,duration; _ ignores one"
_SHARE_HELP = "the share for {} where DIR has no splits (default: %(default)s)"


# Not frozen, since `CorpusConfig` also inherits from TFDS's config, which is not.
@dataclasses.dataclass(eq=False, kw_only=True)
class BuildOptions:
    """How a corpus is read, split and cleaned. `CorpusConfig` describes the fields."""

    layout: str = option("auto", "such as folder, manifest or cerberus4 (default: %(default)s)")
    dedup: str = option("leaks", "what train loses (default: %(default)s)", choices=DEDUP_MODES)
    sustain: bool = option(True, "ignore the sustain pedal", flag="--no-sustain")
    strict: bool = option(False, "fail instead of skipping a file")
    validation_share: float = option(0.1, _SHARE_HELP.format("validation"), metavar="P")
    test_share: float = option(0.1, _SHARE_HELP.format("test"), metavar="P")
    as_published: bool = option(False, "correct and map no labels")
    exclude: Sequence[str] = option((), "pieces or stems to leave out", metavar="ID")
    soundfont: str | None = option(None, "render MIDI that has no audio", metavar="F")
    stems: bool = option(False, "store stems too, for augmentation")
    columns: str | None = option(None, COLUMNS_HELP, metavar="A,B,...")

    def __post_init__(self) -> None:
        if self.dedup not in DEDUP_MODES:
            raise InputError(f"dedup is {self.dedup!r}; choose from {', '.join(DEDUP_MODES)}")
        for field in dataclasses.fields(BuildOptions):
            value = getattr(self, field.name)
            if isinstance(field.default, bool) and not isinstance(value, bool):
                raise InputError(f"{field.name} is {value!r}; it must be true or false")
        self._check_shares()

        # One spelling for equal options, so that a dataset is not built again for another.
        ids = [self.exclude] if isinstance(self.exclude, str) else self.exclude
        self.exclude = tuple(sorted({unicodedata.normalize("NFC", str(name)) for name in ids}))
        if self.soundfont:
            self.soundfont = os.fspath(self.soundfont)
        self.columns = checked_columns(self.columns) if self.columns else None

    def _check_shares(self) -> None:
        shares = (self.validation_share, self.test_share)
        are_shares = all(isinstance(share, int | float) and share >= 0 for share in shares)
        if not are_shares or sum(shares) >= 1:
            raise InputError(
                f"The validation and test shares are {self.validation_share!r} and "
                f"{self.test_share!r}; they must be at least 0 and add up to less than 1"
            )


def stored_options(options: BuildOptions) -> dict[str, object]:
    """Returns the options as a dataset records them, with `columns` only where it is given."""
    values = dataclasses.asdict(options)
    if not options.columns:
        del values["columns"]
    return values


def soundfont_path(options: BuildOptions) -> pathlib.Path | None:
    """Returns the soundfont's file, if the build renders."""
    return pathlib.Path(options.soundfont).expanduser() if options.soundfont else None
