"""What has been said so far. Only the newest lines are ever drawn, so its length costs nothing."""

from collections import deque
from collections.abc import Container
from dataclasses import replace

from rich.text import Text

from labelog.client.tui.typesetting import wrap
from labelog.client.tui.views.conversation import draw_entry
from labelog.server.protocol.replies import Entry, Overview

KEPT = 300


class Message:
    """An event, or words of labelog's own after a one-character mark."""

    def __init__(self, content: Entry | tuple[Text, Text], continues: bool) -> None:
        self.content = content
        self._continues = continues
        """It answers another question about the item of the message before."""
        self._drawn: tuple[object, list[Text]] = (None, [])

    def draw(self, width: int, overview: Overview) -> list[Text]:
        key = (width, self.content)
        if self._drawn[0] != key:
            if isinstance(self.content, Entry):
                lines = draw_entry(self.content, width, overview)[self._continues :]
            else:
                mark, words = self.content
                lines = wrap(words, width, first=mark + " ")
            self._drawn = (key, lines)
        return self._drawn[1]


class Transcript:
    def __init__(self, overview: Overview) -> None:
        self._overview = overview
        self._messages: deque[Message] = deque(maxlen=KEPT)

    def add(self, content: Entry | tuple[Text, Text]) -> None:
        last = self._messages[-1].content if self._messages else None
        continues = (
            isinstance(content, Entry)
            and isinstance(last, Entry)
            and content.item_id == last.item_id is not None
        )
        self._messages.append(Message(content, continues))

    def withdraw(self, seq: int) -> None:
        for message in self._messages:
            if isinstance(message.content, Entry) and message.content.seq == seq:
                message.content = replace(message.content, withdrawn=True)

    def withdraw_all_but(self, standing: Container[int]) -> None:
        for message in self._messages:
            if isinstance(entry := message.content, Entry):
                message.content = replace(entry, withdrawn=entry.seq not in standing)

    def erase(self, item_ids: Container[str]) -> None:
        for message in self._messages:
            if isinstance(message.content, Entry) and message.content.item_id in item_ids:
                message.content = replace(message.content, text="(redacted)")

    def last_height(self, width: int) -> int:
        return len(self._messages[-1].draw(width, self._overview)) if self._messages else 0

    def tail(self, width: int, height: int) -> list[Text]:
        lines: list[Text] = []
        for message in reversed(self._messages):
            if len(lines) >= height:
                break
            drawn = message.draw(width, self._overview)
            if lines and len(lines) + len(drawn) > height:
                break  # An answer without its item, or half a sentence, would mislead.
            lines[:0] = drawn
        return lines[max(len(lines) - height, 0) :]
