"""A preview of a sweeping change, which goes ahead only on a typed yes."""

from dataclasses import replace
from typing import TYPE_CHECKING

from rich.text import Text

from labelog.client.tui.modes.mode import Hint, Mode
from labelog.client.tui.typesetting import MUTED, NOTICE, STRONG, line, wrap
from labelog.client.tui.views.conversation import match_row
from labelog.server.protocol import requests
from labelog.server.protocol.replies import Outcome

if TYPE_CHECKING:
    from labelog.client.tui.session import Session

Previewed = requests.Bulk | requests.Revert | requests.Redact | requests.CombineVotes


class Confirm(Mode):
    fills_the_stage = True
    takes_commands = False
    placeholder = "yes or no"

    def __init__(self, session: "Session", request: Previewed, preview: Outcome) -> None:
        super().__init__(session)
        self._request, self._preview = request, preview

    def body(self, width: int, height: int) -> list[Text]:
        preview = self._preview
        lines = wrap((preview.message, STRONG), width, first=("● ", NOTICE))
        sample = preview.sample[: max(height - len(lines) - 1, 0)]
        lines += [line("  ", match_row(match, width - 2)) for match in sample]
        if sample and preview.count > len(sample):
            lines.append(line((f"  and {preview.count - len(sample):,} more", MUTED)))
        return lines

    def options(self, width: int) -> list[Text]:
        # The preview of a redaction says itself that it is final.
        caveat = "" if isinstance(self._request, requests.Redact) else "^z can undo it."
        return [line(), line(("  Go ahead? ", STRONG), (caveat, MUTED))]

    def hints(self) -> list[Hint]:
        return [("yes enter", "go ahead"), ("esc", "change nothing")]

    async def enter(self, typed: str) -> None:
        if typed.lower() in ("n", "no"):
            await self.leave()
        elif typed.lower() not in ("y", "yes"):
            self.session.remark = "Type yes to go ahead, or press esc."
        elif self.session.meant():
            self.session.prompt.set()
            self.session.close_all()
            await self.session.change(replace(self._request, preview=False))
            if isinstance(self._request, requests.Redact):
                self.session.transcript.erase(
                    [m.item_id for m in self._preview.sample] + [self._request.item_id]
                )
            elif isinstance(self._request, requests.Revert):
                await self.session.mark_withdrawn()

    async def leave(self) -> None:
        self.session.prompt.set()
        self.session.close()
        self.session.say("Nothing was changed.")

    async def undo(self) -> None:
        await self.leave()


async def preview(session: "Session", request: Previewed) -> None:
    outcome = await session.send(request)
    if outcome.count:
        session.open(Confirm(session, request, outcome))
    else:
        session.tell(outcome.message)
