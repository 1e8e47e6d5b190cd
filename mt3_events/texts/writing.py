"""Writes de-duplicated documents: as files of the kind that they came from, or as one file."""

import functools
import gzip
import json
import pathlib
import shutil
from collections.abc import Sequence
from typing import IO, Any

from mt3_events.base import atomic
from mt3_events.base.errors import InputError, printable
from mt3_events.base.workers import Workers
from mt3_events.texts import text_counts, text_parts
from mt3_events.texts.text_counts import Counts, CountsBySplit
from mt3_events.texts.text_jobs import Job

_GZIP_LEVEL = 6  # That of the gzip program. Python's own default is much slower.


def check_out(
    out: pathlib.Path, inputs: Sequence[pathlib.Path], parts: Sequence[text_parts.FilePart]
) -> None:
    """Raises InputError if `out` overlaps an input, or cannot hold these parts."""
    real_out = out.resolve()
    for source in inputs:
        real_source = source.resolve()
        if real_out.is_relative_to(real_source) or real_source.is_relative_to(real_out):
            raise InputError(f"--out {out} and the input {source} overlap; choose another place")

    if not _is_one_file(out):
        if out.is_file():
            raise InputError(f"--out {out} is a file; name a folder or a .jsonl file")
        return
    if len({part.split for part in parts}) > 1:
        raise InputError(f"--out {out} would join several splits; name a folder")
    if text_parts.suffix(out) in text_parts.TEXT_SUFFIXES:
        has_several_files = len(text_parts.paths(parts)) > 1
        if has_several_files or isinstance(parts[0], text_parts.JsonLines):
            raise InputError(f"--out {out} can hold one text file; name a folder or a .jsonl file")


def write(jobs: Sequence[Job], out: pathlib.Path, pool: Workers) -> CountsBySplit:
    """Runs the jobs and writes their documents. No file is put in place until all are whole.

    Args:
        jobs: The parts, with the spans that they lose.
        out: A file for all the documents, or a folder in which each file keeps its name.
        pool: The workers that cut and write.

    Returns:
        The counts of each split.
    """
    out = out.resolve()
    with atomic.drafting(out) as draft:
        folder = pathlib.Path(draft)
        folder.mkdir(mode=0o700)
        if _is_one_file(out):
            # The pieces end as `out` does, since the extension decides the format.
            pieces = [folder / f"{number}-{out.name}" for number in range(len(jobs))]
            counts = list(pool.map(_write_to_file, list(zip(jobs, pieces, strict=True))))
            _append_files(pieces[0], pieces[1:])
            atomic.put_in_place(pieces[0], out)
        else:
            counts = list(pool.map(functools.partial(_write_to_folder, folder), jobs))
            _move_files(folder, out)
    splits = [job.part.split for job in jobs]
    return text_counts.totals(list(zip(splits, counts, strict=True)))


def _is_one_file(out: pathlib.Path) -> bool:
    return text_parts.suffix(out) in text_parts.SUFFIXES and not out.is_dir()


def _write_to_folder(folder: pathlib.Path, job: Job) -> Counts:
    """Writes a job's files under their own names, and returns its counts."""
    if not isinstance(job.part, text_parts.TextFiles):
        return _write_to_file((job, folder / job.part.name))
    # A record holds its file's name in printable form.
    real_names = {printable(name): name for name, _ in job.part.files}
    for text, record in job.documents():
        with _create(folder / real_names[record["file"]]) as file:
            file.write(text)
    return job.counts


def _write_to_file(job_and_path: tuple[Job, pathlib.Path]) -> Counts:
    """Writes all of a job's documents to one file, and returns its counts."""
    job, path = job_and_path
    is_json = text_parts.suffix(path) in text_parts.JSON_SUFFIXES
    with _create(path) as file:
        for text, record in job.documents():
            if is_json:
                file.write(_json_line(record | {job.options.text_key: text.decode()}))
            else:
                file.write(text)
    return job.counts


def _append_files(target: pathlib.Path, sources: Sequence[pathlib.Path]) -> None:
    """Appends files to `target`. Gzipped files that are joined so are a valid gzipped file."""
    with open(target, "ab") as whole:
        for source in sources:
            with open(source, "rb") as piece:
                shutil.copyfileobj(piece, whole)


def _move_files(folder: pathlib.Path, out: pathlib.Path) -> None:
    """Moves each file in `folder` to the same place in `out`, whose other files stay."""
    files = [path for path in folder.rglob("*") if path.is_file()]
    for file in files:
        target = out / file.relative_to(folder)
        # `out` may be a mounted disk, which a rename from outside it cannot reach.
        with atomic.drafting(target) as draft:
            shutil.move(file, draft)
            atomic.put_in_place(draft, target)


def _json_line(record: dict[str, Any]) -> bytes:
    # Half a surrogate pair in another field goes back to the escape that it came from.
    return json.dumps(record, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


def _create(path: pathlib.Path) -> IO[bytes] | gzip.GzipFile:
    """Opens a new file for writing, through gzip if its name ends in `.gz`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix.lower() == ".gz":
        # Without a time stamp, the same documents give the same bytes.
        return gzip.GzipFile(path, "wb", compresslevel=_GZIP_LEVEL, mtime=0)
    return open(path, "wb")
