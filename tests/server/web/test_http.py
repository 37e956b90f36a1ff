import json
import random
import shutil
import socket
import subprocess

import httpx2
import msgpack
import pytest
from PIL import Image

import labelog
from labelog.server.protocol import requests as ask
from labelog.store.limits import REQUEST_BYTES

ANNOTATORS_MAY = {
    *("/page", "/page/answer", "/guide", "/test", "/shares"),
    *("/overview", "/next", "/answer", "/skip", "/undo", "/card", "/unskip", "/release"),
    *("/conversation", "/chart", "/scores", "/search", "/note", "/words", "/word", "/predict"),
}


@pytest.fixture
def server(make_project, serve):
    return serve(make_project())


def http(server, token=None):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return httpx2.Client(base_url=server.url, headers=headers, trust_env=False, timeout=60)


def test_every_route_refuses_whom_it_should(server):
    with server.connect() as admin:
        annotator, revoked = admin.send(ask.Invite("ana")), admin.send(ask.Invite("ben", True))
        admin.send(ask.Revoke("ben"))
    paths = http(server).get("/openapi.json").json()["paths"]
    assert set(paths) == {route.path for route in ask.ROUTES} | {"/updates"}
    strangers = [http(server, token) for token in (None, "wrong", revoked)]
    as_annotator = http(server, annotator)
    for path, (method,) in paths.items():
        assert {each.request(method, path).status_code for each in strangers} == {401}
        if method == "post":
            refused = as_annotator.post(path, content="[]").status_code == 403
            assert refused == (path not in ANNOTATORS_MAY), path


def test_json_works_as_curl_sends_it(server):
    curl = http(server, server.token)
    card = curl.post("/next").json()["card"]
    body = json.dumps({"ticket": card["ticket"], "labels": ["login"]})
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert curl.post("/answer", content=body, headers=form).json()["progress"]["labeled"] == 1
    with curl.stream("GET", "/updates") as stream:
        assert json.loads(next(stream.iter_lines()))["progress"]["labeled"] == 1


def test_malformed_requests_get_a_4xx_and_the_server_goes_on(server):
    client, pick = http(server, server.token), random.Random(0)
    bodies = [
        b"\xc1",
        b"\xdd\xff\xff\xff\xff",
        b"\x91" * 5000,
        b"\x81\x91\x01\x01",
        b"\x81\xa1\xff\x01",
        b"[" * 100_000,
        b'{"ticket": "\\ud800", "labels": ["login"]}',
        b'{"ticket": "\xc3\xa9", "labels": ["login"], "seconds": NaN}',
        msgpack.packb({"ticket": "é", "labels": ["login"]}),
        msgpack.packb({"ticket": msgpack.ExtType(1, b"x"), "labels": 7}),
        *(pick.randbytes(pick.randrange(1, 60)) for _ in range(40)),
    ]
    for body in bodies:
        for kind in ("application/json", "application/msgpack"):
            reply = client.post("/answer", content=body, headers={"Content-Type": kind})
            assert reply.status_code == 400, body[:20]
    for path, fields in [("/moment", {"seq": 10**30}), ("/fork", {"iteration": -(10**30)})]:
        assert client.post(path, json=fields).status_code == 400
    assert client.post("/next").json()["progress"]["labeled"] == 0


def test_an_oversized_request_is_refused_before_it_is_read(server):
    head = f"Authorization: Bearer {server.token}\r\nContent-Length: {REQUEST_BYTES + 1}"
    with socket.create_connection(("127.0.0.1", server.port)) as line:
        line.sendall(f"POST /items HTTP/1.1\r\nHost: x\r\n{head}\r\n\r\n".encode())
        assert line.recv(100).startswith(b"HTTP/1.1 413")


def test_retrains_are_pushed(server):
    with server.connect() as client:
        client.answer(client.next(), "login")
        scores = (overview.questions[0].score for overview in client.updates())
        assert next(score for score in scores if score and score.trained_on).trained_on == 1


def test_a_wrong_token_or_address_gets_one_sentence(server):
    with pytest.raises(labelog.LabelogError, match="token is missing, wrong or revoked"):
        server.connect("wrong")
    server.stop()
    with pytest.raises(labelog.LabelogError, match="No labelog server answers"):
        server.connect()


def test_a_second_server_on_the_file_is_refused(server, cli):
    assert "Another labelog process" in cli("serve", server.project, "--port", 0, code=75).stderr


def test_beyond_loopback_it_needs_tls_or_a_word_on_who_does_that(make_project, cli):
    assert "--behind-proxy" in cli("serve", make_project(), "--host", "0.0.0.0", code=1).stderr


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl makes the certificate")
def test_it_serves_over_tls(make_project, serve, tmp_path, cli):
    certificate, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=labelog"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*command.split(), *names], check=True, capture_output=True)
    server = serve(make_project(), "--certificate", certificate, "--key", key)
    with labelog.connect(server.url, server.token, certificate=certificate) as client:
        assert server.url.startswith("https://") and client.next()
    with pytest.raises(labelog.LabelogError, match="CERTIFICATE"):
        server.connect()
    assert "owner" in cli("team", "list", server.project).stdout


def test_a_model_file_and_a_live_project_both_predict(make_project, serve, cli, messages, tmp_path):
    server, truth = serve(make_project(30)), messages(30)
    with server.connect() as client:
        while card := client.next():
            client.answer(card, truth[card.text])
        (live,) = client.predict(["my parcel is late"])
    cli("train", server.project, "--out", tmp_path / "m.model")
    served = serve(tmp_path / "m.model")
    reply = http(served, served.token).post("/predict", json={"texts": ["my parcel is late"]})
    assert reply.json() == [
        {"label": {"labels": ["shipping"], "confidence": live["label"].confidence}}
    ]
    assert http(served).post("/predict").status_code == 401
    with served.connect() as client:
        assert client.predict(["my parcel is late"]) == (live,)


def test_no_request_opens_an_image_on_the_server(tmp_path, cli, desk):
    for shade in (0, 255):
        (tmp_path / "images" / str(shade)).mkdir(parents=True)
        Image.new("L", (8, 8), shade).save(tmp_path / "images" / str(shade) / "a.png")
    cli("init", tmp_path / "p.labelog", tmp_path / "images", "--label-column", "folder")
    with pytest.raises(labelog.LabelogError, match="can't be sent"):
        desk(tmp_path / "p.labelog")(ask.Predict((str(tmp_path / "images/0/a.png"),)))
