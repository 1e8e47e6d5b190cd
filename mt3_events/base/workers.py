"""Runs a function on many items: on this machine's cores, or as an Apache Beam pipeline."""

import collections
import concurrent.futures
import contextlib
import dataclasses
import functools
import os
import pickle
import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import joblib
from etils import epath

from mt3_events.base.errors import InputError

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


@dataclasses.dataclass(frozen=True)
class Saved:
    """A value in a scratch file."""

    path: str
    offset: int
    size: int

    def load(self) -> Any:
        with epath.Path(self.path).open("rb") as file:
            file.seek(self.offset)
            return pickle.loads(file.read(self.size))


def save(folder: str, values: Iterable[Any]) -> list[Saved]:
    """Writes values to a new file, so that a retried task cannot harm an earlier result."""
    path, saved, offset = f"{folder}/{uuid.uuid4().hex}", [], 0
    with epath.Path(path).open("wb") as file:
        for value in values:
            data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
            file.write(data)
            saved.append(Saved(path, offset, len(data)))
            offset += len(data)
    return saved


def load(value: Any) -> Any:
    return value.load() if isinstance(value, Saved) else value


class Workers(contextlib.ExitStack):
    """A context for parallel work, with a scratch folder that every worker can reach.

    Args:
        pipeline_options: Beam's options, as an object or as flags. Without them or a runner, this
            machine works alone. Their `temp_location` holds the scratch folder.
        runner: A Beam runner, in place of the one in the options.
    """

    def __init__(self, pipeline_options: Any = None, runner: Any = None) -> None:
        super().__init__()
        self.uses_beam = pipeline_options is not None or runner is not None
        self._root = None
        if self.uses_beam:
            self._options, self._runner, self._root = _beam_settings(pipeline_options, runner)

    @functools.cached_property
    def folder(self) -> str:
        if not self._root:
            return self.enter_context(tempfile.TemporaryDirectory(prefix="mt3_events_"))
        folder = epath.Path(self._root) / f"mt3_events_{uuid.uuid4().hex}"
        folder.mkdir(mode=0o700, parents=True)
        self.callback(folder.rmtree, missing_ok=True)
        return os.fspath(folder)

    def map(
        self, work: Callable[[_Item], _Result], items: Sequence[_Item], local: str = "serial"
    ) -> Iterator[_Result]:
        """Yields the results in order.

        Args:
            work: A function that can be pickled.
            items: Its arguments.
            local: What to use without Beam: `serial`, `threads`, or `processes` for work that holds
                Python's lock.
        """
        if self.uses_beam and items:
            return self._on_beam(work, items)
        if local == "threads":
            return _on_threads(work, items)
        if local == "processes":
            return joblib.Parallel(-1, return_as="generator")(map(joblib.delayed(work), items))
        return map(work, items)

    def _on_beam(self, work: Callable[[Any], Any], items: Sequence[Any]) -> Iterator[Any]:
        import apache_beam as beam

        index = f"{self.folder}/{uuid.uuid4().hex}.index"
        with beam.Pipeline(self._runner, self._options) as pipeline:
            (
                pipeline
                | beam.Create([(at, pickle.dumps(item)) for at, item in enumerate(items)])
                | beam.Reshuffle()
                | beam.Map(_work_and_save, pickle.dumps(work), self.folder)
                | beam.io.WriteToText(index, shard_name_template="")
            )
        lines = epath.Path(index).read_text().splitlines()
        for _, size, name in sorted((line.split() for line in lines), key=lambda row: int(row[0])):
            result, error = Saved(f"{self.folder}/{name}", 0, int(size)).load()
            epath.Path(self.folder, name).unlink()
            if error:
                raise error
            yield result


def _work_and_save(numbered: tuple[int, bytes], work: bytes, folder: str) -> str:
    """Hands a user's mistake back, which Beam would retry and bury in its own traceback."""
    at, item = numbered
    try:
        outcome: tuple[Any, Any] = pickle.loads(work)(pickle.loads(item)), None
    except InputError as error:
        outcome = None, error
    (saved,) = save(folder, [outcome])
    return f"{at} {saved.size} {saved.path.rpartition('/')[2]}"


def _beam_settings(options: Any, runner: Any) -> tuple[Any, Any, str | None]:
    from apache_beam.options import pipeline_options as beam

    if not isinstance(options, beam.PipelineOptions):
        options = beam.PipelineOptions(list(options or []))
    # Beam's default runner downloads a program.
    runner = runner or options.view_as(beam.StandardOptions).runner or "FnApiRunner"
    root = options.view_as(beam.GoogleCloudOptions).temp_location
    name = (runner if isinstance(runner, str) else type(runner).__name__).lower()
    if not root and not any(local in name for local in ("fnapi", "direct", "prism")):
        raise InputError(
            f"{runner} needs the option temp_location: a folder that all workers reach"
        )
    return options, runner, root


def _on_threads(work: Callable[[_Item], _Result], items: Sequence[_Item]) -> Iterator[_Result]:
    """Stays at most one item a thread ahead of the caller, since results can be large."""
    threads = joblib.cpu_count()
    with concurrent.futures.ThreadPoolExecutor(threads) as pool:
        pending: collections.deque[concurrent.futures.Future[_Result]] = collections.deque()
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
