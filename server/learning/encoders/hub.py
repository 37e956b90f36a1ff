"""A model's files at one revision, from a folder, the local cache or the Hugging Face hub."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path, PureWindowsPath
from typing import Any

from huggingface_hub import cached_assets_path, hf_hub_download, model_info, try_to_load_from_cache
from huggingface_hub.utils.tqdm import tqdm

from labelog.drafts import drafting
from labelog.errors import LabelogError
from labelog.server.learning.encoders import Progress, Spec, changed_encoder
from labelog.wording import shortened

WEIGHTS = "model.safetensors"
PATIENCE = 10
"""Seconds to wait for the hub's first reply."""
_MARKERS = ("tokenizer.json", "config.json")
"""Every model has one of these, so its place in the cache tells the revision."""


class ModelFiles:
    """Fetches files as they are asked for, and pins the encoder to those that were.

    To a pinned spec, a model has only the files that the pin lists, and they are checked first.
    """

    def __init__(self, spec: Spec, progress: Progress | None = None) -> None:
        self.spec, self.name, self._progress = spec, str(spec.get("name")), progress
        self._digests: dict[str, str] = {}
        self._revision: str | None = spec.get("revision")
        # Of any system, since the project may come from another: this reads both kinds of path.
        self._is_folder = bool(PureWindowsPath(self.name).root)
        self._folder = Path(self.name)
        if self._is_folder and not self._folder.is_dir():
            raise LabelogError(f"The encoder's folder {self.name} is missing; put it back.")
        if "digest" in spec:
            self.listing: Sequence[str] = spec["files"]
            if self.digest(*self.listing) != spec["digest"]:
                raise changed_encoder(spec)
        elif self._is_folder:
            self.listing = _files_in(self._folder)
        else:
            with failing_as(f"The encoder {self.name} could not be downloaded"):
                self._revision, self.listing = _look_up(self.name, "version" not in spec)

    def fetch(self, file: str) -> Path:
        if file not in self._digests:
            if file in self.listing and not self._is_folder:
                self._download(file)
            path = self._folder / file
            if not (file in self.listing and path.is_file()):
                raise LabelogError(f"The encoder {self.name} lacks {file}; put it back.")
            with failing_as(f"The encoder's {file} cannot be read"), path.open("rb") as stream:
                self._digests[file] = hashlib.file_digest(stream, "sha256").hexdigest()
        return self._folder / file

    def fetch_for_torch(self) -> Path:
        """A folder with the model's settings and safetensors; never its code or its pickles."""
        if not any(file.endswith(".safetensors") for file in self.listing):
            raise LabelogError(f"{self.name} has no ONNX or safetensors weights; choose another.")
        for file in sorted(self.listing, key=_holds_weights):
            if file.endswith((".json", ".txt", ".model", ".safetensors")):
                self.fetch(file)
        return self._folder

    def settings(self, file: str) -> Any:
        with failing_as(f"The encoder's {file} cannot be read"):
            return json.loads(self.fetch(file).read_bytes()) if file in self.listing else {}

    def digest(self, *files: str) -> str:
        for file in files:
            self.fetch(file)
        return _sha256("".join(f"{self._digests[file]}  {file}\n" for file in sorted(files)))

    def pinned(self, width: int, runtime: str) -> Spec:
        if "digest" in self.spec:
            return self.spec
        files = sorted(self._digests)
        pin = {"files": files, "digest": self.digest(*files), "runtime": runtime, "width": width}
        return self.spec | pin | ({} if self._is_folder else {"revision": self._revision})

    def _download(self, file: str) -> None:
        with failing_as(f"The encoder {self.name} could not be downloaded"):
            bar = _reporter(self._progress)
            path = hf_hub_download(self.name, file, revision=self._revision, tqdm_class=bar)
        self._folder = Path(path).parents[file.count("/")]


def cached(key: str, make: Callable[[], bytes]) -> Path | bytes:
    """A file beside the hub's cache, made on first use. Only its bytes, if it can't be kept."""
    with suppress(OSError):
        if (path := _asset(key)).is_file():
            return path
    content = make()
    with suppress(OSError):
        with drafting(_asset(key), overwrite=True) as draft:
            draft.write_bytes(content)
        return _asset(key)
    return content


@contextmanager
def failing_as(problem: str) -> Iterator[None]:
    # The hub, tokenizers and onnxruntime share no base error; the last two raise bare Exceptions.
    try:
        yield
    except LabelogError:
        raise
    except Exception as error:
        first_line = (str(error).strip() or type(error).__name__).splitlines()[0]
        cause = shortened(first_line.split(". ")[0].rstrip("."), 160)
        raise LabelogError(f"{problem} ({cause}); try again or choose another.") from error


def _look_up(name: str, trusts_cache: bool) -> tuple[str, list[str]]:
    """The revision that the cache holds, or else the newest, and the names of its files."""

    def ask(revision: str | None) -> list[str]:
        listed = model_info(name, revision=revision, timeout=PATIENCE).siblings or []
        return [entry.rfilename for entry in listed]

    folder = _snapshot(name)
    if folder is None:
        marker = next(filter(ask(None).__contains__, _MARKERS), None)
        if marker is None:
            raise LabelogError(f"{name} holds no encoder; name a sentence-transformers model.")
        folder = Path(hf_hub_download(name, marker, tqdm_class=_reporter(None))).parent
    revision, at_hand = folder.name, _files_in(folder)
    has_weights = any(map(_holds_weights, at_hand))
    if not (trusts_cache and has_weights):
        try:
            kept = cached(f"{name}@{revision} files", lambda: json.dumps(ask(revision)).encode())
            return revision, json.loads(kept if isinstance(kept, bytes) else kept.read_bytes())
        except Exception:
            if not has_weights:  # else the machine is offline, and its cache may do
                raise
    return revision, at_hand


def _snapshot(name: str) -> Path | None:
    paths = (try_to_load_from_cache(name, marker) for marker in _MARKERS)
    return next((Path(path).parent for path in paths if isinstance(path, str)), None)


def _files_in(folder: Path) -> list[str]:
    paths = (*folder.glob("*"), *folder.glob("[!.]*/*"))
    return [path.relative_to(folder).as_posix() for path in paths if path.is_file()]


def _holds_weights(file: str) -> bool:
    return file.endswith((".onnx", ".safetensors"))


def _asset(key: str) -> Path:
    return Path(cached_assets_path("labelog")) / _sha256(key)


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _reporter(progress: Progress | None) -> type[tqdm]:
    class Reporter(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **{**options, "disable": True})  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            if progress:
                progress(self.n, self.total or 0)

    return Reporter
