"""The report's building blocks. They make a tree, so that no user's text is ever read as HTML."""

from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element

from labelog.server.protocol.replies import Point

_WIDTH, _HEIGHT, _LEFT, _TOP = 820, 220, 40, 10


def tag(name: str, /, *content: "Element | str", **attributes: object) -> Element:
    """`content` is one text, or elements. Write `class_` for the attribute `class`."""
    element = Element(name, {k.strip("_").replace("_", "-"): str(v) for k, v in attributes.items()})
    for part in content:
        if isinstance(part, str):
            element.text = part
        else:
            element.append(part)
    return element


def table(heads: Sequence[str], rows: Iterable[Sequence["Element | str"]]) -> Element:
    body = (tag("tr", *(tag("td", cell, dir="auto") for cell in row)) for row in rows)
    return tag("table", tag("tr", *(tag("th", head) for head in heads)), *body)


def bar(share: float) -> Element:
    return tag("span", class_="bar", style=f"width:{share:.1%}")


def curve(points: Sequence[Point], title: str) -> Element:
    most = max(max(point.labels for point in points), 1)

    def x(labels: float) -> float:
        return round(_LEFT + _WIDTH * labels / most, 1)

    def y(value: float) -> float:
        return round(_TOP + _HEIGHT * (1 - value), 1)

    def path(pairs: Iterable[tuple[int, float]]) -> str:
        return " ".join(f"{x(labels)},{y(value)}" for labels, value in pairs)

    parts = []
    for share in (0, 0.25, 0.5, 0.75, 1):
        labels = round(most * share)
        parts += [
            tag("line", x1=x(0), x2=x(most), y1=y(share), y2=y(share), class_="grid"),
            tag("text", f"{share:.2f}", x=0, y=y(share) + 4),
            tag("text", f"{labels:,}", x=x(labels), y=y(0) + 20, text_anchor="middle"),
        ]
    band = [(p.labels, p.high) for p in points] + [(p.labels, p.low) for p in reversed(points)]
    parts.append(tag("polygon", points=path(band), class_="band"))
    parts.append(tag("polyline", points=path((p.labels, p.value) for p in points), class_="curve"))
    box = f"0 0 {_LEFT + _WIDTH + 30} {_TOP + _HEIGHT + 30}"
    return tag("svg", *parts, viewBox=box, role="img", aria_label=title)
