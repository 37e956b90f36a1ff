import json
import subprocess
import sys
import threading


def test_it_asks_first_and_spends_a_limit(llm, make_project, messages, cli, monkeypatch):
    monkeypatch.setenv("LABELOG_LLM_KEY", "our-key")
    monkeypatch.setenv("OPENAI_ORG_ID", "for-another-host")
    project, truth = make_project(100), messages(100)
    llm.reply = lambda request: (
        llm.completion(None, refusal="No.")
        if request is llm.requests[0]
        else llm.completion(json.dumps({"label": truth[request["text"]]}))
    )
    command = ("suggest", project, "--url", llm.url, "--llm", "small", "--limit", 70)
    shown = cli(*command, input="n\n", code=1).stderr
    assert f"70 items to small at 127.0.0.1:{llm.server_port}" in shown
    assert not llm.requests

    said = cli(*command, input="y\n").stderr
    assert all(turn["content"] in shown for turn in llm.requests[0]["messages"])
    assert "Added 69 suggestions from small, for 700 tokens." in said
    assert "For 1 item, the model refused" in said
    assert len({each["text"] for each in llm.requests}) == len(llm.requests) == 70
    assert "for-another-host" not in str(llm.requests)
    assert "our-key" not in said and b"our-key" not in project.read_bytes()
    assert "Withdrew" in cli("suggest", project, "--withdraw", "small").stderr


def test_after_a_kill_only_the_calls_under_way_are_repeated(
    llm, make_project, serve, cli, wait_for
):
    project, killed = make_project(30), threading.Event()

    def reply(request):
        if llm.requests.index(request) >= 10:
            killed.wait(60)
        return llm.completion("login")

    llm.reply, llm.handle_error = reply, lambda *arguments: None
    command = ("suggest", str(project), "--url", llm.url, "--llm", "small", "--yes")
    with serve(project).connect() as person:
        first = subprocess.Popen([sys.executable, "-m", "labelog", *command])
        wait_for(lambda: len(llm.requests) == 14)
        person.answer(person.next(), "billing")
        first.kill()
        first.wait()
        killed.set()
        assert "Added 20 suggestions" in cli(*command).stderr
        assert len(llm.requests) == 34
        assert [x.labels for x in person.card("7").suggestions] == [("login",)]
        assert "Every item has a suggestion" in cli(*command).stderr
        assert person.suggest("other", {7: "billing"}, {7: 0.5}).count == 1
        assert person.card("7").suggestions[1].confidence == 0.5
