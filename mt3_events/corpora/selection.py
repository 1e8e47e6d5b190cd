"""Reads a corpus, settles its splits and leaves out its leaks and duplicates."""

import collections
import concurrent.futures
import dataclasses
import os
import pathlib
from collections.abc import Callable, Generator, Iterator, Sequence
from typing import TypeVar

import numpy as np
from tqdm import tqdm

from mt3_events.corpora import identity
from mt3_events.corpora.options import BuildOptions
from mt3_events.corpora.pieces import SPLITS, Piece, Source, quantise
from mt3_events.corpora.report import Report
from mt3_events.errors import InputError, printable
from mt3_events.notes.audio import read_audio
from mt3_events.notes.midi_reader import read_midi
from mt3_events.notes.timing import SAMPLE_RATE

_Result = TypeVar("_Result")
_MAX_THREADS = 8
# Labels may outlast the audio by this much, as a last chord does, without a warning.
_GRACE_SECONDS = 1.0


@dataclasses.dataclass
class _Entry:
    source: Source
    music: str
    seconds: float
    split: str = "train"


@dataclasses.dataclass
class _Loaded:
    piece: Piece
    content: str
    labels_end: float
    notes_cut: int


class Selection:
    """Reads all labels when it is made, and the audio as `pieces` is consumed."""

    def __init__(
        self, root: pathlib.Path, sources: Sequence[Source], options: BuildOptions, report: Report
    ) -> None:
        self._root, self._options, self._report = root, options, report
        self._check_strict()
        self._entries = []
        for source in tqdm(sources, "Reading labels", unit="piece", leave=False):
            try:
                notes = read_midi(source.labels, options.sustain)
            except InputError as error:
                self._skip(source, error)
                continue
            # Pieces without notes are not copies of each other.
            music = identity.music_digest(notes) if notes else identity.digest(source.id.encode())
            self._entries.append(_Entry(source, music, notes.duration))
        # In the order of a hash, so that neighbours in a shard are unrelated.
        self._entries.sort(key=lambda entry: (entry.music, entry.source.id))
        self._assign_splits()

    def estimated_seconds(self, split: str) -> float:
        return sum(entry.seconds for entry in self._entries if entry.split == split)

    def pieces(self) -> Generator[Piece, None, None]:
        """Yields the pieces to store, split by split, and completes the report."""
        dedup = self._options.dedup != "off"
        held_out: dict[str, Source] = {}
        contents: dict[str, str] = {}
        with tqdm(desc="Storing audio", total=len(self._entries), unit="piece") as progress:
            for split in reversed(SPLITS):
                entries = []
                for entry in (e for e in self._entries if e.split == split):
                    if split == "train" and dedup and entry.music in held_out:
                        self._drop(entry, "leak", held_out[entry.music].id)
                        progress.update()
                    else:
                        entries.append(entry)
                for entry, future in _ahead(self._load, entries):
                    progress.update()
                    try:
                        loaded = future.result()
                    except InputError as error:
                        self._skip(entry.source, error)
                        continue
                    if split != "train":
                        held_out.setdefault(entry.music, entry.source)
                    elif dedup and loaded.content in contents:
                        self._drop(entry, "duplicate", contents[loaded.content])
                        continue
                    else:
                        contents[loaded.content] = entry.source.id
                    self._keep(entry, loaded)
                    yield loaded.piece
        self._finish()

    def _assign_splits(self) -> None:
        """A piece's split follows from its own notes, so copies agree whatever else is there."""
        if any(entry.source.split for entry in self._entries):
            for entry in self._entries:
                entry.split = entry.source.split or "train"
            if loose := [entry.source.id for entry in self._entries if not entry.source.split]:
                self._report.warn(
                    f"{len(loose)} pieces outside the split folders, such as {min(loose)}, "
                    "went to train."
                )
            return
        test = self._options.test_share
        edges = (test, test + self._options.validation_share)
        for entry in self._entries:
            draw = int(entry.music[:8], 16) / 16**8
            entry.split = SPLITS[sum(draw < edge for edge in edges)]
        # The last piece has the highest draw. If even it is held out, nothing is left to train on.
        for entry in self._entries:
            if entry.music == self._entries[-1].music:
                entry.split = "train"

    def _load(self, entry: _Entry) -> _Loaded:
        notes = read_midi(entry.source.labels, self._options.sustain)
        audio, scale = quantise(read_audio(entry.source.audio))
        seconds = len(audio) / SAMPLE_RATE
        heard = notes[notes.start < seconds]
        heard = heard.replace(end=np.minimum(heard.end, seconds))
        content = identity.digest(identity.label_digest(heard).encode(), audio, np.array([scale]))
        piece = Piece(entry.source.id, entry.split, heard, audio, scale)
        return _Loaded(piece, content, notes.duration, len(notes) - len(heard))

    def _keep(self, entry: _Entry, loaded: _Loaded) -> None:
        piece, labels = loaded.piece, self._relative(entry.source.labels)
        if loaded.notes_cut or loaded.labels_end > piece.seconds + _GRACE_SECONDS:
            self._report.warn(
                f"{labels} runs to {loaded.labels_end:.1f} s and was cut to its "
                f"{piece.seconds:.1f} s of audio, losing {loaded.notes_cut} notes."
            )
        elif not piece.notes:
            self._report.warn(f"{labels} holds no notes.")
        self._report.kept.append(
            {
                "piece": piece.id,
                "split": piece.split,
                "audio": self._relative(entry.source.audio),
                "labels": labels,
                "seconds": piece.seconds,
                "notes": len(piece.notes),
                "notes_cut": loaded.notes_cut,
                "digest": loaded.content,
            }
        )

    def _drop(self, entry: _Entry, kind: str, other: str) -> None:
        reason = {
            "leak": f"leak: it has the notes of the evaluation piece {other}",
            "duplicate": f"duplicate: it has the notes and the audio of {other}",
        }[kind]
        self._report.dropped.append(
            {"piece": entry.source.id, "kind": kind, "copy_of": other, "reason": reason}
        )

    def _skip(self, source: Source, error: InputError) -> None:
        file = source.labels if str(error).startswith(f"{source.labels}: ") else source.audio
        self._report.skip(self._relative(file), str(error).removeprefix(f"{file}: "))
        self._check_strict()

    def _check_strict(self) -> None:
        if self._options.strict and self._report.skipped:
            first = self._report.skipped[0]
            raise InputError(
                f"{self._root / first['file']}: {first['reason']}. "
                "Fix or remove it, or build without the strict option to skip it"
            )

    def _finish(self) -> None:
        report = self._report
        if not report.kept:
            first = report.skipped[-1]
            raise InputError(
                f"No piece in {self._root} can be used; {len(report.skipped)} files were skipped, "
                f"such as {first['file']}: {first['reason']}"
            )
        for entries in (report.kept, report.dropped):
            entries.sort(key=lambda entry: entry["piece"])
        for split in SPLITS:
            if not any(entry["split"] == split for entry in report.kept):
                report.warn(f"The dataset has no {split} split.")

    def _relative(self, path: pathlib.Path) -> str:
        return printable(path.relative_to(self._root).as_posix())


def _ahead(
    load: Callable[[_Entry], _Result], entries: Sequence[_Entry]
) -> Iterator[tuple[_Entry, concurrent.futures.Future[_Result]]]:
    """Loads on several threads, in order, and never more than one piece a thread ahead."""
    threads = min(os.cpu_count() or 1, _MAX_THREADS)
    with concurrent.futures.ThreadPoolExecutor(threads) as pool:
        pending: collections.deque[tuple[_Entry, concurrent.futures.Future[_Result]]]
        pending = collections.deque()
        for entry in entries:
            pending.append((entry, pool.submit(load, entry)))
            if len(pending) > threads:
                yield pending.popleft()
        while pending:
            yield pending.popleft()
