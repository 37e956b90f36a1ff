"""An open project with everything that requests need. The HTTP layer is a shell around this."""

import hashlib
import hmac
import json
import secrets
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from labelog.errors import LabelogError
from labelog.server.dealing.dealer import Dealer
from labelog.server.dealing.deals import Tickets
from labelog.server.dealing.leases import LEASE_SECONDS, Holder
from labelog.server.handlers.owner import owner_name, project_secret
from labelog.server.protocol.replies import Role
from labelog.server.trainer.guesses import Guesses
from labelog.server.trainer.supervisor import Supervisor, TrainerOptions
from labelog.server.views.word_marks import WordMarks
from labelog.store import events
from labelog.store.state import State
from labelog.store.writer import Writer

_SNAPSHOT_AFTER_EVENTS = 5000
_IDLE_SECONDS = 1.0
_BUSY_CHECKPOINT_SECONDS = 3.0


class Service:
    def __init__(
        self,
        path: Path,
        trainer: TrainerOptions | None = None,
        lease_seconds: float = LEASE_SECONDS,
    ) -> None:
        """Without `trainer` options nothing is trained: that suits a single command."""
        self.writer = Writer(path)
        self.state = self.writer.live
        self.file_mode = path.stat().st_mode & 0o666
        self.owner = owner_name()
        self._secret = secret = project_secret(self.state.uid)
        self.token = hmac.digest(secret, b"token", "sha256").hex()[:40]
        self.tickets = Tickets(secret)
        self.dealer = Dealer(self.writer, lease_seconds)
        self.importing = threading.Lock()
        self.watchers: list[Callable[[], None]] = []
        """Called, from any thread, when an overview may have changed."""
        self.trainer = Supervisor(self.writer, self.dealer, trainer, self._changed)
        self.guesses = Guesses(self.state, self.trainer)
        self.marks = WordMarks(self.writer)
        self.writer.listeners.append(self._appended)
        self._names = {
            digest: name for name, digest in self.writer.db.execute("SELECT * FROM tokens")
        }
        self._closing = threading.Event()
        self._housekeeper = threading.Thread(target=self._keep_house, daemon=True)
        self._housekeeper.start()

    def identify(self, token: str) -> tuple[str, Role] | None:
        digest = _hashed(token)
        if hmac.compare_digest(digest, _hashed(self.token)):
            return self.owner, "admin"
        name = self._names.get(digest)
        if name is None or name in self.state.revoked or name not in self.state.roles:
            return None
        return name, self.state.roles[name]

    def invitation(self, actor: str, key: str | None) -> str:
        """A new token: the same one again for a request that is sent again."""
        request = json.dumps(["invitation", actor, key or secrets.token_hex()])
        return hmac.digest(self._secret, request.encode(), "sha256").hex()[:40]

    def set_token(self, call: "Call", event: events.Event, name: str, token: str | None) -> None:
        """Appends the event, and with it replaces or removes the person's token."""
        tokens = self.writer.db.table("tokens")

        def store() -> None:
            tokens.delete_where("name = ?", [name])
            if token:
                tokens.insert({"name": name, "hash": _hashed(token)})

        self.writer.append(call.actor, event, key=call.key, beside=store)
        self._names = {row["hash"]: row["name"] for row in tokens.rows}

    @cached_property
    def spool(self) -> TemporaryDirectory[str]:
        """A private folder for uploads and exports on their way."""
        return TemporaryDirectory(prefix="labelog-")

    def close(self) -> None:
        self._closing.set()
        self._housekeeper.join()
        self.trainer.stop()
        self.writer.close()
        if "spool" in vars(self):
            self.spool.cleanup()

    def _appended(self, logged: Sequence[events.Logged]) -> None:
        self.trainer.wake()
        self._changed()

    def _changed(self) -> None:
        for watcher in self.watchers:
            watcher()

    def _keep_house(self) -> None:
        seen = checkpointed = self.state.seq
        checkpointed_at = time.monotonic()
        while not self._closing.wait(_IDLE_SECONDS):
            idle, seen = seen == self.state.seq, self.state.seq
            overdue = time.monotonic() - checkpointed_at > _BUSY_CHECKPOINT_SECONDS
            # Neither is needed for safety, and the next answer reports a full disk.
            with suppress(LabelogError):
                if seen - self.writer.snapshot_seq >= _SNAPSHOT_AFTER_EVENTS:
                    self.writer.save_snapshot()
                if seen != checkpointed and (idle or overdue) and self.writer.checkpoint():
                    checkpointed, checkpointed_at = seen, time.monotonic()


@dataclass(frozen=True)
class Call:
    """Who makes a request, and of which project."""

    service: Service
    actor: str
    role: Role
    session: str = ""
    key: str | None = None

    @property
    def writer(self) -> Writer:
        return self.service.writer

    @property
    def state(self) -> State:
        return self.service.state

    @property
    def holder(self) -> Holder:
        return self.actor, self.session

    def append(self, *new: events.Event) -> events.Logged:
        return self.writer.append(self.actor, *new, key=self.key)[-1]

    def row(self, item_id: str) -> int:
        return self.writer.items.row_of(item_id, self.state.size)


def _hashed(token: str) -> bytes:
    return hashlib.sha256(token.encode()).digest()
