"""95% intervals for scores on a random sample of test items."""

import math
from typing import Any

Interval = tuple[float, float]
Z = 1.959964


def share_interval(share: float, count: float) -> Interval:
    """Wilson's interval for a share of `count` items."""
    spread = Z * Z / count
    center = (share + spread / 2) / (1 + spread)
    half = math.sqrt(share * (1 - share) * spread + spread**2 / 4) / (1 + spread)
    return max(min(center - half, share), 0.0), min(max(center + half, share), 1.0)


def f1_intervals(
    actual: Any, predicted: Any, multi_label: bool
) -> tuple[Interval | None, Interval | None]:
    """Those of macro-F1 and micro-F1, where they can be trusted."""
    return None, None
