"""Label trees, written `parent/child`."""

from collections import Counter
from collections.abc import Sequence


def fold_rare(classes: Sequence[str], counts: Sequence[int], share: float) -> list[str]:
    """The label that each of `classes` becomes when those under `share` join their parent.

    The deepest fold first, so a parent that they make common enough stays. A root always stays.
    """
    totals = Counter(dict(zip(classes, counts, strict=True)))
    least = share * sum(counts)
    folded = list(classes)
    for depth in range(max((name.count("/") for name in classes), default=0), 0, -1):
        rare = [name for name in totals if name.count("/") == depth and totals[name] < least]
        parents = {name: parent for name in rare if (parent := name.rpartition("/")[0])}
        for name, parent in parents.items():
            totals[parent] += totals.pop(name)
        folded = [parents.get(name, name) for name in folded]
    return folded
