"""Checks Beam's options, and readies the runner that they name."""

import contextlib
import importlib.util
import logging
from collections.abc import Iterator
from typing import Any

from etils import epath

from mt3_events.base.errors import InputError
from mt3_events.files import paths

_DASK_RUNNER = "apache_beam.runners.dask.dask_runner.DaskRunner"
_LOCAL_RUNNERS = ("fnapi", "direct", "prism")  # Words in the names of those that use one machine.
# Of `apache-beam[gcp]`. Without them Beam has no Dataflow, and opens buckets with no credentials.
_MODULES_OF_GCP_EXTRA = ("apitools", "google_auth_httplib2")


def options_of(options: Any) -> Any:
    """Returns Beam's `PipelineOptions`, given those, a list of flags, or None."""
    logging.root.addFilter(_is_not_about_bigquery)
    from apache_beam.options.pipeline_options import PipelineOptions

    if isinstance(options, PipelineOptions):
        return options
    return PipelineOptions(list(options or []))


def runner_name(options: Any) -> str:
    """Returns the runner that the options name, or else one for this machine."""
    from apache_beam.options.pipeline_options import StandardOptions

    # Beam's own default runner downloads a program.
    name = options.view_as(StandardOptions).runner or "FnApiRunner"
    # Beam knows this one only by its full name.
    return _DASK_RUNNER if name.lower() in ("dask", "daskrunner") else name


def temp_location(options: Any, runner: Any) -> str | None:
    """Returns the options' `temp_location`, which only a local runner can do without."""
    from apache_beam.options.pipeline_options import GoogleCloudOptions

    location = options.view_as(GoogleCloudOptions).temp_location
    name = _name_of(runner)
    is_local = any(word in name.lower() for word in _LOCAL_RUNNERS)
    if not location and not is_local:
        raise InputError(
            f"{runner} needs the option temp_location: a folder that all workers reach"
        )
    if "dataflow" in name.lower():
        _require_gcp_extra(name)
    if not location:
        return None
    if location.startswith("gs://"):
        _require_gcp_extra(f"The temp_location {location}")
    _check_file_system(location)
    return paths.absolute(location)


def _require_gcp_extra(subject: str) -> None:
    if not all(map(importlib.util.find_spec, _MODULES_OF_GCP_EXTRA)):
        raise InputError(f"{subject} needs an extra: pip install 'apache-beam[gcp]'")


def _check_file_system(location: str) -> None:
    """Raises InputError unless Beam and epath, which both write there, know a location's scheme."""
    from apache_beam.io.filesystems import FileSystems

    try:
        epath.Path(location)
        FileSystems.get_filesystem(location)
    except (KeyError, ValueError):
        raise InputError(
            f"The temp_location {location} is on no file system that is installed; "
            "name a shared folder or a gs:// bucket"
        ) from None


@contextlib.contextmanager
def cluster_for(options: Any, runner: Any) -> Iterator[Any]:
    """Yields the options to run with. For Dask with no scheduler, it starts one on this machine.

    Beam would start a new cluster for every stage, and leave each running with its log.
    """
    if "dask" not in _name_of(runner).lower():
        yield options
        return
    if importlib.util.find_spec("distributed") is None:
        raise InputError("DaskRunner needs the extra `dask`: pip install 'dask[distributed]'")
    import distributed
    from apache_beam.runners.dask.dask_runner import DaskOptions

    logging.getLogger("distributed").setLevel(logging.WARNING)  # Beam shows all that is logged.
    dask_options = options.view_as(DaskOptions)
    if not dask_options.npartitions and not dask_options.partition_size:
        dask_options.partition_size = 1  # An item is much work, and Beam would join 128.
    if dask_options.address or dask_options.scheduler_file:
        yield options
        return
    with distributed.LocalCluster(
        host="127.0.0.1", dashboard_address=None, silence_logs=logging.ERROR, preload=[__name__]
    ) as cluster:
        dask_options.address = cluster.scheduler_address
        try:
            yield options
        finally:
            dask_options.address = None


def disconnect(result: Any) -> None:
    """Closes the client that Dask's runner leaves open after a pipeline."""
    if hasattr(result, "client"):
        result.client.close()


def dask_setup(worker: Any) -> None:
    """Quiets a worker. Dask calls the function of this name in a module that it preloads."""
    logging.root.addFilter(_is_not_about_bigquery)


def _is_not_about_bigquery(record: logging.LogRecord) -> bool:
    """On import, Beam warns that it lacks BigQuery's client."""
    return "bigquery" not in str(record.msg)


def _name_of(runner: Any) -> str:
    return runner if isinstance(runner, str) else type(runner).__name__
