"""Small files that declare huge contents are read or refused by name, at once and in little memory."""

import io
import json
import random
import resource
import tarfile
import time
import zipfile
from contextlib import contextmanager
from pathlib import Path

import h5py
import numpy as np
import openpyxl
import pytest
import torch
from openpyxl.styles import PatternFill

import vltint
from vltint import InputError
from vltint.data import read_annotations
from vltint.data.archives import unpack
from vltint.features.streams.reading import as_track, content_of
from vltint.models import load_model


@contextmanager
def limited():
    """To 2 GB more than this process holds, and 5 s of its own time."""
    held = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    before, started = resource.getrlimit(resource.RLIMIT_AS), time.process_time()
    resource.setrlimit(resource.RLIMIT_AS, (held + 2 * 10**9, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)
    assert time.process_time() - started < 5


def workbook(path, change=lambda book: None, in_xml=("", "")):
    book = openpyxl.Workbook()
    book.active.append(["video", "start", "end", "sentence"])
    book.active.append(["loaf", 0, 5, "she kneads"])
    book.create_sheet("Notes")["A1"] = 7
    change(book)
    book.save(plain := io.BytesIO())
    with zipfile.ZipFile(plain) as old, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).decode().replace(*in_xml) if "sheet2" in name else old.read(name))
    return path


@pytest.mark.parametrize(
    "options",
    [
        {"change": lambda book: setattr(book.active["D1048576"], "fill", PatternFill("solid", "FFFF00"))},
        {"change": lambda book: setattr(book.active["XFD1048576"], "value", " ")},
        {"in_xml": ("</sheetData>", '</sheetData><mergeCells><mergeCell ref="A1:XFD1048576"/></mergeCells>')},
    ],
)
def test_a_workbook_with_a_stray_cell_is_read(options, tmp_path):
    path = workbook(tmp_path / "a.xlsx", **options)
    with limited():
        assert read_annotations(path).paragraphs == {"loaf": "she kneads"}


@pytest.mark.parametrize("mebibytes", [700, 100])
def test_a_huge_cell_is_refused(mebibytes, tmp_path):
    path = workbook(tmp_path / "a.xlsx", in_xml=('t="n"><v>7', 't="str"><v>' + "a" * (mebibytes << 20)))
    with limited(), pytest.raises(InputError, match=r"a\.xlsx.* over"):
        read_annotations(path)


def test_a_sparse_video_is_not_written(tmp_path):
    member = tarfile.TarInfo("a.mp4")
    member.pax_headers = {"GNU.sparse.map": "0,0", "GNU.sparse.size": str(1 << 40)}
    with tarfile.open(path := tmp_path / "a.tar.gz", "w:gz", format=tarfile.PAX_FORMAT) as archive:
        archive.addfile(member)
    with limited(), pytest.raises(InputError, match=r"a\.tar\.gz.*'a.mp4' declares 1,099,511,627,776 bytes"):
        unpack([path], tmp_path / "out", (".mp4",))
    assert not list(tmp_path.glob("out/**/*.*"))


def test_a_video_larger_than_the_disk_is_not_written(tmp_path):
    member = tarfile.TarInfo("a.mp4")
    member.size = 1 << 55
    (path := tmp_path / "a.tar").write_bytes(member.tobuf() + bytes(10240))
    with limited(), pytest.raises(InputError, match=r"GB are needed.*a.tar declares"):
        unpack([path], tmp_path / "out", (".mp4",))


@pytest.mark.parametrize("suffix", ["npy", "npz", "h5", "pt"])
@pytest.mark.parametrize("shape", [(10**9, 2048), (100_000, 2048)])
def test_a_huge_shape_is_refused_by_its_file(suffix, shape, tmp_path):
    path, header = tmp_path / f"a.{suffix}", io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f4", "fortran_order": False, "shape": shape})
    if suffix == "npy":
        path.write_bytes(header.getvalue())
    elif suffix == "npz":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("x.npy", header.getvalue())
    elif suffix == "h5":
        with h5py.File(path, "w") as file:
            file.create_dataset("x", shape, "f4", chunks=True)
    else:
        torch.save(torch.zeros(1).expand(shape), path)
    with limited(), pytest.raises(InputError, match=f"a.{suffix}"):
        as_track(content_of(path), str(path), "environment", "vector", None, None)


@pytest.mark.parametrize("settings", [{"width": 8192, "layers": 96}, {"layers": 96, "feed_forward": 65_536}])
def test_a_model_is_not_built_far_beyond_its_weights(settings, small):
    card = small / "results/custom/models/d/env/seed0/model.json"
    content = json.loads(card.read_text())
    card.write_text(json.dumps(content | {"settings": content["settings"] | settings}))
    with limited(), pytest.raises(InputError, match=r"model\.json does not fit its weights"):
        load_model(card.parent)


def prose(characters, seed):
    draw, common = random.Random(seed), ["the", "a", "man", "is", "and", "of", "on", "with", "to", "then"]
    words = (
        draw.choice(common) if draw.random() < 0.45 else "".join(draw.choices("aeinrst", k=5))
        for _ in range(characters)
    )
    return " ".join(words)[:characters]


@pytest.mark.parametrize(("said", "true"), [(4900, 4900), (49_000, 500), (8000, 8000)])
def test_meteor_scores_a_long_text_in_time(said, true):
    vltint.score({"a": "warm"}, {"a": "up"}, metrics="M")
    with limited():
        assert vltint.score({"a": prose(said, 0)}, {"a": prose(true, 1)}, metrics="M")["M"] > 0


@pytest.mark.parametrize("text", [prose(15_000, 0), prose(49_000, 0), "go " * 1500], ids=len)
def test_meteor_refuses_a_longer_one_by_name(text):
    with limited(), pytest.raises(InputError, match=r"Video kite: .*too long or too repetitive"):
        vltint.score({"kite": text + " on"}, {"kite": text}, metrics="M")


@pytest.mark.parametrize(
    "text",
    [
        "<think>" * 7000,
        "[" * 49_000,
        "1 - " * 1900,
        ': ["' * 12_000,
        " " * 49_000 + "1",
        "*a " * 16_000,
        "\n" * 49_000 + "1",
        "1. a\n" + " " * 49_000,
    ],
    ids=lambda text: text[:6],
)
def test_no_answer_takes_long_to_read(text):
    with limited():
        assert vltint.score({"a": text}, {"a": "she kneads"}, metrics="R")["R"] == 0


def test_escape_codes_in_a_name_are_spelt_out(cli, write, tmp_path):
    files = [write(name, {"a": "she kneads"}) for name in ("\x1b[2Jone.json", "two.json")]
    references = "--references", write("truth.json", {"a": "she kneads", "b": "he waits"})
    _, printed, warned = cli(
        "score", *files, *references, "--table", tmp_path / "t.csv", "--per-video", tmp_path / "v.csv"
    )
    for text in (printed, warned, (tmp_path / "t.csv").read_text(), (tmp_path / "v.csv").read_text()):
        assert "\x1b" not in text and "x1b" in text
