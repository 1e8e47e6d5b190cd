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
from mt3_events.files import atomic, paths
from mt3_events.parallel import beam_setup

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


@dataclasses.dataclass(frozen=True)
class Saved:
    """A pickled value in a scratch file, where it takes `size` bytes from `offset`."""

    path: str
    offset: int
    size: int

    def load(self) -> Any:
        """Reads the value."""
        with epath.Path(self.path).open("rb") as file:
            file.seek(self.offset)
            return pickle.loads(file.read(self.size))


def save(folder: str, values: Iterable[Any]) -> list[Saved]:
    """Writes values to one file in `folder`, and returns where each lies.

    The file is always a new one, so that a retried task cannot harm an earlier result.
    """
    path = f"{folder}/{uuid.uuid4().hex}"
    saved = []
    offset = 0
    with atomic.writing(path), epath.Path(path).open("wb") as file:
        for value in values:
            data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
            file.write(data)
            saved.append(Saved(path, offset, len(data)))
            offset += len(data)
    return saved


def load(value: Any) -> Any:
    """Reads a value that is `Saved`, and returns any other as it is."""
    return value.load() if isinstance(value, Saved) else value


class Workers(contextlib.ExitStack):
    """A context for parallel work, with a scratch folder that every worker can reach.

    Args:
        pipeline_options: Beam's options, as an object or as flags. Without them or a runner, this
            machine works alone. Their `temp_location` holds the scratch folder.
        runner: A Beam runner, in place of the one in the options.

    Attributes:
        uses_beam: Whether the work runs on Beam.

    Raises:
        InputError: The runner uses other machines, and the options have no `temp_location`; that
            location cannot be used; or Google Cloud is asked for without the extra `gcp`.
    """

    def __init__(self, pipeline_options: Any = None, runner: Any = None) -> None:
        super().__init__()
        self.uses_beam = pipeline_options is not None or runner is not None
        self._temp_location = None
        if self.uses_beam:
            self._options = beam_setup.options_of(pipeline_options)
            self._runner = runner or beam_setup.runner_name(self._options)
            self._temp_location = beam_setup.temp_location(self._options, self._runner)

    @functools.cached_property
    def folder(self) -> str:
        """The scratch folder, which is made at its first use and removed with the context."""
        if not self._temp_location:
            return self.enter_context(tempfile.TemporaryDirectory(prefix="mt3_events_"))
        folder = epath.Path(self._temp_location) / f"mt3_events_{uuid.uuid4().hex}"
        with atomic.writing(folder):
            if paths.is_on_bucket(self._temp_location):
                folder.mkdir(parents=True)  # Buckets have no modes.
            else:
                folder.mkdir(mode=0o700, parents=True)
        self.callback(folder.rmtree, missing_ok=True)
        return os.fspath(folder)

    @functools.cached_property
    def _ready_options(self) -> Any:
        """Beam's options, with the address of any cluster that had to be started for them."""
        return self.enter_context(beam_setup.cluster_for(self._options, self._runner))

    def map(
        self, work: Callable[[_Item], _Result], items: Sequence[_Item], local: str = "serial"
    ) -> Iterator[_Result]:
        """Calls `work` on each item.

        Args:
            work: A function that can be pickled.
            items: The argument of each call.
            local: What to use without Beam: `serial`, `threads`, or `processes` for work that holds
                Python's lock.

        Returns:
            An iterator of the results, in the order of the items. The work may wait until it is
            read.
        """
        if self.uses_beam and items:
            return self._on_beam(work, items)
        if local == "threads":
            return _on_threads(work, items)
        if local == "processes":
            on_all_cores = joblib.Parallel(n_jobs=-1, return_as="generator")
            return on_all_cores(map(joblib.delayed(work), items))
        return map(work, items)

    def _on_beam(self, work: Callable[[Any], Any], items: Sequence[Any]) -> Iterator[Any]:
        """Runs one pipeline, which saves each outcome in a file and lists the files in an index."""
        import apache_beam as beam

        index_path = f"{self.folder}/{uuid.uuid4().hex}.index"
        with beam.Pipeline(self._runner, self._ready_options) as pipeline:
            (
                pipeline
                | beam.Create(list(enumerate(map(pickle.dumps, items))))
                | beam.Reshuffle()
                | beam.Map(_work_and_save, pickle.dumps(work), self.folder)
                | beam.io.WriteToText(index_path, shard_name_template="")
            )
        beam_setup.disconnect(pipeline.result)
        for saved in _read_index(index_path, self.folder):
            result, error = saved.load()
            epath.Path(saved.path).unlink()
            if error:
                raise error
            yield result


def _work_and_save(numbered_item: tuple[int, bytes], pickled_work: bytes, folder: str) -> str:
    """Works on one item, saves the outcome, and returns its line of the index.

    The outcome is a result and an error, of which one is None. A user's mistake is handed back in
    this way because Beam would retry it, and bury it in a traceback of its own.
    """
    number, pickled_item = numbered_item
    outcome: tuple[Any, InputError | None]
    try:
        work = pickle.loads(pickled_work)
        outcome = (work(pickle.loads(pickled_item)), None)
    except InputError as error:
        outcome = (None, error)
    (saved,) = save(folder, [outcome])
    file_name = saved.path.removeprefix(f"{folder}/")
    return f"{number} {saved.size} {file_name}"


def _read_index(index_path: str, folder: str) -> list[Saved]:
    """Returns the outcomes that an index lists, in the order of their items."""
    outcomes = {}
    for line in epath.Path(index_path).read_text().splitlines():
        number, size, file_name = line.split()
        outcomes[int(number)] = Saved(f"{folder}/{file_name}", offset=0, size=int(size))
    return [outcomes[number] for number in sorted(outcomes)]


def _on_threads(work: Callable[[_Item], _Result], items: Sequence[_Item]) -> Iterator[_Result]:
    """Yields the results in order, with a thread for each core.

    Results can be large, so each thread stays at most one item ahead of the caller.
    """
    num_threads = joblib.cpu_count()
    with concurrent.futures.ThreadPoolExecutor(num_threads) as pool:
        pending: collections.deque[concurrent.futures.Future[_Result]] = collections.deque()
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > num_threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
