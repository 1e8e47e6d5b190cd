"""Puts the outputs of `dedup-text` in place, over no file but those that it wrote itself.

Its outputs look like any other text, so a hidden file in their folder lists a digest of each.
"""

import filecmp
import functools
import hashlib
import itertools
import json
import os
import pathlib
import shutil
from collections.abc import Iterator, Mapping

from mt3_events.base import atomic, outputs, text_files
from mt3_events.base.digests import digest
from mt3_events.texts import text_parts

RECORD_FILE = ".dedup-text"


def place(drafts: Mapping[str, pathlib.Path], folder: pathlib.Path) -> None:
    """Moves whole drafts into a folder, whose other files stay.

    Args:
        drafts: Each output's draft, by the output's path below `folder`. A document that was left
            out has no file at its draft's path, and an earlier output of it is removed.
        folder: Where the outputs go.

    Raises:
        InputError: Another file is in an output's place, in which case nothing is moved, or an
            output cannot be written.
    """
    record = folder / RECORD_FILE
    recorded = set(record.read_text(errors="replace").split()) if record.exists() else set()
    written = {name: draft for name, draft in drafts.items() if draft.exists()}

    def is_own(name: str, target: pathlib.Path) -> bool:
        return _entry(name, target) in recorded or _has_same_documents(target, drafts[name])

    for name in written:
        outputs.check_replaceable(folder / name, functools.partial(is_own, name), "dedup-text")

    # The record grows first, so that it holds the old and the new file wherever a run is killed.
    new_entries = {_entry(name, draft) for name, draft in written.items()} - recorded
    with atomic.writing(record):
        folder.mkdir(parents=True, exist_ok=True)
        with open(record, "a") as file:
            file.writelines(f"\n{entry}" for entry in sorted(new_entries))

    for name, draft in drafts.items():
        target = folder / name
        if name in written:
            _move(draft, target)
        elif target.is_file() and _entry(name, target) in recorded:
            target.unlink()


def _entry(name: str, path: pathlib.Path) -> str:
    """Returns the record's line for an output with this name and the content of `path`."""
    with open(path, "rb") as file:
        return digest(os.fsencode(name), hashlib.file_digest(file, "sha256").digest())


def _has_same_documents(target: pathlib.Path, draft: pathlib.Path) -> bool:
    """Returns whether a file has just the draft's documents, so that replacing it loses nothing.

    This tells the outputs of the first release, which kept no record and spelt them its own way.
    """
    if filecmp.cmp(target, draft, shallow=False):
        return True
    pairs = itertools.zip_longest(_plain_lines(target), _plain_lines(draft))
    return all(old == new for old, new in pairs)


def _plain_lines(path: pathlib.Path) -> Iterator[str]:
    """Yields a file's lines, with one spelling for equal ones."""
    lines = text_files.lines(path)
    if text_parts.suffix(path) not in text_parts.JSON_SUFFIXES:
        return lines
    objects = filter(None, map(text_parts.json_of, lines))
    return (json.dumps(json.loads(text)) for text in objects)


def _move(source: pathlib.Path, target: pathlib.Path) -> None:
    # The target may be on a mounted disk, which a rename from outside it cannot reach.
    with atomic.writing(target), atomic.drafting(target) as draft:
        shutil.move(source, draft)
        atomic.put_in_place(draft, target)
