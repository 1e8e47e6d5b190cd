"""Writes de-duplicated documents: as files of the kind that they came from, or as one file."""

import functools
import gzip
import json
import pathlib
import shutil
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any

from mt3_events.base.errors import InputError
from mt3_events.files import atomic, outputs
from mt3_events.parallel.workers import Workers
from mt3_events.texts import exact_cuts, text_counts, text_parts, text_storage
from mt3_events.texts.cut_jobs import CutJob
from mt3_events.texts.text_counts import Counts, CountsBySplit
from mt3_events.texts.text_storage import BYTE_ORDER_MARK, Storage

_GZIP_LEVEL = 6  # That of the gzip program. Python's own default is much slower.


def check_out(
    out: pathlib.Path,
    inputs: Sequence[pathlib.Path],
    parts: Sequence[text_parts.FilePart],
    overwrite: bool,
) -> None:
    """Raises InputError unless the documents of `parts` may be written to `out`.

    Args:
        out: A file for all the documents, or a folder in which each file keeps its name.
        inputs: The files and folders that the command reads, a tokenizer among them.
        parts: The documents.
        overwrite: Whether files in the outputs' places may be replaced.
    """
    real_out = out.resolve()
    for source in inputs:
        real_source = source.resolve()
        if real_out.is_relative_to(real_source) or real_source.is_relative_to(real_out):
            raise InputError(f"--out {out} and the input {source} overlap; choose another place")

    if _is_one_file(out):
        _check_one_file(out, parts)
        targets = [out]
    elif out.is_file():
        raise InputError(f"--out {out} is a file; name a folder or a .jsonl file")
    else:
        targets = [out / name for name in text_parts.files(parts)]
    outputs.check_outputs(targets, [*inputs, *text_parts.paths(parts)], overwrite)


def _check_one_file(out: pathlib.Path, parts: Sequence[text_parts.FilePart]) -> None:
    if len({part.split for part in parts}) > 1:
        raise InputError(f"--out {out} would join several splits; name a folder")
    if text_parts.suffix(out) in text_parts.TEXT_SUFFIXES:
        has_several_files = len(text_parts.files(parts)) > 1
        if has_several_files or isinstance(parts[0], text_parts.JsonLines):
            raise InputError(f"--out {out} can hold one text file; name a folder or a .jsonl file")


def write(
    jobs: Sequence[CutJob], parts: Sequence[text_parts.FilePart], out: pathlib.Path, pool: Workers
) -> CountsBySplit:
    """Runs the jobs and writes their documents. No file is put in place until all are whole.

    Args:
        jobs: The spans that each part loses.
        parts: The part of each job.
        out: A file or a folder that has passed `check_out`. A folder's other files stay.
        pool: The workers that cut and write.

    Returns:
        The counts of each split.

    Raises:
        InputError: A file cannot be written.
    """
    out = out.resolve()
    work = list(zip(jobs, parts, strict=True))
    with atomic.writing(out), atomic.drafting(out) as draft:
        folder = pathlib.Path(draft)
        folder.mkdir(mode=0o700)
        if _is_one_file(out):
            write_piece = functools.partial(_write_piece, folder, out, len(work) > 1)
            counts = list(pool.map(write_piece, list(enumerate(work))))
            whole, *others = (_piece(folder, number, out) for number in range(len(work)))
            _append_files(whole, others)
            _put_in_place(whole, out)
        else:
            counts = list(pool.map(functools.partial(_write_to_folder, folder, out), work))
            for name in text_parts.files(parts):
                _put_in_place(folder / name, out / name)
    splits = [part.split for part in parts]
    return text_counts.totals(list(zip(splits, counts, strict=True)))


def _put_in_place(draft: pathlib.Path, target: pathlib.Path) -> None:
    """Moves a draft to its place. A document that is left out has none, and must not stay there."""
    if not draft.exists():
        target.unlink(missing_ok=True)
        return
    # The target may be on a mounted disk, which a rename from outside it cannot reach.
    with atomic.writing(target), atomic.drafting(target) as beside_target:
        shutil.move(draft, beside_target)
        atomic.put_in_place(beside_target, target)


def _is_one_file(out: pathlib.Path) -> bool:
    return text_parts.suffix(out) in text_parts.SUFFIXES and not out.is_dir()


def _piece(folder: pathlib.Path, number: int, out: pathlib.Path) -> pathlib.Path:
    """Returns the draft of one job's share of `out`. It has the extension of `out`."""
    return folder / f"{number}-{out.name}"


def _write_to_folder(
    folder: pathlib.Path, out: pathlib.Path, work: tuple[CutJob, text_parts.FilePart]
) -> Counts:
    """Writes a job's files into the draft of `out`, stored as they were, and returns its counts."""
    job, part = work
    for name, source, new_lines in _edited_files(job, part):
        with atomic.writing(out / name):
            _write_file(source, new_lines, folder / name, text_storage.storage(source))
    return job.counts


def _write_piece(
    folder: pathlib.Path,
    out: pathlib.Path,
    is_joined: bool,
    numbered_work: tuple[int, tuple[CutJob, text_parts.FilePart]],
) -> Counts:
    """Writes all of a job's documents as its share of the file `out`, and returns its counts."""
    number, (job, part) = numbered_work
    path = _piece(folder, number, out)
    is_gzipped = out.suffix.lower() == ".gz"
    is_json = text_parts.suffix(out) in text_parts.JSON_SUFFIXES
    utf8 = Storage("utf-8", is_gzipped)
    with atomic.writing(out):
        _write_lines([], path, utf8)  # A text file that is left out gives an empty file.
        if is_json and isinstance(part, text_parts.TextFiles):
            records = (record | {part.key: text.decode()} for text, record in job.documents())
            _write_lines(map(_json_line, records), path, utf8)
            return job.counts
        for _, source, new_lines in _edited_files(job, part):
            if is_joined:
                _write_lines(_joinable(new_lines or text_storage.exact_lines(source)), path, utf8)
            else:
                storage = Storage(text_storage.storage(source).encoding, is_gzipped)
                _write_file(source, new_lines, path, storage)
    return job.counts


def _edited_files(
    job: CutJob, part: text_parts.FilePart
) -> Iterator[tuple[str, pathlib.Path, Iterable[str] | None]]:
    """Yields the name and the path of each file that stays, and its new lines if it changes.

    Raises:
        InputError: A file changed after its texts were checked against those that were searched.
    """
    files = text_parts.files([part])
    change_times = {path: path.stat().st_ctime_ns for path in files.values()}
    edits = job.edits()
    for number, (name, path) in enumerate(files.items()):
        kept = edits.get(number)
        if isinstance(part, text_parts.JsonLines):
            yield name, path, exact_cuts.cut_json_lines(part, edits) if edits else None
        elif number not in edits:
            yield name, path, None
        elif kept is not None:  # None drops the file.
            yield name, path, [exact_cuts.cut_text_file(path, kept)]
        if path.stat().st_ctime_ns != change_times[path]:
            raise InputError(f"{path} changed while it was read; run this again")


def _write_file(
    source: pathlib.Path, new_lines: Iterable[str] | None, path: pathlib.Path, storage: Storage
) -> None:
    """Writes a file's new lines. Without any it is copied, which keeps its compressed bytes too."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if new_lines is None and storage == text_storage.storage(source):
        shutil.copyfile(source, path)
    else:
        _write_lines(new_lines or text_storage.exact_lines(source), path, storage)


def _write_lines(lines: Iterable[str], path: pathlib.Path, storage: Storage) -> None:
    with _create(path, storage.is_gzipped) as file:
        for line in lines:
            file.write(line.encode(storage.encoding))


def _create(path: pathlib.Path, is_gzipped: bool) -> IO[bytes] | gzip.GzipFile:
    if is_gzipped:
        # Without a time stamp, the same documents give the same bytes.
        return gzip.GzipFile(path, "wb", compresslevel=_GZIP_LEVEL, mtime=0)
    return open(path, "wb")


def _joinable(lines: Iterable[str]) -> Iterator[str]:
    """Yields lines that can stand amid other files': each ends, and has no byte-order mark."""
    for line in lines:
        bare_line = line.lstrip(BYTE_ORDER_MARK)
        if bare_line:
            yield bare_line if bare_line.endswith(("\n", "\r")) else bare_line + "\n"


def _append_files(target: pathlib.Path, sources: Sequence[pathlib.Path]) -> None:
    """Appends files to `target`. Gzipped files that are joined so are a valid gzipped file."""
    with open(target, "ab") as whole:
        for source in sources:
            with open(source, "rb") as piece:
                shutil.copyfileobj(piece, whole)


def _json_line(record: dict[str, Any]) -> str:
    return json.dumps(record, ensure_ascii=False) + "\n"
