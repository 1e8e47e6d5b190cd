"""Finds a built dataset, and reads what it says of itself."""

import dataclasses
import json
import os
import shlex
from typing import Any

from etils import epath

from mt3_events.base import option_fields
from mt3_events.base.errors import InputError, check_version
from mt3_events.base.progress import bar
from mt3_events.corpora.build_options import BuildOptions
from mt3_events.files.digests import digest
from mt3_events.stored import replacement
from mt3_events.stored.checksums import file_checksum
from mt3_events.stored.report import Report

BUILDER_NAME = "mt3_corpus"
FORMAT_VERSION = 1
VERSION = f"{FORMAT_VERSION}.0.0"
METADATA_FILE = replacement.METADATA_FILE
REPORT_FILE = "report.json"
PAGE_FILE = "report.html"
# What reading a missing or damaged file can raise, also where it holds JSON of another shape.
READ_ERRORS = (OSError, ValueError, LookupError, TypeError, AttributeError)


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
        if "digest" in metadata and sealed(metadata) != metadata:
            raise InputError(f"{file} is damaged; build the dataset again")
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
                f"Build it with: {_build_command(name, root, builder, {})}"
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
                raise self.damaged(path, f"is missing or is not {size} bytes")
        return [os.fspath(path) for path in paths]

    def check_file(self, name: str) -> None:
        """Raises InputError unless a file is as it was written.

        Of a dataset without checksums, only the size is checked.
        """
        path = self.folder / name
        sizes = [self.metadata["files"], *(split["shards"] for split in self.splits.values())]
        size = next((listed[name] for listed in sizes if name in listed), None)
        if size is None:
            raise self.damaged(path, "is not listed in the metadata")
        if not path.exists() or path.stat().length != size:
            raise self.damaged(path, f"is missing or is not {size} bytes")
        checksum = self.metadata.get("checksums", {}).get(name)
        if checksum is not None and file_checksum(path) != checksum:
            raise self.damaged(path, "is damaged")

    def check_all_files(self) -> None:
        """Reads the whole dataset, and raises InputError at the first file that is damaged."""
        shards = [name for split in self.splits.values() for name in split["shards"]]
        for name in bar("Checking the dataset", "file", [*self.metadata["files"], *shards]):
            self.check_file(name)

    def damaged(self, path: str | os.PathLike[str], problem: str) -> InputError:
        """Returns the error for a damaged file, with the command that mends it."""
        builder, name, _ = self.folder.parts[-3:]
        command = _build_command(name, self.folder.parents[2], builder, self.metadata)
        return InputError(f"{os.fspath(path)} {problem}; build the dataset again with: {command}")

    def require_audio(self) -> None:
        """Raises InputError if the dataset has only notes."""
        if not self.metadata["has_audio"]:
            raise InputError(
                f"The dataset {self.folder.parent.name!r} has notes but no audio. "
                "Render it with --soundfont FILE (soundfonts= in Python, SOUNDFONTS in gin)"
            )

    def flagged_pieces(self) -> set[str]:
        """Returns the pieces that are stored with labels that the label check found wrong."""
        return {entry["piece"] for entry in self.report().labels if entry["action"] == "kept"}

    def aligned_pieces(self) -> set[str]:
        """Returns the pieces whose labels were aligned with their audio."""
        return {entry["piece"] for entry in self.report().aligned}

    def report(self) -> Report:
        """Reads the report of its build."""
        return Report.from_json((self.folder / REPORT_FILE).read_text())


def sealed(metadata: dict[str, Any]) -> dict[str, Any]:
    """Returns metadata with a `digest` of all its other keys."""
    content = {key: value for key, value in metadata.items() if key != "digest"}
    return content | {"digest": digest(json.dumps(content).encode())}


def data_root(data_dir: str | os.PathLike[str] | None) -> epath.Path:
    """Returns the data directory, by default TFDS's own."""
    default = os.environ.get("TFDS_DATA_DIR", "~/tensorflow_datasets")
    return epath.Path(os.path.expanduser(data_dir or default))


def built_names(data_dir: str | os.PathLike[str] | None, builder: str = BUILDER_NAME) -> list[str]:
    """Returns the names of the datasets that are built in a data directory."""
    folders = data_root(data_dir).glob(f"{builder}/*/{VERSION}")
    return sorted(folder.parent.name for folder in folders)


def _build_command(name: str, root: epath.Path, builder: str, metadata: dict[str, Any]) -> str:
    """Returns the command that builds a dataset, from the input and options in any metadata."""
    source = metadata.get("source", "DIR")
    options = metadata.get("options", {})
    if builder == BUILDER_NAME:
        words = ["mt3-events", "build", source, "--name", name, "--data-dir", os.fspath(root)]
        return shlex.join(words + option_fields.as_flags(BuildOptions, options))
    words = ["tfds", "build", builder, "--imports", "mt3_events.datasets", "--manual_dir", source]
    words += ["--data_dir", os.fspath(root), "--config", json.dumps({"name": name, **options})]
    return shlex.join(words)
