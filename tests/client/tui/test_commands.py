from pathlib import Path

from labelog.client.tui.commands.menu import COMMANDS
from labelog.server.protocol import requests


def names(client):
    return [label.name for label in client.overview().questions[0].labels]


async def test_commands_complete_and_change_the_labels(start, sit_down):
    client = start().connect()
    async with sit_down(client) as user:
        await user.type("/ren")
        assert "Rename a label" in user.screen
        await user.press("enter", "b", "tab")
        assert user.session.prompt.value == "/rename billing "
        await user.enter("money matters")
        await user.enter("/add spam, other")
        await user.enter("/merge mon")
        assert user.session.prompt.value == '/merge "money matters" '
        await user.enter("oth")
        await user.enter("/describe spam unwanted")
        await user.enter("/retire login")
        assert names(client) == ["shipping", "spam", "other"]
        assert "4 spam" in user.words and "unwanted" in user.screen
        await user.press("ctrl+z")
        assert "3 login" in user.words

        await user.until(lambda: user.session.options.selectors)
        await user.enter("/selector rand")
        await user.enter("/overlap 20%")
        assert client.overview().selector == "random" and "20%" in user.screen
        await user.enter("/retire")
        await user.press("enter")
        assert "Type it like this" in user.screen and len(names(client)) == 4


async def test_sweeping_changes_wait_for_a_yes(start, sit_down):
    client = start(["red apple", "red car", "red wine", "blue sky"]).connect()
    async with sit_down(client) as user:
        await user.enter("/search red")
        await user.press("space")
        await user.enter("/bulk bill")
        await user.press("enter")
        assert "2 items" in user.screen and client.overview().progress.labeled == 0
        await user.enter("yes")
        assert client.card("1").current is None and client.card("2").current == ("billing",)

        await user.enter("/revert by owner")
        await user.press("escape")
        assert client.overview().progress.labeled == 2
        await user.enter("/revert by owner")
        await user.enter("yes")
        assert client.overview().progress.labeled == 0

        erased = user.card
        await user.press("1")
        await user.enter(f"/redact #{erased.item_id} private")
        await user.enter("yes")
        assert erased.text not in user.screen and "Erased" in user.screen


async def test_a_revert_and_its_undoing_show_in_the_conversation(start, sit_down):
    async with sit_down(start().connect()) as user:
        await user.press("1")
        await user.enter("/revert by owner")
        await user.enter("yes")
        assert "billing ↶" in user.screen
        await user.press("ctrl+z")
        assert "billing ✓" in user.screen


async def test_a_long_refusal_can_be_read_over_a_page(start, sit_down):
    async with sit_down(start().connect()) as user:
        await user.type("/")
        assert "more" in user.screen
        await user.enter("help")
        await user.enter("/export x.unknown")
        assert "Keys" in user.screen and "fasttext, rasa" in user.words


async def test_the_model_and_the_past_can_be_looked_at(
    start, sit_down, teach, answers, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    client = start(300, "--test-share", "0.5").connect()
    async with sit_down(client, size=(100, 40)) as user:
        assert "too few test items yet" in user.screen
        teach(client, 70, among=300)
        await user.sees("first score: accuracy")
        assert user.screen.count("retrained") == 1
        for command, shown in {
            "/scores": "precision recall",
            "/confusion": "test items",
            "/diff 1": "Predictions that flipped",
            "/predict my parcel is late": "→ shipping",
            "/verify": "Head",
            "/report": "report.html",
            "/fork 1": "Forked",
            "/team": "70 answers",
        }.items():
            await user.enter(command)
            await user.sees(shown)
            await user.press("escape")

        await user.enter("/history event 1")
        assert "read-only" in user.screen and "0 labeled" in user.screen
        await user.press("right")
        assert "event 2 of" in user.screen
        await user.press("down", "ctrl+z", "space")
        assert "iteration 1" in user.screen and len(answers(client)) == 70
        await user.press("end")
        assert "70 labeled" in user.screen
        await user.press("escape")

        await user.enter("/words")
        await user.press("1", "2")
        await user.enter("about my")
        await user.press("escape")
        said = [entry.summary for entry in client.send(requests.GetConversation(3))]
        assert [words.split()[0] for words in said] == ["accepted", "rejected", "accepted"]


async def test_an_admin_settles_what_annotators_dispute_and_flag(start, sit_down):
    server = start(1)
    admin = server.connect()
    ana, bo = (server.connect(admin.send(requests.Invite(name))) for name in ("ana", "bo"))
    admin.send(requests.SetOverlap(1.0))
    bo.answer(bo.next(), "login")
    async with sit_down(ana, size=(80, 70)) as user:
        await user.press("?")
        assert "/flag" in user.screen and "/export" not in user.screen
        await user.press("escape")
        await user.enter("/export x.csv")
        assert "Only an admin" in user.screen
        await user.enter("/flag hard one")
        await user.press("1")
    async with sit_down(admin) as user:
        await user.enter("/review flags")
        assert "hard one" in user.words
        await user.press("escape")
        await user.enter("/review disputes")
        assert "billing ana" in user.words and "login bo" in user.words and "❯" not in user.screen
        await user.press("3", "ctrl+z")
        assert "1 left (1 disputed)" in user.screen
        await user.press("2")
        await user.enter("/blame 1")
        assert "withdrawn later" in user.screen
    assert admin.card("1").current == ("shipping",)


def test_the_manual_has_every_command():
    manual = (Path(__file__).parents[3] / "docs" / "labeling.md").read_text(encoding="utf-8")
    for command in COMMANDS.values():
        assert f"`/{command.name}`" in manual
