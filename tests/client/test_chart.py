from hypothesis import given
from hypothesis import strategies as st

from labelog.client.chart import Curve, draw, legend


def plain(lines):
    return [line.plain.rstrip() for line in lines]


def test_a_rising_curve_climbs_from_left_to_right():
    assert plain(draw([Curve([0, 100], [0.5, 0.9])], width=15, height=6)) == [
        "0.90┤        ╭─",
        "    │      ╭─╯",
        "0.70┤    ╭─╯",
        "    │  ╭─╯",
        "0.50┤──╯",
        "     0      100",
    ]


def test_curves_differ_without_color():
    curves = [Curve([0, 9], [0.9, 0.9], "margin"), Curve([0, 9], [0.5, 0.5], "random")]
    lines = plain(draw(curves, width=10, height=6))
    assert lines[0].endswith("─────") and lines[4].endswith("┄┄┄┄┄")
    assert legend(curves).plain == "─── margin   ┄┄┄ random"


@given(st.lists(st.floats(0, 1), min_size=1), st.integers(16, 80), st.integers(4, 30))
def test_any_scores_fit_the_room(scores, width, height):
    curve = Curve(range(len(scores)), scores, low=[0] * len(scores), high=[1] * len(scores))
    lines = draw([curve], width, height)
    assert len(lines) == height
    assert all(line.cell_len <= width for line in lines)
