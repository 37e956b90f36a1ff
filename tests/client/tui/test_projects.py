"""Cards other than one plain text with one label."""

HOSTILE = "[/x] [b]old \x1b[2J \x9b \u202e"


async def test_markup_and_escapes_stay_text(start, sit_down):
    server = start([f"{HOSTILE} {n}" for n in range(4)], labels="[/y],[b")
    for resumed in (False, True):
        async with sit_down(server.connect(), greeting=[HOSTILE]) as user:
            if not resumed:
                await user.press("1")
            assert "[/y] ✓" in user.screen
            for command in ("/labels", "/search old", "/history", "/[/z]", "/note [/w] [b"):
                assert "[/x] [b]old ␛[2J <U+009B> <U+202E>" in user.screen
                await user.enter(command)
                assert user.screen.replace("\n", "").isprintable()
                await user.press("escape")


async def test_several_labels_a_tree_and_context(
    write_csv, cli, serve, sit_down, answers, tmp_path
):
    rows = [(f"turn {n}", "a|b", "food/fruit", "d1") for n in range(40)]
    rows[0] = ("turn 0", "c", "food/bread", "d1")
    file = write_csv(rows, header=("text", "tags", "kind", "dialogue"))
    columns = ["--label-column", "tags", "--label-column", "kind", "--dialogue-column", "dialogue"]
    cli("init", tmp_path / "p.labelog", file, *columns, "--ignore-labels", "--encoder", "none")
    client = serve(tmp_path / "p.labelog").connect()
    async with sit_down(client) as user:
        assert "tags?" in user.screen and f"– {user.card.context[-1]}" in user.screen
        item_id = user.card.item_id
        await user.press("enter")
        assert answers(client) == []
        await user.press("1", "2", "2")
        await user.enter("c")
        await user.press("enter")
        assert "kind?" in user.screen and user.card.item_id == item_id
        await user.enter("food")
        await user.press("0")
    assert answers(client) == [("a", "c"), ("food",), ()]


async def test_a_long_document_can_be_read_to_its_end(start, sit_down):
    document = "\n".join(f"Line {n}" for n in range(30))
    async with sit_down(start([document]).connect()) as user:
        assert "Line 0" in user.screen and "login" in user.screen
        await user.press("pagedown", "pagedown", "pagedown")
        assert "Line 29" in user.screen and "login" in user.screen
        await user.press("escape")
        assert "too few test items" in user.screen
        await user.pilot.resize_terminal(30, 8)
        await user.press("1")
        await user.sees("All done")


async def test_a_row_has_neighbors(write_csv, cli, serve, sit_down, tmp_path, wait_for):
    file = write_csv([(n, 2 * n, 0.5) for n in range(20)], header=("width", "height", "depth"))
    cli("init", tmp_path / "p.labelog", file, "--labels", "small,large")
    client = serve(tmp_path / "p.labelog").connect()
    wait_for(lambda: not client.overview().activity.doing)
    async with sit_down(client) as user:
        row = int(user.card.item_id)
        assert f"width {row - 1} ┃ height {2 * row - 2}" in user.words
        await user.enter("/similar")
        await user.press("enter")
        assert abs(int(user.card.item_id) - row) == 1
