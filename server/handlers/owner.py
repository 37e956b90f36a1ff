"""The person at this machine: their name, their secret, and where their servers listen.

None of this is in the project file, which gets copied and sent around.
"""

import getpass
import hashlib
import hmac
import json
import os
import secrets
from contextlib import suppress
from pathlib import Path
from typing import Any

from platformdirs import user_state_path

from labelog.drafts import PRIVATE, drafting


def owner_name() -> str:
    with suppress(KeyError, OSError):
        return os.environ.get("LABELOG_NAME") or getpass.getuser()
    return "owner"


def home() -> Path:
    folder = Path(os.environ.get("LABELOG_HOME") or user_state_path("labelog"))
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def project_secret(uid: str) -> bytes:
    """The same at every start, so that clients get back in after a restart."""
    path = home() / "secret"
    if not path.exists():
        from filelock import FileLock

        with (
            FileLock(path.with_suffix(".lock")),
            suppress(FileExistsError),
            drafting(path, overwrite=False, mode=PRIVATE) as draft,
        ):
            draft.write_bytes(secrets.token_bytes(32))
    return hmac.digest(path.read_bytes(), uid.encode(), "sha256")


def server_file(project: Path, suffix: str) -> Path:
    name = hashlib.sha256(os.fsencode(project.resolve())).hexdigest()[:16]
    return home() / f"server-{name}{suffix}"


def announce(project: Path, address: dict[str, Any] | None) -> None:
    path = server_file(project, ".json")
    if address is None:
        with suppress(OSError):  # Windows refuses while a client reads it.
            path.unlink()
    else:
        with drafting(path, overwrite=True, mode=PRIVATE) as draft:
            draft.write_text(json.dumps(address))


def announced(project: Path) -> dict[str, Any] | None:
    """What the project's server last said of itself. It may have crashed since."""
    with suppress(OSError):
        address: dict[str, Any] = json.loads(server_file(project, ".json").read_bytes())
        return address
    return None
