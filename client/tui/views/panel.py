"""How the project stands: progress, the score, the chart and the counts per label."""

from collections.abc import Sequence

from rich.text import Text

from labelog.client.tui.typesetting import (
    GOOD,
    MUTED,
    STRONG,
    bar,
    dotted,
    fit,
    fit_name,
    fit_names,
    line,
    spread,
    wrap,
)
from labelog.client.tui.views import score_tables
from labelog.server.protocol.replies import (
    Activity,
    Chart,
    GoalView,
    Overview,
    QuestionView,
)
from labelog.wording import counted, percent


def progress_words(overview: Overview) -> Text:
    def count(number: int, words: str) -> Text:
        return line(f"{number:,}", (f" {words}", MUTED))

    progress = overview.progress
    rest = "by the model" if overview.goal and overview.goal.met else "left"
    disputed = f" ({progress.disputed:,} disputed)" if progress.disputed else ""
    return dotted(
        count(progress.labeled, "labeled"),
        count(progress.skipped, "skipped") if progress.skipped else "",
        count(progress.unlabeled, rest + disputed),
    )


def panel_in_brief(goal: GoalView | None, question: QuestionView) -> Text:
    """The one figure that stays in sight while the panel is hidden."""
    if found := question.screening:
        return line(f"{found.found:,}", (" found", MUTED))
    if goal and goal.answers_left:
        return line(f"~{goal.answers_left:,}", (" to the goal", MUTED))
    if best := score_tables.headline(question.score):
        return line((f"{best[0]} ", MUTED), f"{best[1].value:.2f}")
    if question.estimate is None:
        return line()
    return line(("accuracy ", MUTED), f"~{question.estimate:.2f}")


def activity_words(activity: Activity) -> Text:
    if not (activity.doing and activity.whole):
        return line((activity.doing, MUTED))
    share = activity.done / activity.whole
    return line((f"{activity.doing} ", MUTED), bar(share, 10, track="·"), (f" {share:.0%}", MUTED))


def draw_sidebar(
    questions: Sequence[QuestionView],
    name: str,
    chart: Chart | None,
    width: int,
    height: int,
    goal: GoalView | None = None,
) -> list[Text]:
    width -= 2
    # Early in its history, a project does not have the question yet.
    question = next((one for one in questions if one.name == name), QuestionView(name, ()))
    lines = _goal(goal, width) if goal else []
    lines += [line((question.name, f"{STRONG} underline"))] if len(questions) > 1 else []
    lines += _score(question, width)
    spare = height - len(lines) - 5 - min(len(question.labels), 9)
    lines += [line(), *_chart(chart, width, min(max(spare, 6), 12)), line()]
    lines += _counts(question, width, height - len(lines))
    lines += [line()] * (height - len(lines))
    return [line(("│ ", MUTED), fit(text, width)) for text in lines[:height]]


def _goal(goal: GoalView, width: int) -> list[Text]:
    aim = f"goal: {goal.measure} {percent(goal.target)}"
    if goal.met:
        return [spread(aim, ("✓ met", GOOD), width), line()]
    left = "" if goal.answers_left is None else f", ~{goal.answers_left:,} left"
    others = (f"{percent(float(x))} ~{answers:,}" for x, answers in goal.other_goals.items())
    costs = [fit(dotted(*((each, MUTED) for each in others)), width)] if goal.other_goals else []
    return [line(aim), line((f"{goal.phase}{left}", STRONG)), *costs, line()]


def _score(question: QuestionView, width: int) -> list[Text]:
    if found := question.screening:
        figure = spread(
            fit_name(found.label, width // 2), (f"{found.found:,} in {found.read:,}", STRONG), width
        )
        return [figure, line((f"{found.since_last:,} since the last find", MUTED))]
    score = question.score
    test_items = counted(score.test_items if score else 0, "test item")
    if best := score_tables.headline(score):
        figure = spread(best[0], score_tables.interval(best[1], STRONG), width)
        return [figure, line((f"on {test_items}", MUTED))]
    if question.estimate is None:
        return [line(score_tables.TOO_FEW), line((f"{test_items} so far", MUTED))]
    figure = spread("accuracy", (f"about {question.estimate:.2f}", STRONG), width)
    return [figure, line((f"estimate · {test_items}", MUTED))]


def _chart(chart: Chart | None, width: int, height: int) -> list[Text]:
    if chart is None:
        return [line()] * height
    if not (curve := score_tables.draw_chart(chart, width, height)):
        return wrap(("A chart appears here after a few answers.", MUTED), width)
    return [*curve, *(wrap((chart.outlook, MUTED), width) if chart.outlook else [])]


def _counts(question: QuestionView, width: int, height: int) -> list[Text]:
    ranked = sorted(question.labels, key=lambda label: -label.count)
    shown = ranked
    if len(ranked) > height:
        shown = [label for label in ranked[: max(height - 1, 0)] if label.count]
    most = max((label.count for label in shown), default=0)
    digits, bar_width = len(f"{most:,}"), width // 6
    room = width - bar_width - digits - 2
    short = fit_names(tuple(label.name for label in question.labels), room)
    lines = [
        line(
            fit_name((short.get(label.name, label.name), "" if label.count else MUTED), room),
            " ",
            bar(label.count / max(most, 1), bar_width),
            (f" {label.count:>{digits},}", MUTED),
        )
        for label in shown
    ]
    if len(shown) < len(ranked):
        unseen = sum(not label.count for label in ranked)
        rest = f"{counted(unseen, 'label')} not seen yet"
        lines.append(line((rest if unseen else f"and {len(ranked) - len(shown)} more", MUTED)))
    return lines
