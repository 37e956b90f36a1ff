"""An import applies only what that file changed."""

import csv
import json
import stat
from types import SimpleNamespace

import httpx2
import pytest

from labelog.server.api.hosting import in_process
from labelog.server.protocol import requests as ask
from labelog.server.protocol.explore_requests import AnswerPage, GetPage
from labelog.store import events
from labelog.store.reader import Reader

HEADER = ("text", "label")


@pytest.fixture
def project(tmp_path):
    return tmp_path / "p.labelog"


@pytest.fixture
def init(cli, write_csv, project):
    def make(rows, *flags, header=HEADER, name="items.csv"):
        file = write_csv(rows, name, header)
        return cli("init", project, file, "--encoder", "none", *flags).stderr

    return make


@pytest.fixture
def add(cli, write_csv, project):
    def send(rows, *flags, header=HEADER, name="items.csv"):
        return cli("add", project, write_csv(rows, name, header), *flags).stderr

    return send


@pytest.fixture
def labels(exported, project):
    return lambda: "".join(row["label"] or "-" for row in exported(project, "--all"))


@pytest.fixture
def work(project):
    """Sends requests as the owner; "3x" gives item 3 the label x."""

    def do(*steps):
        with in_process(project) as send:
            for step in steps:
                if isinstance(step, str):
                    step = ask.Answer(send(ask.GetCard(step[:-1])).ticket, (step[-1],))
                send(step)

    return do


def edit(file, changes, column="label", to=None):
    rows = list(csv.DictReader(file.read_text("utf-8-sig").splitlines()))
    for row in rows:
        row[column] = changes.get(row["id"], row[column])
    with (to or file).open("w", newline="") as out:
        csv.writer(out).writerows([rows[0], *(row.values() for row in rows)])
    return to or file


@pytest.mark.parametrize("shared", [["thanks"], ["thanks", "ok"]])
def test_a_name_does_not_make_two_files_one_source(init, add, labels, tmp_path, shared):
    for month in ("jan", "feb"):
        (tmp_path / month).mkdir()
    init([(text, "x") for text in (*shared, "january")], name="jan/t.csv")
    add([(text, "y") for text in (*shared, "february")], name="feb/t.csv")
    assert labels() == "x" * (len(shared) + 1) + "y" * (len(shared) + 1)


def test_nor_does_standard_input_or_one_path_for_every_batch(init, add, cli, project, labels):
    init([("thanks", "x"), ("first", "x")])
    add([("thanks", "y"), ("second", "y")])
    for batch in ("thanks,z\nthird,z", "thanks,x", "thanks,y", "thanks,z\nthird,z\nfourth,x"):
        cli("add", project, "-", input=f"text,label\n{batch}\n")
    assert labels() == "xxyyzzxyx"


def test_a_grown_copy_is_known_by_its_content_unless_it_is_said_to_be_new(init, add):
    rows = [(f"text {number}", "x") for number in range(8)]
    init(rows)
    said = add([*rows[:0:-1], ("new", "y")], name="copy.csv")
    assert "Added 1 item" in said and "later version of the items.csv" in said
    assert "Added 8 items · 8 duplicates" in add(rows, "--as-new")


@pytest.mark.parametrize("format", [1, 2])
@pytest.mark.parametrize("header", [HEADER, ("id", *HEADER)])
def test_unchanged_cells_undo_no_work(init, add, work, labels, header, format, monkeypatch):
    def rows(given):
        return [(at, f"text {at}", x.strip("-"))[-len(header) :] for at, x in enumerate(given, 1)]

    with monkeypatch.context() as patch:
        if format == 1:  # It kept no more of a source than its first six fields.
            older = SimpleNamespace(SourceRead=lambda *fields: events.SourceRead(*fields[:6]))
            patch.setattr("labelog.server.transfer.importing.events", older)
            patch.setattr("labelog.server.transfer.importing._is_news", lambda *_: True)
        init(rows("xyzx-"), header=header)
    work(ask.ChangeLabel("retire", "z"), ask.ChangeLabel("rename", "y", "w"), "1w", "5x")
    assert "Added 1 item" in add(rows("xyzxxx"), header=header)
    work("5w")
    said = add(rows("xyzxxxy"), header=header)
    assert labels() == "ww-xwxw" and "Ignored the labels of 3 items ('1', '3', '5')" in said
    work(ask.Revert(seq=6, preview=False))
    assert "Added 0 items" in add(rows("xyzxxxy"), header=header)
    assert labels() == "w---wxw"


def test_the_summary_says_what_became_of_each_change(init, add, work, labels):
    header = ("text", "label", "status")
    init([("a", "x", "open"), ("b", "", ""), ("c", "x", ""), ("d", "y", "")], header=header)
    work("2x", "3y")
    rows = [("a", "y", "closed"), ("b", "y", ""), ("c", "z", ""), ("d", "", "")]
    assert add(rows, "--dry-run", header=header) == (said := add(rows, header=header)).replace(
        "Added", "Would add"
    )
    for line in (
        "Replaced the answer of 1 item ('1')",
        "Now disputed: 1 item ('2')",
        "Ignored for 1 item ('3')",
        "emptied labels of 1 item ('4')",
        "Ignored changes to “status” in 1 row",
    ):
        assert line in said
    assert labels() == "y-yy"
    add([("a", "x", "open"), *rows[1:]], header=header)
    assert labels() == "x-yy"


def test_export_says_what_it_left_out(init, add, work, cli, project, exported):
    init([("a", ""), ("b", "x"), ("c", "")])
    work("1x", ask.Note("3", "ask legal", True))
    add([("a", "y"), ("b", "x"), ("c", "")])
    said = cli("export", project, "-").stderr
    assert "disputed answers of 1 item" in said and "notes and flags of 1 item" in said
    noted = exported(project, "--notes")[-1]
    assert noted["id"] == "3" and noted["flagged"] and "owner: ask legal" in noted["notes"]


def test_a_duplicate_keeps_the_label_that_its_cell_still_has(init, add, labels):
    init([("a", "x"), ("b", "x"), ("a", "x"), ("a", "")])
    add([("a", "y"), ("b", "x"), ("a", "x"), ("a", "")])
    assert labels() == "yxxy"


@pytest.mark.parametrize("flags", [(), ("--votes",), ("--all",)])
@pytest.mark.parametrize("moved", [False, True])
def test_edits_to_an_export_count_and_its_other_cells_do_not(
    init, work, cli, project, labels, exported, tmp_path, flags, moved
):
    init([(text, "") for text in "abcdef"], "--labels", "x,y,z,w")
    work("1x", "2x", "3x", "4w", "5x")
    file = tmp_path / "out.csv"
    cli("export", project, file, *flags)
    work("3y", "6y", ask.ChangeLabel("retire", "w"))
    file = edit(file, {"1": "y", "2": "z"}, to=tmp_path / "fixed.csv" if moved else None)
    assert "Replaced the answer of 2 items" in cli("add", project, file).stderr
    assert labels() == "yzy-xy"
    assert {row["label_source"] for row in exported(project)} == {"person"}
    work("1z")
    cli("add", project, edit(file, {"2": "x"}))
    assert labels() == "zxy-xy"
    cli("verify", project)


@pytest.mark.parametrize("moved", [False, True])
def test_a_corrected_model_label_is_an_answer_and_the_others_teach_nothing(
    init, cli, project, labels, tmp_path, moved
):
    init([("red one", "x"), ("blue one", "y"), ("red two", ""), ("blue two", ""), ("red 3", "")])
    cli("export", project, tmp_path / "out.csv", "--fill", 0)
    file = edit(tmp_path / "out.csv", {"3": "y"}, to=tmp_path / "fixed.csv" if moved else None)
    assert "1 existing answer imported." in cli("add", project, file).stderr
    assert labels() == "xyy--"
    with Reader(project) as reader:
        assert not reader.state().questions[0].suggestions
    for _ in range(2):
        cli("add", project, edit(file, {"3": "x", "4": "x"}))
        assert labels() == "xyxx-"
    assert "emptied labels of 1 item ('5')" in cli("add", project, edit(file, {"5": ""})).stderr


def test_corrections_keep_a_met_goal_and_new_rows_say_that_they_end_it(
    make_project, messages, desk, retrain, cli, exported, tmp_path
):
    truth, project, file = messages(400), make_project(400), tmp_path / "out.csv"
    admin = desk(project)
    admin(ask.SetGoal(0.9))
    while card := admin.next():
        admin.answer(card, truth[card.text])
        if admin.state.cards % 10 == 0:
            retrain(admin)
    cli("backup", project, project := tmp_path / "unserved.labelog")
    cli("export", project, file)
    firsts = {row["label_source"]: row for row in exported(project)[::-1]}.values()
    changes = {row["id"]: "login" if row["label"] != "login" else "billing" for row in firsts}
    assert "2 existing answers" in cli("add", project, edit(file, changes)).stderr
    after = {row["id"]: row["label"] for row in exported(project)}
    assert len(after) == 400 and changes.items() <= after.items()
    cli("verify", project)
    assert "no longer met" in cli("add", project, "-", input="text\nsomething new\n").stderr
    assert "not met, because items were added" in cli("export", project, "-").stderr


def test_an_edit_corrects_an_answer_from_a_page(init, cli, project, labels, tmp_path):
    init([(text, "") for text in "abc"], "--labels", "x,y", "--test-share", 0)
    with in_process(project) as send:
        page = send(GetPage(("x",), ("1", "2", "3")))
        send(AnswerPage(tuple(card.ticket for card in page.items), ("x",)))
    cli("export", project, tmp_path / "out.csv")
    cli("add", project, edit(tmp_path / "out.csv", {"1": "y"}))
    assert labels() == "yxx"


def test_a_project_made_of_an_export_keeps_what_overruled_the_votes(
    init, work, cli, project, exported, tmp_path
):
    votes = ["1 a ana x", "1 a ben y", "2 b ana x", "3 c ana x", "3 c ben x", "4 d ana x"]
    init(map(str.split, votes), header=("id", "text", "annotator", "label"))
    work("1y", "3y")
    cli("export", project, tmp_path / "out.csv", "--votes")
    other = tmp_path / "other.labelog"
    cli("init", other, edit(tmp_path / "out.csv", {"2": "y"}), "--encoder", "none")
    assert [(x["label"], len(x["votes"])) for x in exported(other, "--votes")] == [
        ("y", 2),
        ("y", 1),
        ("y", 2),
        ("x", 1),
    ]


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet", "jsonl", "ris"])
def test_a_filled_export_that_nobody_edited_changes_nothing(init, cli, project, tmp_path, suffix):
    init([("red\none", "x|y"), ("blue one", "y"), ("red two", ""), ("=blue two", "")])
    before = cli("export", project, "-").stdout
    cli("export", project, tmp_path / f"out.{suffix}", "--fill", 0)
    said = cli("add", project, tmp_path / f"out.{suffix}").stderr
    assert "Added 0 items · 4 already there.\n" in said and "Ignored" not in said
    assert cli("export", project, "-").stdout == before


def test_corrected_predictions_start_a_project(init, cli, project, write_csv, exported, tmp_path):
    init([("red one", "x"), ("blue one", "y")])
    cli("train", project, "--out", model := tmp_path / "m.model")
    cli("predict", model, write_csv(["red two", "blue two"], "new.csv"), tmp_path / "out.csv")
    edit(tmp_path / "out.csv", {"1": "y"})
    cli("init", other := tmp_path / "o.labelog", tmp_path / "out.csv", "--encoder", "none")
    assert exported(other) == [
        {"id": "1", "text": "red two", "label": "y", "label_source": "import"}
    ]


def test_an_edit_back_counts_and_one_against_a_newer_answer_is_a_dispute(
    init, work, cli, project, labels, tmp_path
):
    init([("a", ""), ("b", "")], "--labels", "x,y,z")
    work("2x", "1x", "1y")
    cli("export", project, tmp_path / "out.csv")
    work("2y")
    said = cli("add", project, edit(tmp_path / "out.csv", {"1": "x", "2": "z"})).stderr
    assert labels() == "x-" and "Now disputed: 1 item ('2')" in said


def test_another_projects_export_overrules_nobody(init, work, cli, project, labels, tmp_path):
    init([("a", ""), ("b", "")], "--labels", "x,y")
    other = tmp_path / "other.labelog"
    cli("backup", project, other)
    work("1x", "2x")
    cli("export", project, tmp_path / "out.csv")
    other.replace(project)
    work("1y", "2x")
    cli("add", project, tmp_path / "out.csv")
    assert labels() == "-x"


def test_a_folded_export_is_no_edit(init, cli, project, exported, tmp_path):
    init([(f"text {at}", x) for at, x in enumerate(["a/x"] * 20 + ["b/y", "b/y", "a/rare"])])
    cli("export", project, tmp_path / "out.csv", "--fold-under", 0.05)
    cli("add", project, edit(tmp_path / "out.csv", {"1": "a"}))
    assert [row["label"] for row in exported(project)[::22]] == ["a", "a/rare"]


@pytest.mark.parametrize(
    ("secret", "grown", "beyond_doubt"),
    [
        ("2", "aSbcn", "nz"),
        ("2", "naSbcS", "nz"),
        ("2", "abcn", "nz"),
        ("4", "abcSn", ""),
        ("4", "abcnS", ""),
        ("4", "abcn", ""),
        ("1", "nSabc", "z"),
        ("1", "Snabc", "z"),
        ("2", "anSbcm", "mz"),
        ("2", "cbanS", ""),
        ("4", "abnS", ""),
    ],
)
@pytest.mark.parametrize("elsewhere", [False, True])
def test_a_redacted_row_stays_out_of_its_grown_source(
    init, add, cli, project, exported, secret, grown, beyond_doubt, elsewhere, monkeypatch
):
    def rows(letters):
        return [("pin zebra4417" if each == "S" else each, "x") for each in letters]

    init(rows("abc"[: int(secret) - 1] + "S" + "abc"[int(secret) - 1 :]))
    cli("redact", project, secret, "--yes")
    if elsewhere:
        monkeypatch.setenv("LABELOG_HOME", str(project.with_name("another home")))
    assert "redacted" in add(rows(grown)) or "S" not in grown
    add(rows(grown + "z"))
    added = beyond_doubt if elsewhere else "".join(x for x in grown + "z" if x in "nmz")
    assert "".join(row["text"] for row in exported(project)) == f"abc{added}"
    assert b"zebra4417" not in project.read_bytes()


def test_nor_does_any_other_file_or_request_bring_it_back(init, add, work, cli, project, exported):
    secret, header = "pin zebra4417", ("id", "text", "context")
    init([(secret, "x"), ("a", "x"), ("b", "x")])
    cli("redact", project, "1", "--yes")
    cli("redact", project, "3", "--yes")
    assert "Left out 1 redacted row." in add([("c", "x"), (secret, "x")], name="other.csv")
    add([(secret, "x"), ("d", "x")], "--as-new")
    add([("k1", secret, "[]")], header=header, name="ids.csv")
    add([("k2", "e", json.dumps([secret]))], header=header, name="turns.csv")
    work(ask.AddTexts((secret, "f")))
    assert "".join(row["text"] for row in exported(project, "--all")) == "acdef"
    assert b"zebra4417" not in project.read_bytes()
    cli("verify", project)


def test_a_new_row_does_not_bring_a_redacted_text_in_its_context(init, add, cli, project):
    header, secret = ("id", "text", "context"), "pin zebra4417"
    init([("1", secret, "[]"), ("2", "b", "[]")], header=header)
    cli("redact", project, "1", "--yes")
    add([("1", secret, "[]"), ("2", "b", "[]"), ("3", "c", json.dumps([secret]))], header=header)
    assert b"zebra4417" not in project.read_bytes() and b'["[redacted]"]' in project.read_bytes()


def test_papers_are_asked_once_and_rows_that_read_differently_are_not(init, add, work, labels):
    header, none = ("title", "abstract", "doi", "year"), "[No abstract available]"
    rows = [(f"On the {x} of tides", none, f"10.1000/{x}", "2020") for x in ("rise", "fall")]
    assert "duplicate" not in init(
        rows, "--labels", "x,y", "--text-column", "abstract", header=header
    )
    more = [("ON THE RISE OF TIDES.", "We watched the sea.", "", "2020")]
    assert "1 duplicate paper" in add(more, header=header, name="more.csv")
    work("1x")
    assert labels() == "x-x"
    assert "Added 0 items" in add(rows[::-1], header=header)


def test_text_columns_are_joined_recorded_and_exported(init, cli, project, exported, tmp_path):
    header = ("subject", "body", "plan")
    rows = [("Late parcel again", "It has not come yet.", plan) for plan in ("free", "gold")]
    flags = ("--text-column", "subject", "--text-column", "body", "--show-column", "plan")
    assert "duplicate" not in init(rows, *flags, header=header)
    with Reader(project) as reader:
        (source,) = reader.state().sources
    assert (source.text_columns, source.show_columns) == (header[:2], header[2:])
    first = exported(project, "--all")[0]
    assert first["text"] == "\n\n".join(rows[0][:2]) and tuple(map(first.get, header)) == rows[0]
    cli("export", project, tmp_path / "out.csv", "--all")
    said = cli("add", project, tmp_path / "out.csv").stderr
    assert "2 already there" in said and "Ignored" not in said


def test_suggestions_are_stored_once_and_add_no_label(init, add, project):
    header, rows = ("text", "guess", "sure"), [("a", "x", "0.9"), ("b", "q", "0.5")]
    flags = ("--suggestion-column", "guess", "--confidence-column", "sure")
    said = init(rows, "--labels", "x,y", *flags, header=header)
    assert "2 labels · 1 suggestion" in said and "no label: 'q' (1)" in said
    assert "· 1 suggestion" not in add(rows, header=header)
    assert "· 1 suggestion" in add([rows[0], ("b", "y", "0.5")], header=header)


def test_multi_label_needs_no_column_but_a_question(cli, write_csv, project, desk):
    command = ("init", project, write_csv(["a"]), "--encoder", "none", "--multi-label")
    assert "tags names no question" in cli(*command, "tags", code=1).stderr
    cli(*command, "label")
    assert desk(project).state.questions[0].asked.multi_label


def test_what_comes_of_a_private_file_is_private(cli, write_csv, messages, project, tmp_path):
    file = write_csv(messages(20).items(), header=HEADER)
    file.chmod(0o600)
    cli("init", project, file, "--encoder", "none")
    cli("export", project, tmp_path / "out.csv")
    cli("train", project, "--out", tmp_path / "out.model")
    assert {stat.S_IMODE(each.stat().st_mode) for each in tmp_path.iterdir()} == {0o600}


def test_no_request_of_an_upload_is_over_a_megabyte(
    init, add, cli, write_csv, project, serve, monkeypatch
):
    init([("first", "x")], "--ignore-labels")
    server, sizes, post = serve(project), [], httpx2.Client.post

    def measured(client, url, content=b"", **rest):
        sizes.append(len(content))
        return post(client, url, content=content, **rest)

    monkeypatch.setattr(httpx2.Client, "post", measured)
    monkeypatch.setenv("LABELOG_TOKEN", server.token)
    file = write_csv([("first", "x"), ("長" * 600_000, "y")], header=HEADER)
    said = cli("add", server.url, file).stderr
    assert "Added 1 item · 1 already there" in said and "answers ignored" in said
    assert max(sizes) < 10**6 < sum(sizes)


def test_label_shows_the_first_item_of_a_file_that_needed_a_guess(
    cli, write_csv, tmp_path, monkeypatch
):
    monkeypatch.setattr("labelog.client.cli.label._need_terminal", lambda: None)
    monkeypatch.setattr("labelog.client.cli.label._run_locally", lambda *arguments: None)
    file = write_csv([("text", "label"), ("It is late.", "x")], header=("Our tickets",))
    said = cli("label", file, "--encoder", "none", input="n\n", code=1).stderr
    assert "reads:\nIt is late.\nlabel: x" in said and list(tmp_path.iterdir()) == [file]
    cli("label", file, "--encoder", "none", input="y\n")
    assert file.with_suffix(".labelog").exists()
