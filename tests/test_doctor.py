"""`vltint doctor`. Each check passes on each device, and names a fault that is planted for it."""

import pytest
import torch
import yaml
from servers import serving

from vltint._study.load import resolve_study
from vltint._workflow.doctor import inputs, models
from vltint._workflow.doctor.trial import Trial, Untried
from vltint.cli import doctor
from vltint.features import loading

PARAMS = {"study": "sample", "variants": ["vltint", "mart"]}
needs_cuda = [pytest.mark.cuda, pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")]
CHECKS = [inputs.extraction, models.bf16_step, models.resuming, models.ddp, models.decoding, inputs.loader]


@pytest.mark.parametrize(
    ("device", "check"),
    [
        *(("cpu", check) for check in CHECKS),
        *(pytest.param("cuda", check, marks=needs_cuda) for check in (inputs.gpu, models.memory, *CHECKS)),
    ],
)
def test_the_check_holds(device, check, tmp_path):
    study = resolve_study(
        PARAMS | ({"study": "paper", "extractors": {"name": "clip"}} if device == "cuda" else {}), tmp_path
    )
    try:
        assert check(Trial(study, torch.device(device), tmp_path)).endswith(".")
    except Untried as reason:
        pytest.skip(str(reason))


@pytest.fixture
def examine(cli, write, tmp_path, monkeypatch):
    """Runs the command with only these checks."""
    monkeypatch.chdir(tmp_path)
    every = doctor._checks()

    def run(*names, options=(), **params):
        write("params.yaml", yaml.safe_dump(PARAMS | params))
        monkeypatch.setattr(doctor, "_checks", lambda: {name: every[name] for name in names})
        return cli("doctor", *options)

    return run


def wrong_gradients(patch):
    patch.setattr(models, "has_bf16", lambda device: True)
    patch.setattr(models, "in_bf16", lambda device, is_on, _: torch.autocast("cpu", torch.bfloat16, is_on))
    linear = torch.nn.functional.linear
    patch.setattr(
        torch.nn.functional, "linear", lambda *given: linear(*given) * (-3 if torch.is_autocast_enabled("cpu") else 1)
    )


FAULTS = {
    "GPU": (
        lambda patch: (
            patch.setattr(inputs, "visible_gpus", lambda: ["0"])
            or patch.setattr(inputs, "gpu_fault", lambda: "no driver")
        ),
        "no driver",
    ),
    "extraction": (
        lambda patch: patch.setattr("vltint.features.pixels.PixelsExtractors.look", lambda *_: 1 / 0),
        "ZeroDivisionError",
    ),
    "bfloat16": (wrong_gradients, "in float32"),
    "resuming": (
        lambda patch: patch.setattr(torch.optim.AdamW, "load_state_dict", lambda *_: None),
        "differ from an unbroken",
    ),
    "DDP": (
        lambda patch: patch.setenv("GLOO_SOCKET_IFNAME", "absent0") or patch.setenv("NCCL_SOCKET_IFNAME", "absent0"),
        "Two ranks failed",
    ),
    "decoding": (
        lambda patch: patch.setattr(
            "vltint.data.batch.Batch._places", property(lambda b: sorted(p for n in b.turns for p in range(n)))
        ),
        "sentences are as on the CPU",
    ),
    "data loader": (lambda patch: patch.setattr(loading, "collate", lambda examples: 1 / 0), "ZeroDivisionError"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_planted_fault_is_named_with_its_remedy(name, examine, monkeypatch):
    plant, cause = FAULTS[name]
    remedy = doctor._checks()[name][1]
    plant(monkeypatch)
    status, printed, error = examine(name, "downloads")
    assert status == 1 and f"{name:13}FAILED" in printed and cause in printed and remedy in printed
    assert "downloads    not tried" in printed and error.endswith(f"failed: {name}.\n")


def test_each_address_is_asked_for_its_first_bytes(examine, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with serving() as server:
        server.files["/page"] = b"<html>Sign in"

        def ask(*paths):
            urls = [server.url.replace("//", "//me:secret@") + path for path in paths]
            dataset = {"splits": {"val": "val.json"}, "downloads": {"val.json": {"urls": urls}}}
            settings = {"study": "custom", "variants": [], "systems": {"a": {"d": {"val": "a.json"}}}}
            return examine("downloads", options=["--downloads"], datasets={"d": dataset}, **settings)

        status, printed, _ = ask("/gone", "/file#val.json")
        assert status == 0 and "1 of 2 addresses answer" in printed and "/gone: HTTP 404" in printed
        assert {asked for _, asked in server.requests} == {"bytes=0-1023"} and "secret" not in printed
        status, printed, _ = ask("/page")
        assert status == 1 and "No address serves d/val.json" in printed and "an HTML page" in printed
