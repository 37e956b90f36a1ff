import json

from textual import events

from labelog.server.protocol import requests


async def test_a_project_goes_from_no_labels_to_an_export(start, sit_down, tmp_path):
    async with sit_down(start(6, labels=None).connect(), greeting=["Added 6 items."]) as user:
        assert "Added 6 items." in user.screen and "Which labels" in user.screen
        await user.enter("yes, not sure")
        await user.press("1", "space", "2", "space", "1", "1")
        assert "4 labeled · 2 skipped · 0 left" in user.screen
        assert "Only skipped items are left" in user.screen and "You skipped 2" in user.screen
        await user.press("enter", "2", "2")
        assert "All done: 6 items labeled" in user.screen

        out = tmp_path / "my answers.jsonl"
        await user.enter(f'/export "{out}"')
        await user.sees("Saved")
        labels = [json.loads(row)["label"] for row in out.read_text().splitlines()]
        assert sorted(labels) == ["not sure"] * 3 + ["yes"] * 3
        out.write_text("mine")
        await user.enter(f'/export "{out}"')
        assert "exists" in user.screen and out.read_text() == "mine"
        await user.enter("/export new.csv everything")
        assert "'everything' is not all" in user.screen


async def test_a_slip_of_the_finger_does_not_swallow_the_next_key(start, sit_down, answers):
    client = start().connect()
    async with sit_down(client) as user:
        await user.press("8")
        assert "No label has the key 8" in user.screen
        await user.press("2")
    assert answers(client) == [("shipping",)]


async def test_answers_are_undone_and_corrected_also_after_resuming(start, sit_down, answers):
    server = start()
    async with sit_down(server.connect()) as user:
        first = user.card
        await user.press("1")
        second = user.card
        await user.press("2")
    client = server.connect()
    async with sit_down(client) as user:
        assert "billing ✓" in user.screen and "shipping ✓" in user.screen
        await user.press("backspace", "ctrl+z")
        assert user.card.item_id == second.item_id and "shipping ↶" in user.screen
        assert answers(client) == [("billing",)]

        await user.enter("/fix")
        await user.press("enter")
        assert (user.card.item_id, user.card.current) == (first.item_id, ("billing",))
        await user.press("3", "escape")
        assert client.card(first.item_id).current == ("login",)
        assert user.card.item_id == second.item_id


async def test_only_a_model_card_has_a_preselected_answer(start, sit_down, answers, wait_for):
    client = start(120, "--test-share", "0.4").connect()
    async with sit_down(client) as user:
        seen = set()
        while seen != {"test", "model"}:
            card, before = user.card, len(answers(client))
            await user.press("enter")
            if card.iteration and not card.test:
                assert answers(client)[before:] == [(card.recommendations[0].label,)]
                seen.add("model")
                continue
            assert len(answers(client)) == before and "❯" not in user.screen
            assert ("test card" in user.screen) == card.test
            seen |= {"test"} if card.test else set()
            await user.press("1")
            wait_for(lambda: client.overview().iteration)


async def test_held_pasted_and_early_keys_label_no_unseen_item(start, sit_down, answers):
    client = start().connect()
    async with sit_down(client) as user:
        await user.press("1")
        await user.press("1", after=0.5)
        await user.press(*"1" * 6, after=0.03)
        assert answers(client) == [("billing",)] and "held key" in user.screen

        user.app.post_message(events.Paste("2\n3\nlogin\n"))
        await user.settle()
        assert user.session.prompt.value == "2 3 login"
        await user.press("escape")

        await user.press("2", "2", "3", after=0.125)
        user.post("1", after=-7200)  # Pressed before the card was painted.
        await user.settle()
        assert answers(client) == [("billing",), ("shipping",), ("shipping",), ("login",)]


async def test_any_of_200_labels_is_a_few_keys_away(start, sit_down, answers):
    names = [*(f"topic_{n:03}_things" for n in range(197)), "401k", "/home", "7"]
    client = start(labels=",".join(names)).connect()
    async with sit_down(client) as user:
        await user.enter("top 183")
        for typed in ("40", "/h", "7"):
            await user.press("tab")
            await user.enter(typed)
        await user.enter("brand new")
        assert "↓ then enter adds it" in user.screen
        await user.press("down", "enter")
    given = [label for (label,) in answers(client)]
    assert given == ["topic_183_things", "401k", "/home", "7", "brand new"]


async def test_a_card_stays_as_it_is_while_the_project_moves_on(start, sit_down, teach):
    server = start()
    async with sit_down(server.connect()) as user:
        shown = user.session.mode.options(50)
        other = server.connect()
        teach(other, 5, among=30)
        other.send(requests.ChangeLabel("rename", "billing", "money"))
        other.send(requests.ChangeLabel("retire", "login"))
        await user.sees("money")
        assert user.session.mode.options(50) == shown
        await user.press("3")
        assert "Not saved" in user.screen and "✓" not in user.screen
        await user.press("1")
        assert "money ✓" in user.screen


async def test_an_answer_waits_for_the_server_and_is_saved_once(start, sit_down, answers):
    server = start()
    client = server.connect()
    async with sit_down(client) as user:
        server.kill()
        user.post("2")
        await user.sees("not saved yet")
        assert "✓" not in user.screen
        server.start()
        await user.sees("shipping ✓")
        await user.sees("connected again")
    assert answers(client) == [("shipping",)]


async def test_the_last_card_arrives_once_its_holder_lets_go(start, sit_down):
    server = start(1)
    holder = server.connect(server.connect().send(requests.Invite("bo")))
    held = holder.next()
    async with sit_down(server.connect()) as user:
        assert "Waiting on other people" in user.screen
        holder.close()
        await user.sees(f"#{held.item_id}")
