"""What a dataset is built from, so that a change to any of it is noticed."""

import json
import os
import pathlib
from collections.abc import Sequence
from typing import Any

from etils import epath

from mt3_events.base.errors import InputError
from mt3_events.files.digests import digest
from mt3_events.stored import file_access


class BuildInputs:
    """Settings that JSON can hold, and files as they are at this moment.

    Attributes:
        digest: Equal for equal settings and untouched files.
        stamps: The size and the times of each file.
    """

    def __init__(self, settings: Any, files: Sequence[pathlib.Path]) -> None:
        self.stamps = {file: _stamp(file) for file in files}
        in_order = [self.stamps[file] for file in files]
        self.digest = digest(json.dumps([settings, *in_order]).encode())

    def add(self, settings: Any) -> None:
        """Makes the digest cover more settings, such as those that follow from the stamps."""
        self.digest = digest(json.dumps([self.digest, settings]).encode())

    def check_unchanged(self) -> None:
        """Raises InputError if a file has been touched since."""
        for file, stamp in self.stamps.items():
            if _stamp(file) != stamp:
                raise InputError(f"{file} changed during the build; build again")


def _stamp(path: pathlib.Path) -> list[object]:
    """Returns a file's size and times. Its change time moves even if its date is set back."""
    try:
        if file_access.is_remote(path):
            remote = epath.Path(path).stat()
            return [os.fspath(path), remote.length, remote.mtime]
        status = os.stat(path)
    except OSError:
        return [str(path)]
    return [str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns]
