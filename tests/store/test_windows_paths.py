from pathlib import PureWindowsPath

import pytest

from labelog.errors import LabelogError
from labelog.store.locking import write_lock
from labelog.store.reader import sqlite_uri

SHARED = PureWindowsPath(r"\\files\team\a b.labelog")


def test_a_uri_names_no_host():
    assert sqlite_uri(SHARED, "ro") == "file:////files/team/a%20b.labelog?mode=ro"
    assert sqlite_uri(PureWindowsPath(r"C:\a?.labelog"), "rw") == "file:///C:/a%3F.labelog?mode=rw"


def test_writing_on_a_network_drive_is_refused_with_the_cause():
    with pytest.raises(LabelogError, match="network drive"), write_lock(SHARED):
        pass
