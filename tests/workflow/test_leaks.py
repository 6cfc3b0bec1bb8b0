"""A stranger's model runs no code, and what DVC and MLflow share holds no secret."""

import json
import shutil
import socket
import sys

import openpyxl
import pytest
from archives import tar_of
from servers import serving
from small_study import ENCODER, MAIN, MODEL, SENTENCES, TRAINING
from workspaces import Workspace

from vltint.config.merging import merged

TELLTALE = "\nopen('it ran', 'w').close()\n"


def shared_bytes(workspace, study):
    """All that lies in DVC's outputs."""
    files = [*(workspace / "data").rglob("*"), *(workspace / "results").rglob("*")]
    return b"".join(file.read_bytes() for file in files if file.is_file() and f"{study}/frames/" not in str(file))


@pytest.fixture
def stranger(built, tmp_path):
    """A model that names the module `theirs`, and a folder in which importing that leaves a file."""
    model = shutil.copytree(built / "results/sample/models/sample/vltint/seed0", tmp_path / "model")
    (tmp_path / "here").mkdir()
    (tmp_path / "here/theirs.py").write_text(TELLTALE)
    return model, Workspace(tmp_path / "here")


@pytest.mark.parametrize(
    "change",
    [
        {"settings": {"decoder": "theirs:Decoder"}},
        {"settings": {"encoder": "theirs:Encoder"}},
        {"extractors": {"name": "theirs:Extractors"}},
    ],
)
def test_caption_refuses_a_model_that_names_a_module(change, stranger, built):
    model, here = stranger
    (model / "model.json").write_text(json.dumps(merged(json.loads((model / "model.json").read_text()), change)))
    refused = here.run("vltint", "caption", built / "raw/sample/videos/val-0000.mp4", "--model", model, check=False)
    assert not (here / "it ran").exists()
    assert refused.status == 2 and "'theirs'" in refused.output and "--trust-code" in refused.output


def test_a_shared_model_brings_its_modules_which_run_only_when_trusted(small, tmp_path):
    heir = Workspace(small.copy_to(tmp_path / "heir"))
    (small / "mine.py").write_text(ENCODER.format(gain=1) + TELLTALE)
    small.change_params(model={"encoder": "mine:Scaled"})
    small.snakemake("models")
    shared = shutil.copytree(small / MODEL, tmp_path / "shared")

    def load(workspace, options=""):
        return workspace.run("python", "-c", f"import vltint; vltint.Captioner({str(shared)!r}{options})", check=False)

    assert load(small).status == 0  # whose params.yaml names the module
    assert "needs the module 'mine'" in load(heir).output and not (heir / "it ran").exists()
    heir.change_params(variants=["heir"], variant_settings={"heir": {"start": str(shared)}})
    refused = heir.snakemake("models", check=False)
    assert refused.status == 2 and "'mine'" in refused.output and not (heir / "it ran").exists()

    assert load(heir, ", trust_code=True").status == 0 and (heir / "it ran").exists()
    heir.change_params(variant_settings={"heir": {"start": {"model": str(shared), "trust_code": True}}})
    assert "train/d/heir/0" in heir.snakemake("models").jobs


def test_a_password_of_mlflows_is_neither_printed_nor_logged(small):
    with socket.socket() as closed:  # bound, so that the port is ours, but not listening
        closed.bind(("127.0.0.1", 0))
        server = {"MLFLOW_TRACKING_URI": f"http://me:hunter2@127.0.0.1:{closed.getsockname()[1]}"}
        printed = small.snakemake("--forcerun", "train", **server).output
        printed += small.run("vltint", "table", check=False, **server).output
    assert "MLflow could not be updated" in printed and "could not search" in printed
    logs = [path.read_text() for folder in ("logs", ".snakemake/log") for path in (small / folder).rglob("*.log")]
    assert "MLflow could not" in small.log(TRAINING, "custom") and "hunter2" not in printed + "".join(logs)


def test_an_addresss_password_and_token_are_neither_printed_nor_recorded(small):
    with serving() as server:
        server.files["/val.tar.gz?token=opensesame"] = tar_of({"val.csv": (small / "val.csv").read_bytes()})
        host = server.url.replace("://", "://me:hunter2@")
        urls = [f"{host}/absent?token=opensesame", f"{host}/val.tar.gz?token=opensesame#val.csv"]
        small.change_params(datasets={"d": {"downloads": {"val.csv": {"urls": urls}}}})
        printed = small.snakemake("features", NO_PROXY="127.0.0.1", no_proxy="127.0.0.1").output
    records = b"".join(path.read_bytes() for path in (small / "raw").rglob(".provenance/*"))
    seen = (
        (printed + small.log("fetch_annotations/d/val.csv", "custom")).encode()
        + records
        + shared_bytes(small, "custom")
    )
    assert b"404" in seen and b"hunter2" not in seen and b"opensesame" not in seen


def test_only_what_was_read_of_a_workbook_is_shared_and_it_stands_in(small):
    book = openpyxl.Workbook()
    book.active.append(["video", "start", "end", "sentence", "duration", "paid"])
    for name, sentence in zip("ef", SENTENCES, strict=True):
        book.active.append([name, 0, 9, sentence, 9, "confidential"])
    book.create_sheet("wages").sheet_state = "hidden"
    book["wages"].append(["confidential"])
    book.save(small / "val.xlsx")
    (small / "theirs.csv").write_text(f"video,caption,prompt\ne,{SENTENCES[0]},confidential\n")
    small.change_params(
        datasets={"d": {"splits": {"val": "val.xlsx"}}}, systems={"theirs": {"d": {"val": "theirs.csv"}}}
    )
    small.snakemake()
    shared = shared_bytes(small, "custom") + b"".join(p.read_bytes() for p in small.root.glob("mlruns/*/artifacts/*.*"))
    assert b"confidential" not in shared and (small / "val.xlsx").read_bytes() not in shared

    table = small.text(f"{MAIN}.csv")
    for name in ("val.xlsx", "theirs.csv"):
        (small / name).unlink()
    assert small.planned() == set()
    small.snakemake("--forcerun", "read_annotations", "predict")
    assert small.text(f"{MAIN}.csv") == table


def test_frames_and_the_installations_path_stay_out_of_dvcs_outputs_unless_frames_are_asked_for(checkout):
    jpeg = b"/9j/4AAQ"  # how one begins in base64
    shared = shared_bytes(checkout, "sample")
    assert jpeg not in shared and sys.prefix.encode() not in shared
    pictures = list(checkout.root.glob("results/sample/frames/sample/*.jpg"))
    assert pictures and all(
        f'src="frames/sample/{path.name}"' in checkout.text("results/sample/report.html") for path in pictures
    )
    checkout.change_params(share_frames=True)
    assert checkout.snakemake().jobs == {"html_report"} and jpeg in shared_bytes(checkout, "sample")
