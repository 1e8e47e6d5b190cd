"""Finds a built dataset, and reads what it says of itself."""

import dataclasses
import json
import os
import shlex
from typing import Any

from etils import epath

from mt3_events.base.errors import InputError, check_version
from mt3_events.curation.report import Report
from mt3_events.stored import replacement

BUILDER_NAME = "mt3_corpus"
FORMAT_VERSION = 1
VERSION = f"{FORMAT_VERSION}.0.0"
METADATA_FILE = "metadata.json"
REPORT_FILE = "report.json"
PAGE_FILE = "report.html"


@dataclasses.dataclass(frozen=True)
class BuiltDataset:
    """A dataset's folder and metadata. docs/datasets.md lists the metadata's keys."""

    folder: epath.Path
    metadata: dict[str, Any]

    @classmethod
    def at(cls, folder: epath.Path) -> "BuiltDataset":
        """Opens the dataset in a folder."""
        file = folder / METADATA_FILE
        try:
            metadata = json.loads(file.read_text())
            version = metadata["format_version"]
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"{file} cannot be read ({error}); build the dataset again") from None
        check_version(version, FORMAT_VERSION, folder)
        return cls(folder, metadata)

    @classmethod
    def find(
        cls, name: str, data_dir: str | os.PathLike[str] | None, builder: str = BUILDER_NAME
    ) -> "BuiltDataset":
        """Opens a dataset by its name. If it is not built, the error gives the command."""
        root = data_root(data_dir)
        folder = replacement.current(root / builder / name / VERSION)
        if not folder.exists():
            others = built_names(root, builder)
            listed = f" (built: {', '.join(others)})" if others else ""
            raise InputError(
                f"The dataset {name!r} is not built in {root}{listed}. "
                f"Build it with: {_build_command(name, root, builder)}"
            )
        return cls.at(folder)

    @property
    def splits(self) -> dict[str, dict[str, Any]]:
        """The sizes and the shards of each split that it has."""
        return self.metadata["splits"]

    def shards(self, split: str) -> list[str]:
        """Returns the paths of a split's files, having checked their sizes."""
        paths = {self.folder / name: size for name, size in self.splits[split]["shards"].items()}
        for path, size in paths.items():
            if not path.exists() or path.stat().length != size:
                raise InputError(
                    f"{path} is missing or is not {size} bytes; build the dataset again"
                )
        return [os.fspath(path) for path in paths]

    def require_audio(self) -> None:
        """Raises InputError if the dataset has only notes."""
        if not self.metadata["has_audio"]:
            raise InputError(
                f"The dataset {self.folder.parent.name!r} has notes but no audio. "
                "Build it with audio files or --soundfont, or pre-train with register_events"
            )

    def report(self) -> Report:
        """Reads the report of its build."""
        return Report.from_json((self.folder / REPORT_FILE).read_text())


def data_root(data_dir: str | os.PathLike[str] | None) -> epath.Path:
    """Returns the data directory, by default TFDS's own."""
    default = os.environ.get("TFDS_DATA_DIR", "~/tensorflow_datasets")
    return epath.Path(os.path.expanduser(data_dir or default))


def built_names(data_dir: str | os.PathLike[str] | None, builder: str = BUILDER_NAME) -> list[str]:
    """Returns the names of the datasets that are built in a data directory."""
    folders = data_root(data_dir).glob(f"{builder}/*/{VERSION}")
    return sorted(folder.parent.name for folder in folders)


def _build_command(name: str, root: epath.Path, builder: str) -> str:
    data_dir = shlex.quote(os.fspath(root))
    if builder == BUILDER_NAME:
        return f"mt3-events build DIR --name {name} --data-dir {data_dir}"
    return (
        f"tfds build {builder} --imports mt3_events.datasets --manual_dir DIR "
        f"--data_dir {data_dir} --config '{json.dumps({'name': name})}'"
    )
