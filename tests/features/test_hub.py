"""Loading from a hub of our own on loopback, whose models get new revisions."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
import torch
from safetensors.torch import load_file, save_file
from tiny_networks import save_tiny
from videos import write_clock
from workspaces import TINY, Workspace

from vltint.config import ExtractorSettings
from vltint.features import build_extractors, load_features

FIRST, SECOND = "1" * 40, "2" * 40


class Hub(BaseHTTPRequestHandler):
    """Serves `someone/model`: `commits` has each one's folder, and `main` is the newest."""

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def do_HEAD(self):
        path = urlsplit(self.path).path
        self.server.requests.append(f"{self.command} {path}")
        revision = next((commit for commit in self.server.commits if commit in path), list(self.server.commits)[-1])
        files, body = {file.name: file for file in self.server.commits[revision].iterdir()}, None
        if "/resolve/" in path and (file := files.get(path.rpartition("/")[2])):
            body = file.read_bytes()
        elif path.startswith("/api/") and "/tree/" in path:
            entries = [
                {"type": "file", "path": name, "size": file.stat().st_size, "oid": name} for name, file in files.items()
            ]
            body = json.dumps(entries if path.endswith(("main", revision)) else []).encode()
        elif path.startswith("/api/") and path.endswith(("model", "main", revision)):
            siblings = [{"rfilename": name} for name in files]
            body = json.dumps({"id": "someone/model", "sha": revision, "siblings": siblings}).encode()
        self.send_response(404 if body is None else 200)
        headers = {
            "X-Repo-Commit": revision,
            "ETag": hashlib.sha256(body or b"").hexdigest(),
            "Content-Length": len(body or b""),
        }
        for name, value in (headers | ({"X-Error-Code": "EntryNotFound"} if body is None else {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        return body or b""

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.commits, server.requests = {}, []
        address = f"http://127.0.0.1:{server.server_port}"
        # Whatever asks for another host comes here too, and goes no further.
        proxies = dict.fromkeys(("HTTPS_PROXY", "https_proxy"), address) | dict.fromkeys(
            ("NO_PROXY", "no_proxy"), "127.0.0.1"
        )
        server.variables = {"HF_ENDPOINT": address, "HF_HUB_CACHE": str(tmp_path / "cache"), **proxies}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def publish(hub, commit, name, root):
    """Returns the library. The second commit has other weights."""
    (root / commit).mkdir()
    library = save_tiny(name, root / commit).partition(":")[0]
    hub.commits[commit] = root / commit / name
    (weights,) = hub.commits[commit].glob("*.safetensors")
    save_file({key: each * int(commit[0]) for key, each in load_file(weights).items()}, weights, {"format": "pt"})
    return library


@pytest.mark.parametrize(("name", "prefix"), [("vit", ""), ("test_vit", ""), ("open_clip", "hf-hub:")])
@pytest.mark.workflow
def test_a_study_keeps_to_the_revision_that_it_first_loaded(name, prefix, hub, tmp_path):
    library, workspace = publish(hub, FIRST, name, tmp_path), Workspace(tmp_path / "w")
    for split, names in (("train", "a"), ("val", "b")):
        (workspace / f"{split}.csv").write_text(f"video,start,end,sentence\n{names},0,2,a wall\n")
        write_clock(workspace / f"videos/{names}.mp4", seconds=3 + len(split))
    dataset = {"videos": "videos", "splits": {"train": "train.csv", "val": "val.csv"}}
    extractors = {"name": "light", "snippets": 2, "backbone": f"{library}:{prefix}someone/model"}
    workspace.write_params(
        {"study": "custom", "datasets": {"d": dataset}, "extractors": extractors, "variants": ["env"], **TINY}
    )

    def vectors(*options):
        workspace.snakemake("data/custom/d/shards/0.json", *options, **hub.variables)
        return load_features(workspace / "data/custom/d/features/a.safetensors").arrays["environment"].tolist()

    first = vectors()
    publish(hub, SECOND, name, tmp_path)
    assert vectors("--forcerun", "extract") == first
    if name == "vit":
        workspace.change_params(extractors={"revisions": {"someone/model": "main"}})
        assert vectors() != first


def test_the_presets_load_pinned_revisions(monkeypatch):
    import transformers

    asked, load = [], transformers.AutoConfig.from_pretrained
    monkeypatch.setattr(
        transformers.AutoConfig, "from_pretrained", lambda name, **o: asked.append(o.get("revision")) or load(name, **o)
    )
    build_extractors(ExtractorSettings(name="light")).network("text")
    assert asked == ["1110a243fdf4706b3f48f1d95db1a4f5529b4d41"]


def test_a_model_without_safetensors_is_refused_and_the_hub_is_only_read(hub, tmp_path):
    publish(hub, FIRST, "vit", tmp_path)
    weights = hub.commits[FIRST] / "model.safetensors"
    torch.save(load_file(weights), weights.with_name("pytorch_model.bin"))
    weights.unlink()
    script = (
        "import transformers.modeling_utils as loading\n"
        "loading.auto_conversion = lambda *_, **__: exit('asked for a conversion')\n"
        "from vltint.config import ExtractorSettings; from vltint.features import build_extractors\n"
        "build_extractors(ExtractorSettings(backbone='transformers:someone/model')).network('backbone').module"
    )
    refused = Workspace(tmp_path).run("python", "-c", script, check=False, **hub.variables)
    assert "asked for a conversion" not in refused.output and "could not be loaded" in refused.output
    assert not [request for request in hub.requests if "discussions" in request or "refs" in request]
