"""The options of a build. Each field is a key of `CorpusConfig` and a flag of `build`."""

import dataclasses
import pathlib
import unicodedata
from collections.abc import Sequence

from mt3_events.audio.rendering import soundfonts
from mt3_events.base.errors import InputError
from mt3_events.base.option_fields import option
from mt3_events.corpora.manifest_map import read_manifest_map
from mt3_events.notes.drum_names import checked_drum_names
from mt3_events.notes.instruments import checked_instruments
from mt3_events.notes.table_titles import checked_columns

DEDUP_MODES = ("compositions", "leaks", "pieces", "passages", "off")
LABEL_MODES = ("fix", "warn", "drop", "off")
# These say how a user's own labels are read. Every command that reads labels takes them.
LABEL_OPTIONS = ("columns", "drum_names", "manifest_map", "labelled")
_LABELLED_HELP = "the instruments that the labels cover, such as drums,bass (default: all)"
_COLUMNS_HELP = "those of tables of notes in order, such as onset,frequency,duration; _ ignores one"
_DRUMS_HELP = "the pitches of the drums that tables name, such as KD=35,SD=38; _ leaves one out"
_MAP_HELP = "the titles of a manifest's columns, such as labels=midi_file,audio=wav_file"
_LABELS_HELP = "what to do where training labels do not match their audio (default: %(default)s)"
_LABELS_ALSO_HELP = "validation, test or pieces of them that --labels may fix or drop too"
_SOUNDFONT_HELP = "a file or folder that renders MIDI without audio once; each track draws one"
_SHARE_HELP = "the share for {} where DIR has no splits (default: %(default)s)"


# Not frozen, since `CorpusConfig` also inherits from TFDS's config, which is not.
@dataclasses.dataclass(eq=False, kw_only=True)
class BuildOptions:
    """How a corpus is read, split and cleaned. `CorpusConfig` describes the fields."""

    layout: str = option("auto", "such as folder, manifest or cerberus4 (default: %(default)s)")
    dedup: str = option(
        "compositions", "what train loses (default: %(default)s)", choices=DEDUP_MODES
    )
    sustain: bool = option(True, "ignore the sustain pedal", flag="--no-sustain")
    strict: bool = option(False, "fail instead of skipping a file")
    validation_share: float = option(0.1, _SHARE_HELP.format("validation"), metavar="P")
    test_share: float = option(0.1, _SHARE_HELP.format("test"), metavar="P")
    as_published: bool = option(False, "correct and map no labels")
    exclude: Sequence[str] = option((), "pieces or stems to leave out", metavar="ID")
    soundfont: str | Sequence[str] | None = option(
        None, _SOUNDFONT_HELP, metavar="F", action="append"
    )
    stems: bool = option(False, "store stems too, for augmentation")
    columns: str | None = option(None, _COLUMNS_HELP, metavar="A,B,...")
    labels: str = option("fix", _LABELS_HELP, choices=LABEL_MODES)
    labels_also: Sequence[str] = option((), _LABELS_ALSO_HELP, metavar="NAME")
    drum_names: str | None = option(None, _DRUMS_HELP, metavar="NAME=PITCH,...")
    manifest_map: str | None = option(None, _MAP_HELP, metavar="COLUMN=TITLE,...")
    labelled: str | None = option(None, _LABELLED_HELP, metavar="A,B,...")
    align: bool = option(False, "the labels are scores: move their notes to where they are played")

    def __post_init__(self) -> None:
        if self.dedup not in DEDUP_MODES:
            raise InputError(f"dedup is {self.dedup!r}; choose from {', '.join(DEDUP_MODES)}")
        if self.labels not in LABEL_MODES:
            raise InputError(f"labels is {self.labels!r}; choose from {', '.join(LABEL_MODES)}")
        if self.labels_also and self.labels not in ("fix", "drop"):
            raise InputError("labels_also changes nothing unless labels is fix or drop")
        for field in dataclasses.fields(BuildOptions):
            value = getattr(self, field.name)
            if isinstance(field.default, bool) and not isinstance(value, bool):
                raise InputError(f"{field.name} is {value!r}; it must be true or false")
        self._check_shares()

        # One spelling for equal options, so that a dataset is not built again for another.
        self.exclude = _sorted_names(self.exclude)
        self.labels_also = _sorted_names(self.labels_also)
        if self.soundfont:
            files = soundfonts.as_paths(self.soundfont)
            self.soundfont = files if len(files) > 1 else files[0]
        self.columns = checked_columns(self.columns) if self.columns else None
        self.drum_names = checked_drum_names(self.drum_names or "") or None
        self.labelled = checked_instruments(self.labelled or "") or None
        self.manifest_map = str(read_manifest_map(self.manifest_map)) or None

    def _check_shares(self) -> None:
        shares = (self.validation_share, self.test_share)
        are_shares = all(isinstance(share, int | float) and share >= 0 for share in shares)
        if not are_shares or sum(shares) >= 1:
            raise InputError(
                f"The validation and test shares are {self.validation_share!r} and "
                f"{self.test_share!r}; they must be at least 0 and add up to less than 1"
            )


def _sorted_names(names: Sequence[str]) -> tuple[str, ...]:
    names = [names] if isinstance(names, str) else names
    return tuple(sorted({unicodedata.normalize("NFC", str(name)) for name in names}))


def soundfont_paths(options: BuildOptions) -> list[pathlib.Path]:
    """Returns the files of the soundfonts, of which a build that does not render has none."""
    return soundfonts.files_of(options.soundfont)
