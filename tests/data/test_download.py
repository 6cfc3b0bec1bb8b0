"""Downloads, against a server of our own on loopback."""

import gzip
import json
import shutil
import ssl
import subprocess
import time
from email.utils import formatdate

import pytest
from archives import tar_of, zip_of
from servers import CONTENT, serving, sha256
from videos import write_clock
from workspaces import TINY, Workspace

from vltint import InputError
from vltint._base.files import check_free_space
from vltint.config.data import Download
from vltint.data.download import fetch


@pytest.fixture
def server(monkeypatch):
    pauses = []
    monkeypatch.setattr(time, "sleep", pauses.append)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with serving() as server:
        server.pauses = pauses
        yield server


def get(server, folder, *paths):
    fetch(Download(urls=[server.url + path for path in paths], sha256=sha256(CONTENT)), folder / "target.bin")
    return (folder / "target.bin").read_bytes()


@pytest.mark.parametrize("faults", [[], ["busy", "busy"], ["cut", "cut"], ["cut", "no ranges"]])
def test_a_download_survives_faults(server, tmp_path, faults):
    server.faults = list(faults)
    assert get(server, tmp_path, "/file") == CONTENT
    assert [path.name for path in tmp_path.iterdir()] == ["target.bin"]


def test_a_later_run_resumes_where_this_one_gave_up(server, tmp_path):
    server.faults = ["cut", "busy", "busy", "busy"]
    with pytest.raises(InputError, match="503"):
        get(server, tmp_path, "/file")
    assert get(server, tmp_path, "/file") == CONTENT
    assert int(server.requests[-1][1][6:-1]) > 100_000


@pytest.mark.parametrize(
    "answer",
    [
        (403, {}, b""),
        (404, {}, b""),
        (416, {}, b""),
        (200, {}, b"<!-- portal --><html>Sign in"),
        (200, {}, b"<!DOCTYPE html>" + b" " * 400_000),
        (200, {}, b'{"error": "quota"}'),
        (206, {"Content-Range": "bytes 0-1/2"}, b"no"),
        (206, {"Content-Range": "bytes 131072-131073/131074"}, b"no"),
    ],
    ids=lambda answer: str(answer[0]),
)
def test_no_refusal_costs_what_has_arrived(server, tmp_path, answer):
    server.faults = ["cut", answer]
    with pytest.raises(InputError, match="resumes after the 131,072 bytes"):
        get(server, tmp_path, "/file")
    assert get(server, tmp_path, "/file") == CONTENT
    assert server.requests[-1][1] == "bytes=131072-"


def test_a_range_that_stops_short_is_continued(server, tmp_path):
    server.faults = ["cut", (206, {"Content-Range": "bytes 131072-131081/300000"}, CONTENT[131_072:131_082])]
    assert get(server, tmp_path, "/file") == CONTENT and server.requests[-1][1] == "bytes=131082-"


def test_a_whole_partial_file_is_taken_on_a_bare_416(server, tmp_path):
    server.faults = ["cut", (404, {}, b""), (416, {}, b"")]
    with pytest.raises(InputError):
        get(server, tmp_path, "/file")
    next(tmp_path.glob(".*.download")).write_bytes(CONTENT)
    assert get(server, tmp_path, "/file") == CONTENT


def test_a_file_that_changed_meanwhile_is_not_spliced(server, tmp_path):
    source, target = Download(urls=[server.url + "/file"]), tmp_path / "target.bin"
    server.faults = ["cut", "busy", "busy", "busy"]
    with pytest.raises(InputError):
        fetch(source, target)
    server.files["/file"] = CONTENT[::-1]
    fetch(source, target)
    assert target.read_bytes() == CONTENT[::-1]


@pytest.mark.parametrize("spelt", [str, lambda seconds: formatdate(time.time() + seconds, usegmt=True)])
def test_the_servers_wait_is_honoured(server, tmp_path, spelt):
    server.faults = [(429, {"Retry-After": spelt(90)}, b""), (503, {"Retry-After": spelt(86_400)}, b"")]
    with pytest.raises(InputError, match="asks for a wait"):
        get(server, tmp_path, "/file")
    assert server.pauses == [pytest.approx(90, abs=5)] and len(server.requests) == 2


@pytest.mark.parametrize(
    ("served", "reason"), [(None, "HTTP 404"), (b"\n<!DOCTYPE html><p>Sign in", "HTML page"), (b"other", "checksum is")]
)
def test_a_bad_source_says_which_file_to_put_where(server, tmp_path, served, reason):
    server.files |= {"/bad": served} if served else {}
    with pytest.raises(InputError, match=rf"(?s){reason}.*Put a copy .* at .*target\.bin"):
        get(server, tmp_path, "/bad")
    assert not list(tmp_path.iterdir())
    assert get(server, tmp_path, "/bad", "/file") == CONTENT


def test_a_file_put_in_place_is_checked_and_kept(server, tmp_path, write):
    target = write("target.bin", b"wrong")
    with pytest.raises(InputError, match="checksum"):
        get(server, tmp_path, "/file")
    assert target.read_bytes() == b"wrong"
    target.write_bytes(CONTENT)
    assert get(server, tmp_path, "/file") == CONTENT and not server.requests


@pytest.mark.parametrize("kind", ["tar", "zip"])
def test_one_file_is_taken_from_an_archive(server, tmp_path, kind):
    server.files["/archive"] = (tar_of if kind == "tar" else zip_of)({"other": b"x", "inner/wanted": CONTENT})
    assert get(server, tmp_path, "/archive#wanted") == CONTENT


def test_a_bad_certificate_is_reported_and_never_ignored(tmp_path, monkeypatch):
    if not shutil.which("openssl"):
        pytest.skip("making a certificate needs openssl")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    command = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out certificate -subj /CN=127.0.0.1"
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "certificate", tmp_path / "key")
    with serving(context) as server, pytest.raises(InputError, match="certificate is not valid"):
        get(server, tmp_path, "/file")


def test_a_dropped_handshake_is_a_cut_and_is_tried_again(server, tmp_path):
    server.url = server.url.replace("http", "https")  # which this server cannot speak
    with pytest.raises(InputError, match="SSL") as raised:
        get(server, tmp_path, "/file")
    assert "certificate" not in str(raised.value).replace(str(tmp_path), "") and len(server.pauses) == 3


@pytest.mark.parametrize(("path", "is_kept"), [("/a.tar.gz", True), ("/a.json", False)])
def test_an_archive_that_is_called_an_encoding_keeps_its_bytes(path, is_kept, server, tmp_path):
    server.files[path], server.headers = gzip.compress(CONTENT), {"Content-Encoding": "gzip"}
    server.faults, expected = ["cut"] * is_kept, server.files[path] if is_kept else CONTENT
    fetch(Download(urls=server.url + path, sha256=sha256(expected)), tmp_path / "target")
    assert (tmp_path / "target").read_bytes() == expected and bool(server.requests[-1][1]) == is_kept


def test_a_rate_limit_is_waited_out(server, tmp_path):
    server.faults = [(429, {"RateLimit": '"resolvers";r=0;t=120'}, b"")]
    assert get(server, tmp_path, "/file") == CONTENT and server.pauses == [120]


def test_a_full_disk_is_noticed_first(tmp_path):
    with pytest.raises(InputError, match="GB are needed"):
        check_free_space(tmp_path, 10**18, "")


@pytest.mark.workflow
def test_the_workflow_downloads_and_unpacks_a_split_archive(server, tmp_path):
    names = [f"v_{number}" for number in range(4)]
    clocks = (write_clock(tmp_path / "v.mp4", rate=2 + number).read_bytes() for number in range(4))
    archive = tar_of({f"all/{name}.mp4": clock for name, clock in zip(names, clocks, strict=True)})
    events = {"duration": 6, "timestamps": [[0, 6]], "sentences": ["a grey wall"]}
    captions = {name: events | {"subset": "train" if name < "v_2" else "val"} for name in names}
    server.files = {"/c.json": json.dumps(captions).encode(), "/part-0": archive[:500], "/part-1": archive[500:]}
    sources = {
        path[1:]: {"urls": server.url + path, "sha256": sha256(content)} for path, content in server.files.items()
    }
    dataset = {
        "splits": {"train": "c.json", "val": "c.json"},
        "downloads": {"c.json": sources.pop("c.json")},
        "video_download": {"parts": sources, "bytes": len(archive), "terms": "Test use only."},
    }
    workspace = Workspace(tmp_path / "workspace")
    workspace.write_params(
        {"study": "custom", "datasets": {"d": dataset}, "extractors": {"name": "pixels", "snippets": 2}, **TINY}
    )
    output = workspace.snakemake("features").output
    assert "Test use only." in output
    assert workspace.json("data/custom/d/coverage.json")["splits"]["val"]["usable"] == 2
    shutil.rmtree(workspace / "raw/d/videos")
    shutil.rmtree(workspace / "raw/d/archives")
    server.requests.clear()
    # A corrected caption needs no video.
    (workspace / "raw/d/c.json").write_text(json.dumps(captions).replace("grey", "white"))
    jobs = workspace.snakemake("features").jobs
    assert "embed_text/d" in jobs and not {"fetch_videos/d", "extract/d/0"} & jobs
    shutil.rmtree(workspace / "raw")
    assert workspace.snakemake("features").jobs == set() and server.requests == []

    # Files put there by hand are checked, and never deleted.
    served = server.files.pop("/c.json")
    assert "Put a copy" in workspace.snakemake("raw/d/c.json", check=False).output
    server.requests.clear()
    (workspace / "raw/d/videos").mkdir(parents=True)
    (workspace / "raw/d/c.json").write_text("{}")
    assert "its checksum is" in workspace.snakemake("sources", check=False).output
    (workspace / "raw/d/c.json").write_bytes(served)
    assert "set datasets.d.videos to it" in workspace.snakemake("sources", check=False).output
    (workspace / "raw/d/videos").rmdir()
    workspace.snakemake("sources")
    assert [path for path, _ in server.requests] == ["/part-0", "/part-1"]
