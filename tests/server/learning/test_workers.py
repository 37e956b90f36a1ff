import itertools
import os
import signal
import socket

import pytest

from labelog.errors import LabelogError
from labelog.server.learning import workers
from labelog.server.learning.workers import ordered_map

pytest.importorskip("distributed")


def test_results_come_in_order_from_other_processes_reading_few_jobs_ahead(cluster):
    jobs = itertools.count()
    results = ordered_map(lambda job: (job * job, os.getpid()), jobs, cluster)
    squares, processes = zip(*itertools.islice(results, 30), strict=True)
    results.close()
    assert list(squares) == list(ordered_map(lambda job: job * job, range(30)))
    assert os.getpid() not in processes
    assert next(jobs) <= 35


def test_a_worker_killed_in_the_middle_of_a_job_changes_nothing(cluster, tmp_path):
    killed = tmp_path / "killed"

    def square(job):
        if job == 7 and not killed.exists():
            killed.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return job * job

    assert list(ordered_map(square, range(30), cluster)) == [job * job for job in range(30)]
    assert killed.exists()


def test_a_jobs_error_arrives_as_itself(cluster):
    def refuse(job):
        raise LabelogError("Not this one.")

    with pytest.raises(LabelogError, match="Not this one"):
        list(ordered_map(refuse, [1], cluster))


def test_an_address_with_no_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(LabelogError, match=f"No Dask scheduler answers at {address}"):
            list(ordered_map(abs, [1], address))


def test_a_scheduler_that_goes_away_is_named():
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp://"}
    with LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **options) as doomed:
        results = ordered_map(abs, range(100), doomed.scheduler_address)
        next(results)
    with pytest.raises(LabelogError, match=r"scheduler at tcp://.* went away"):
        list(results)


@pytest.fixture(scope="module")
def cluster():
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as running:
        yield running.scheduler_address
