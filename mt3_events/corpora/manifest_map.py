"""The option `manifest_map`, by which a table that was made for another use is a manifest."""

import dataclasses
import os
import re

from mt3_events.base.assignments import read_assignments
from mt3_events.base.errors import InputError
from mt3_events.files.table_lines import number_in

EXAMPLE = "labels=midi_file,audio=wav_file"
MANIFEST_COLUMNS = (
    *("labels", "audio", "id", "split", "family", "program", "columns", "drum_names"),
    *("audio_start", "audio_end", "labels_start", "stem_of", "labelled", "align"),
)
PLACEHOLDER = re.compile(r"\{\w+\}")


@dataclasses.dataclass(frozen=True)
class ManifestMap:
    """Where a manifest's columns come from.

    Attributes:
        titles: For a column, the title that it has in the user's table.
        constants: For a column, the number or the empty cell that it has in every row.
        folders: For a placeholder in paths such as `{maestro}`, the folder that it stands for.
    """

    titles: dict[str, str] = dataclasses.field(default_factory=dict)
    constants: dict[str, str] = dataclasses.field(default_factory=dict)
    folders: dict[str, str] = dataclasses.field(default_factory=dict)

    def __contains__(self, column: str) -> bool:
        return column in self.titles or column in self.constants

    def __str__(self) -> str:
        """Returns the option in one spelling."""
        pairs = sorted((self.titles | self.constants | self.folders).items())
        return ",".join(f"{name}={value}" for name, value in pairs)

    def filled(self, path: str) -> str:
        """Returns a path with folders in place of its placeholders."""
        for placeholder, folder in self.folders.items():
            path = path.replace(placeholder, os.path.expanduser(folder))
        return path


def read_manifest_map(option: object) -> ManifestMap:
    """Reads an option such as `labels=midi,program=52,{corpus}=../corpus`.

    Raises:
        InputError: It is no list of pairs, or a name is unknown or repeated.
    """
    found = ManifestMap()
    for name, value in read_assignments("manifest_map", option or "", EXAMPLE):
        if name in found or name in found.folders:
            raise InputError(f"manifest_map names {name} twice")
        if PLACEHOLDER.fullmatch(name):
            found.folders[name] = value or "."
        elif name not in MANIFEST_COLUMNS:
            raise InputError(
                f"manifest_map holds {name!r}. Before each = comes a {{placeholder}} or one of "
                f"{', '.join(MANIFEST_COLUMNS)}, and after it the title of your column"
            )
        elif not value or number_in(value) is not None:
            found.constants[name] = value
        else:
            found.titles[name] = value
    return found
