"""The one seam between this machine and a Dask cluster: an ordered map in bounded memory."""

import logging
import pickle
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any, TypeVar

from labelog.errors import LabelogError, how_to_add

Job = TypeVar("Job")
Result = TypeVar("Result")

CONNECT_SECONDS = 10
JOBS_PER_THREAD = 2

# On a worker: the latest map's function, kept so that what it loads serves all of its jobs.
_unpacked: dict[str, Callable[[Any], Any]] = {}


def ordered_map(
    function: Callable[[Job], Result], jobs: Iterable[Job], cluster: str | None = None
) -> Iterator[Result]:
    """`map`, here or on the Dask scheduler at `cluster`, reading only a few jobs ahead.

    The function must be pure, since the jobs of a worker that dies are run again. It travels to
    each worker once, so it is the place for whatever the jobs share, such as a model.
    """
    return map(function, jobs) if cluster is None else _map_on_cluster(function, jobs, cluster)


def _map_on_cluster(
    function: Callable[[Job], Result], jobs: Iterable[Job], address: str
) -> Iterator[Result]:
    with _client(address) as client:
        import cloudpickle
        import dask

        # Submitted, not scattered: the scheduler can then make it again if its holder dies.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "2GB"}):
            packed = client.submit(bytes, cloudpickle.dumps(function), pure=False)
        name = uuid.uuid4().hex
        ahead = JOBS_PER_THREAD * sum(client.nthreads().values())
        running: deque[Any] = deque()
        for job in jobs:
            # As bytes, or Dask would search the job for futures and rebuild its containers.
            running.append(client.submit(_run, name, packed, cloudpickle.dumps(job), pure=False))
            if len(running) > ahead:
                yield _result(running.popleft())
        while running:
            yield _result(running.popleft())


@contextmanager
def _client(address: str) -> Iterator[Any]:
    """Whichever call meets a lost scheduler, the user gets one sentence and no logged traceback."""
    client = _connect(address)
    from distributed.client import FutureCancelledError

    log = logging.getLogger("distributed.client")
    level = log.level
    log.setLevel(logging.CRITICAL)
    try:
        yield client
    except Exception as error:
        if client.status == "running" and not isinstance(error, FutureCancelledError):
            raise
        raise LabelogError(
            f"The Dask scheduler at {address} went away: start it and run this again."
        ) from error
    finally:
        client.close()
        log.setLevel(level)


def _connect(address: str) -> Any:
    try:
        distributed = import_module("distributed")
    except ImportError:
        raise LabelogError(f"A cluster needs Dask: {how_to_add('dask')}.") from None
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise LabelogError(
            f"No Dask scheduler answers at {address}: give the address that `dask scheduler` "
            "printed, such as tcp://127.0.0.1:8786."
        ) from error
    try:
        client.wait_for_workers(1, timeout=CONNECT_SECONDS)
    except TimeoutError:
        client.close()
        raise LabelogError(
            f"The cluster has no workers: start one with `dask worker {address}`."
        ) from None
    return client


def _result(future: Any) -> Any:
    from distributed import KilledWorker

    try:
        return future.result()
    except KilledWorker as error:
        raise LabelogError(
            "Every worker that took one of the jobs died: give the workers more memory."
        ) from error


def _run(name: str, function: bytes, job: bytes) -> Any:
    # These bytes come from the user's own process, over the connection that Dask pickles on.
    unpacked = _unpacked.get(name)
    if unpacked is None:
        _unpacked.clear()
        unpacked = _unpacked[name] = pickle.loads(function)
    return unpacked(pickle.loads(job))
