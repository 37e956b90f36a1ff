import json
import stat

from labelog.server.protocol import explore_requests, requests


def counts(client):
    return {label.name: label.count for label in client.overview().questions[0].labels}


async def test_a_pile_becomes_labels_and_only_seen_items_become_answers(start, sit_down):
    client = start(90, "--test-share", "0", labels=None).connect()
    async with sit_down(client) as user:
        await user.sees("groups in 90 items")
        sizes = [group.size for group in user.session.mode.groups]
        await user.press("down", "space", "down", "space")
        assert user.session.mode.groups[0].size == sizes[0] + sizes[1]
        await user.press("tab")
        assert len(user.session.mode.groups) >= len(sizes)
        await user.press("ctrl+z", "ctrl+z", "right")
        assert "the most typical first" in user.screen
        await user.press("escape")
        assert [group.size for group in user.session.mode.groups] == sizes

        await user.enter("first")
        assert "Are these first?" in user.screen and counts(client) == {"first": 0}
        await user.press("2", "enter")
        assert counts(client) == {"first": 9} and "new" in user.screen
        await user.press("ctrl+z", "ctrl+z")
        assert counts(client) == {} and "first" not in user.session.mode.groups[0].labels
        await user.enter("a, b")
        await user.press("escape")
        assert list(counts(client)) == ["a", "b"] and user.card


async def test_pages_are_unticked_undone_and_followed_by_cards(start, sit_down, teach, messages):
    client = start(150, "--test-share", "0").connect()
    teach(client, 20, among=150)
    async with sit_down(client) as user:
        await user.enter("/page")
        page = user.session.mode.page
        assert all(card.text in user.screen for card in page.items) and len(page.items) == 10
        await user.press("0", "enter")
        assert user.card.item_id == page.items[9].item_id and "unticked as" in user.screen
        await user.press("1")
        assert client.overview().progress.labeled == 30 and "Are these" in user.screen
        await user.press("ctrl+z", "ctrl+z")
        assert user.session.mode.page == page and client.overview().progress.labeled == 20

        await user.pilot.resize_terminal(80, 14)
        await user.settle()
        seen = sum(card.text in user.screen for card in page.items)
        await user.press("enter", "escape")
        assert 0 < seen < 10 and client.overview().progress.labeled == 20 + seen
        assert user.card.marks and set(user.card.marks) <= set(
            user.card.text.replace(",", "").split()
        )


async def test_a_split_asks_the_old_items_first_also_after_a_break(start, sit_down, messages):
    server, truth = start(40, "--test-share", "0", labels="rest,login"), messages(40)
    client = server.connect()
    for number, label in enumerate(truth.values(), 1):
        client.answer(client.card(str(number)), "login" if label == "login" else "rest")
    old = counts(client)["rest"]
    async with sit_down(client) as user:
        await user.enter("/split rest")
        names = [truth[group.typical[0].text] for group in user.session.mode.groups]
        await user.enter(", ".join(names))
        await user.press("enter")
        assert "Are these" in user.screen and counts(client)["rest"] == old
    async with sit_down(server.connect()) as user:
        await user.sees("Are these")
        while "Are these" in user.screen:
            await user.press("enter")
        assert "Retired rest" in user.screen
        await user.enter("/labels")
        await user.press("enter")
        assert "the least typical first" in user.screen
    assert counts(client) == {x: list(truth.values()).count(x) for x in set(truth.values())}


async def test_a_new_teammate_reads_the_guidelines_first(start, sit_down):
    server = start(9, "--test-share", "0")
    admin = server.connect()
    admin.send(requests.ChangeLabel("describe", "login", "Getting in. " * 20 + "The end."))
    async with sit_down(admin) as user:
        pinned = user.card.text
        await user.enter("/instruct Go by the first sentence.")
        await user.enter("/example login")
    async with sit_down(server.connect(admin.send(requests.Invite("ana")))) as user:
        for _ in range(2):
            # A page is drawn once more when the side panel has made room for it.
            wanted = ("Go by the first", "The end.", f"✓ {pinned}")
            await user.until(lambda wanted=wanted: all(x in user.words for x in wanted))
            await user.press("escape", "?")
            await user.until(lambda: "/help all" in user.screen)
            assert " of " not in user.screen.splitlines()[2]
            await user.press("escape", "ctrl+g")
    assert admin.send(explore_requests.GetGuide()).labels[2].examples


async def test_thirty_labels_keep_their_keys_and_places(start, sit_down, answers):
    client = start(labels=",".join(f"topic_number_{n}" for n in range(1, 31))).connect()
    async with sit_down(client) as user:
        for keys in (".", "u"), ("3",), (".", "a"):
            assert ".b topic_number_11" in user.words and ".u topic_number_30" in user.words
            await user.press(*keys)
    assert answers(client) == [("topic_number_30",), ("topic_number_3",), ("topic_number_10",)]


async def test_a_review_has_a_key_to_keep_and_one_to_change(
    make_project, serve, sit_down, messages, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    project, truth = make_project(70, "--test-share", "0"), list(messages(70).values())
    project.chmod(0o600)
    client, wrong = serve(project).connect(), [x for x in range(60) if truth[x] != "login"][:2]
    for row in range(60):
        client.answer(client.card(str(row + 1)), "login" if row in wrong else truth[row])
    async with sit_down(client) as user:
        await user.enter("/review")
        kept = user.card.item_id
        assert "likely a mistake · owner" in user.words and "❯" not in user.screen
        await user.press("left")
        changed = user.card.item_id
        await user.press("right", "escape")
        assert client.card(kept).current == ("login",)
        assert client.card(changed).current == (truth[int(changed) - 1],)

        for command, name in ("/export all.jsonl fill", "all.jsonl"), ("/train m.model", "m.model"):
            await user.enter(command)
            await user.until((tmp_path / name).exists)
            assert stat.S_IMODE((tmp_path / name).stat().st_mode) == 0o600
    rows = map(json.loads, (tmp_path / "all.jsonl").read_text().splitlines())
    assert [row["label_source"] for row in rows].count("model") == 10
