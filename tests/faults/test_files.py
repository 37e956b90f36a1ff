"""What can happen to a project's file."""

import json
import os
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path

import pytest

from labelog import LabelogError
from labelog.server.protocol import requests as ask
from labelog.store import events, writer
from labelog.store.reader import Reader

resource = pytest.importorskip("resource")


@pytest.fixture
def labeled(cli):
    return lambda project: json.loads(cli("status", project, "--json").stdout)["labeled"]


def answer(server, count):
    with server.connect() as client:
        for _ in range(count):
            client.answer(client.next(), "login")


@pytest.fixture
def crashed(make_project, serve):
    server = serve(make_project())
    answer(server, 5)
    server.kill()
    return server.project


def test_a_project_moved_with_its_wal_file_is_whole(crashed, tmp_path, cli, labeled, serve):
    (tmp_path / "moved").mkdir()
    for name in (crashed.name, f"{crashed.name}-wal"):
        shutil.move(tmp_path / name, tmp_path / "moved")
    moved = tmp_path / "moved" / crashed.name
    cli("verify", moved)
    answer(serve(moved), 1)
    assert labeled(moved) == 6


def test_a_copy_without_its_wal_file_never_passes_as_whole(crashed, tmp_path, cli, labeled):
    copy = shutil.copy(crashed, tmp_path / "copy.labelog")
    assert "Warning" in cli("status", copy).stderr
    for command in (("verify", copy), ("serve", copy), ("backup", copy, tmp_path / "b")):
        assert "without copy.labelog-wal" in cli(*command, code=1).stderr
    assert "may have been lost" in cli("verify", copy, "--recover").stdout
    assert "may have been lost" in cli("verify", copy).stdout
    assert labeled(crashed) == 5


def test_sqlite_itself_may_tidy_up_after_a_crash(crashed, cli, labeled):
    with closing(sqlite3.connect(crashed)) as db:
        assert db.execute("SELECT count(*) FROM answers").fetchone() == (5,)
    assert not Path(f"{crashed}-wal").exists()
    cli("verify", crashed)
    assert labeled(crashed) == 5


def test_a_clean_stop_leaves_one_file(make_project, serve, tmp_path):
    server = serve(make_project())
    answer(server, 2)
    assert server.stop() == 0
    assert [each.name for each in tmp_path.glob("*.labelog*")] == ["test.labelog"]


@pytest.mark.skipif(sys.platform != "linux", reason="it limits another process's file size")
def test_on_a_full_disk_nothing_is_acknowledged_and_then_all_is_well(
    make_project, serve, cli, labeled
):
    server, unlimited = serve(make_project()), resource.RLIM_INFINITY
    with server.connect() as client:
        card = client.answer(client.next(), "login")
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (1, unlimited))
        with pytest.raises(LabelogError, match="disk"):
            client.answer(card, "billing")
        assert client.overview().progress.labeled == 1 and client.next() == card
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
        client.answer(card, "billing")
    server.kill()
    cli("verify", server.project)
    assert labeled(server.project) == 2


@contextmanager
def without_root():
    """Root may write to a read-only file."""
    user = os.getuid()
    if user == 0:
        os.setresuid(65534, 65534, 0)
    try:
        yield
    finally:
        if user == 0:
            os.setresuid(0, 0, 0)


def test_a_read_only_project_can_be_read_and_says_why_not_written(make_project):
    with tempfile.TemporaryDirectory() as folder:
        project = Path(shutil.copy(make_project(), folder))
        project.chmod(0o444)
        Path(folder).chmod(0o555)
        with without_root():
            with Reader(project) as reader:
                assert reader.state().size == 30
            with pytest.raises(LabelogError, match="read-only"):
                writer.Writer(project)


def test_a_clock_that_jumps_back_does_not_reorder_history(make_project, monkeypatch):
    class Yesteryear(datetime):
        @classmethod
        def now(cls, zone):
            return datetime(2001, 1, 1, tzinfo=zone)

    with writer.Writer(make_project()) as log:
        before = log.live.time
        monkeypatch.setattr(writer, "datetime", Yesteryear)
        (logged,) = log.append("ana", events.ItemNoted(0, "late"))
        assert (logged.time, log.seq_at(before)) == (before, logged.seq)


@pytest.mark.parametrize(
    "damage", ["x'00'", "substr(state, 1, 50)", "'text'", "x'789c030000000001'"]
)
def test_a_damaged_snapshot_is_passed_over(crashed, cli, labeled, damage):
    writer.Writer(crashed).close()
    with closing(sqlite3.connect(crashed)) as db, db:
        assert db.execute(f"UPDATE snapshots SET state = {damage}").rowcount
    assert labeled(crashed) == 5
    cli("verify", crashed)


@pytest.mark.parametrize("share", [0, 0.001, 0.5, 0.99])
def test_a_truncated_file_gets_a_clear_message(make_project, cli, share):
    project = make_project(2000)
    os.truncate(project, int(project.stat().st_size * share))
    for command in ("status", "verify", "serve"):
        (line,) = cli(command, project, code=1).stderr.splitlines()
        assert "cut short" in line or "not a labelog project" in line


def test_a_reader_holds_up_nothing_and_a_backup_is_consistent(
    make_project, serve, cli, tmp_path, labeled
):
    server = serve(make_project())
    with closing(sqlite3.connect(server.project)) as db, server.connect() as client:
        db.execute("BEGIN")
        db.execute("SELECT * FROM events").fetchone()
        answer(server, 4)
        assert len(client.send(ask.Export()).splitlines()) == 4
        cli("backup", server.project, tmp_path / "backup.labelog")
        answer(server, 1)
    cli("verify", tmp_path / "backup.labelog")
    assert (labeled(tmp_path / "backup.labelog"), labeled(server.project)) == (4, 5)


def test_ctrl_c_in_the_middle_of_a_fold_leaves_no_wrong_snapshot(make_project, cli, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    project = make_project()
    with monkeypatch.context() as patch:
        patch.setattr("labelog.store.answer_steps.mark_undoable", interrupt)
        cli("search", project, "about", "--limit", 3, "--label", "login", "--yes", code=1)
    cli("verify", project)
    cli("revert", project, "--undo", "--yes")
