"""A real Label Studio on loopback, for other benchmarks to run beside labelog.

with LabelStudio(options.peers) as studio:
    project = studio.create_project({"label": labels})
    seconds = studio.import_file(project, path)
    seconds_each = studio.answer_and_next(project, labels, 50)
    seconds = studio.restart()
"""

import os
import secrets
import socket
import subprocess
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path
from xml.sax.saxutils import quoteattr

import httpx2
from peers import python_of

VERSION = "1.23.2"
USER = "benchmark@example.com"
_NO_CALLS_HOME = {
    "LABEL_STUDIO_COLLECT_ANALYTICS": "false",
    "LABEL_STUDIO_SENTRY_DSN": "",
    "LABEL_STUDIO_FRONTEND_SENTRY_DSN": "",
    "LABEL_STUDIO_LATEST_VERSION_CHECK": "false",
}


class LabelStudio:
    def __init__(self, peers):
        self.python = python_of(peers, "label-studio", [f"label-studio=={VERSION}"])
        self.secret = secrets.token_hex(20)

    def __enter__(self):
        self._home = tempfile.TemporaryDirectory()
        self._process = None
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        self._home.cleanup()

    def start(self):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self.url, home = f"http://127.0.0.1:{port}", Path(self._home.name)
        command = [self.python.with_name("label-studio"), "start", "--no-browser"]
        command += ["--internal-host", "127.0.0.1", "--port", str(port), "--data-dir", home]
        command += ["--username", USER, "--password", self.secret, "--user-token", self.secret]
        command += ["--enable-legacy-api-token", "--log-level", "ERROR"]
        environment = os.environ | _NO_CALLS_HOME | {"XDG_CONFIG_HOME": str(home)}
        with (home / "log").open("w") as log:
            self._process = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
        # Its server replies sooner on a new connection than on a kept one.
        headers = {"Authorization": f"Token {self.secret}", "Connection": "close"}
        self._http = httpx2.Client(base_url=self.url, headers=headers, timeout=900, trust_env=False)
        deadline = time.monotonic() + 600
        while self._process.poll() is None and time.monotonic() < deadline:
            try:
                return self._http.get("/health")
            except httpx2.ConnectError:
                time.sleep(0.02)
        raise RuntimeError(f"Label Studio did not start:\n{(home / 'log').read_text()[-2000:]}")

    def stop(self):
        if self._process:
            self._process.terminate()
            self._process.wait()

    def restart(self):
        """Seconds from starting the process again to its first reply."""
        self.stop()
        started = time.perf_counter()
        self.start()
        return time.perf_counter() - started

    def call(self, method, path, **options):
        return self._http.request(method, f"/api/{path}", **options).raise_for_status()

    def create_project(self, questions, multi_label=()):
        """`questions` maps each question to its labels. Gives the project's number."""
        tags = "".join(
            f'<Choices name={quoteattr(name)} toName="text" '
            f'choice="{"multiple" if name in multi_label else "single"}">'
            + "".join(f"<Choice value={quoteattr(label)}/>" for label in labels)
            + "</Choices>"
            for name, labels in questions.items()
        )
        setup = f'<View><Text name="text" value="$text"/>{tags}</View>'
        project = {"title": "benchmark", "label_config": setup}
        return self.call("POST", "projects/", json=project).json()["id"]

    def import_file(self, project, path):
        """Seconds until the file's tasks are in the project."""
        started = time.perf_counter()
        with path.open("rb") as file:
            self.call("POST", f"projects/{project}/import", files={"file": (path.name, file)})
        return time.perf_counter() - started

    def task_count(self, project):
        return self.call("GET", f"projects/{project}/").json()["task_number"]

    def answer_and_next(self, project, labels, count):
        """Seconds for each of `count` rounds of saving an answer and getting the next task."""
        task, seconds = self.call("GET", f"projects/{project}/next").json(), []
        for label in islice(cycle(labels), count):
            result = {"from_name": "label", "to_name": "text", "type": "choices"}
            answer = {"result": [result | {"value": {"choices": [label]}}]}
            started = time.perf_counter()
            self.call("POST", f"tasks/{task['id']}/annotations/", json=answer)
            task = self.call("GET", f"projects/{project}/next").json()
            seconds.append(time.perf_counter() - started)
        return seconds

    def export(self, project, path, format="JSON"):
        query = {"exportType": format, "download_all_tasks": "true"}
        path.write_bytes(self.call("GET", f"projects/{project}/export", params=query).content)
        return path
