"""Writes de-duplicated documents as files of the kind that they came from."""

import functools
import gzip
import json
import pathlib
import shutil
import tempfile
from collections.abc import Sequence
from typing import IO, Any

from mt3_events.base.errors import InputError, printable
from mt3_events.base.workers import Workers
from mt3_events.texts import cleaning, text_parts
from mt3_events.texts.cleaning import Counts, Job


def is_one_file(out: pathlib.Path) -> bool:
    return (
        text_parts.suffix(out) in text_parts.JSON_SUFFIXES + text_parts.TEXT_SUFFIXES
        and not out.is_dir()
    )


def check_out(
    out: pathlib.Path, inputs: Sequence[pathlib.Path], parts: Sequence[text_parts.FilePart]
) -> None:
    for given in inputs:
        here, there = out.resolve(), given.resolve()
        if here.is_relative_to(there) or there.is_relative_to(here):
            raise InputError(f"--out {out} and the input {given} overlap; choose another place")
    if not is_one_file(out):
        if out.is_file():
            raise InputError(f"--out {out} is a file; name a folder or a .jsonl file")
    elif len({part.split for part in parts}) > 1:
        raise InputError(f"--out {out} would join several splits; name a folder")
    elif text_parts.suffix(out) in text_parts.TEXT_SUFFIXES and (
        len(text_parts.paths(parts)) > 1 or isinstance(parts[0], text_parts.JsonLines)
    ):
        raise InputError(f"--out {out} can hold one text file; name a folder or a .jsonl file")


def write(jobs: Sequence[Job], out: pathlib.Path, pool: Workers) -> dict[str, dict[str, int]]:
    """Puts files in place only when all are whole. Returns the counts by split."""
    out = out.resolve()
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{out.name}.", dir=out.parent) as name:
        draft = pathlib.Path(name)
        joined = out.name if is_one_file(out) else None
        counts = list(pool.map(functools.partial(_write, draft, joined), list(enumerate(jobs))))
        if joined:
            with open(draft / f"0-{joined}", "ab") as whole:
                for number in range(1, len(jobs)):
                    with open(draft / f"{number}-{joined}", "rb") as part:
                        shutil.copyfileobj(part, whole)
            (draft / f"0-{joined}").replace(out)
        else:
            for file in [path for path in draft.rglob("*") if path.is_file()]:
                target = out / file.relative_to(draft)
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.move(file, target)
    return cleaning.totals(counts)


def _write(
    draft: pathlib.Path, joined: str | None, numbered: tuple[int, Job]
) -> tuple[str, Counts]:
    number, job = numbered
    if isinstance(job.part, text_parts.TextFiles) and not joined:
        names = {printable(name): name for name, _ in job.part.files}
        for text, record in job.documents():
            with _open(draft / names[record["file"]]) as file:
                file.write(text)
    else:
        path = draft / (f"{number}-{joined}" if joined else job.part.name)
        is_json = text_parts.suffix(path) in text_parts.JSON_SUFFIXES
        with _open(path) as file:
            for text, record in job.documents():
                file.write(
                    _line(record | {job.options.text_key: text.decode()}) if is_json else text
                )
    return job.part.split, job.counts


def _line(record: dict[str, Any]) -> bytes:
    # Half a surrogate pair in another field goes back to the escape that it came from.
    return json.dumps(record, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


def _open(path: pathlib.Path) -> IO[bytes] | gzip.GzipFile:
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix.lower() == ".gz":
        return gzip.GzipFile(path, "wb", compresslevel=6, mtime=0)
    return open(path, "wb")
