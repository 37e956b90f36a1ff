"""A place in a list that is longer than its room on screen."""

STEPS = {"up": -1, "down": 1, "ctrl+p": -1, "ctrl+n": 1}


class Cursor:
    def __init__(self, at: int | None = 0) -> None:
        self.at = at
        """None while nothing is selected."""
        self._top = 0

    def move(self, step: int, length: int) -> None:
        if length:
            self.at = 0 if self.at is None else min(max(self.at + step, 0), length - 1)

    def window(self, length: int, rows: int) -> range:
        """The positions to show, which scroll only as far as the cursor makes them."""
        at = self.at or 0
        self._top = max(min(self._top, at), at - rows + 1)
        return range(self._top, min(self._top + rows, length))
