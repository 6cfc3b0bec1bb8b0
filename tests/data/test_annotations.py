import csv
import io
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from vltint import InputError
from vltint._base import userfiles
from vltint.data.annotations import read_annotations
from vltint.data.events import Event
from vltint.data.fields import match_ids
from vltint.data.predictions import read_predictions

CLEAN = {"v_a": {"duration": 90, "timestamps": [[0, 5.5], [65.5, 70]], "sentences": ["A man, alone.", "Café time."]}}
EVENTS = (Event(0, 5.5, "A man, alone."), Event(65.5, 70, "Café time."))
TEXT = json.dumps(CLEAN, indent=1, ensure_ascii=False)
SAME = {
    "bom.json": TEXT.encode("utf-8-sig"),
    "utf16.json": TEXT.encode("utf-16"),
    "utf16-no-mark.json": TEXT.encode("utf-16-be"),
    "utf16-little-no-mark.json": TEXT.encode("utf-16-le"),
    "utf32.json": TEXT.encode("utf-32"),
    "windows.json": TEXT.replace("\n", "\r\n").encode("cp1252"),
    "strings.json": {
        "v_a": {
            "duration": "90",
            "timestamps": [["0", "5.5"], ["1:05.5", " 70 "]],
            "sentences": [" A man,\talone.", "Cafe\u0301\ntime. "],
        }
    },
    "official.json": {
        "database": {
            "v_a": {
                "duration": 90,
                "annotations": [{"segment": [e.start, e.end], "sentence": e.sentence} for e in EVENTS],
            }
        }
    },
    "plain.csv": 'video,start,end,sentence\nv_a,0,5.5,"A man, alone."\nv_a,65.5,70,Café time.\n',
    "german.csv": "Meine Daten;;;\r\n;;;\r\nVideo ID;Start (s);End (s);Caption\r\n"
    "v_a;0;5,5;A man, alone.\r\n;;;\r\nv_a;65,5;70;Café time.\r\n",
    "excel.txt": (
        "sentence\tend\tnote\tstart\tvideo\nA man, alone.\t0:05.5\tx\t0:00\tv_a\nCafé time.\t00:01:10\t\t1:05.5\tv_a"
    ).encode("utf-16"),
    "totals.csv": 'video,start,end,sentence\nv_a,0,5.5,"A man, alone."\nv_a,65.5,70,Café time.\nTotal,65.5,75.5,\n',
    "headless.tsv": "v_a\t0\t5.5\tA man, alone.\nv_a\t65.5\t70\tCafé time.\n",
}
WRONG = {
    "empty.json": ("", "is empty"),
    "cut.json": (TEXT[:40], r"line \d+, column \d+"),
    "list.json": ([1], "must map each video"),
    "twice.json": ('{"a": "x", "a": "y"}', "'a' stands twice"),
    "uneven.json": ({"a": {"timestamps": [[0, 1]], "sentences": []}}, "video a: 1 timestamps but 0 sentences"),
    "word.json": ({"a": {"timestamps": [[0, "soon"]], "sentences": ["x"]}}, "video a, event 1: 'soon' is not a time"),
    "nan.json": ('{"a": {"timestamps": [[0, NaN]], "sentences": ["x"]}}', "nan is not a time"),
    "null.json": ({"a": {"timestamps": [[0, 1]], "sentences": [None]}}, "None is not a sentence"),
    "swapped.json": ({"results": {"a": []}}, "holds predictions"),
    "deep.json": ("[" * 100_000, "nested"),
    "long.json": ({"a": {"timestamps": [[0, 1]], "sentences": ["x" * 5001]}}, "limit of 5,000"),
    "many.json": ({"a": {"timestamps": [[0, 1]] * 1001, "sentences": ["x"] * 1001}}, "limit of 1,000"),
    "nul.csv": ("video,start,end,sentence\na,0,1,xy\0\n", "not a text file"),
    "book.xlsx": (b"PK\x03\x04", "save the sheet as CSV"),
    "unquoted.csv": ("video,start,end,sentence\na,0,1,one, two\n", "line 2: more cells"),
    "quote.csv": ('video,start,end,sentence\na,0,1,"open\na,1,2,two\n', "line 2: .*quotes"),
    "units.csv": ("video,start (ms),end (ms),sentence\na,0,1000,x\n", "times in seconds"),
    "marks.csv": ('video,start,end,sentence\na,0.5,"1,234",x\n', "line 2: in '1,234'"),
}


@pytest.mark.parametrize("name", SAME)
def test_an_ordinary_file_reads_like_a_clean_one(name, write):
    assert read_annotations(write(name, SAME[name])).videos["v_a"].events == EVENTS


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_file_is_refused_by_name_and_place(name, write):
    content, message = WRONG[name]
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_annotations(write(name, content))


def test_an_oversized_file_is_refused_unread(tmp_path):
    with (tmp_path / "big.json").open("wb") as file:
        file.truncate(userfiles.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="limit of 512 MiB"):
        read_annotations(tmp_path / "big.json")


def test_repairs_are_counted_in_one_warning(write, caplog):
    video = {"duration": 10, "timestamps": [[8, 6], [3, 3], [-1, 10.1]], "sentences": ["c", "b", "a"]}
    read = read_annotations(write("odd.json", {"x": video}))
    assert read.videos["x"].events == (Event(0, 10.1, "a"), Event(3, 3, "b"), Event(6, 8, "c"))
    assert read.paragraphs["x"] == "c b a"
    (warning,) = caplog.messages
    assert warning.count(": 1") == 5


def test_every_real_file_loads_whole(shared, caplog):
    paths = [*shared.glob("data/*/annotations/*.json"), *shared.glob("data/youcook2-stills/*.json")]
    assert len(paths) >= 15
    for path in paths:
        caplog.clear()
        raw = json.loads(path.read_text())
        raw, read = raw.get("database", raw), read_annotations(path)
        assert list(read.videos) == list(raw) and len(caplog.messages) <= 1
        events = [len(v.get("sentences", v.get("annotations"))) if isinstance(v, dict) else 0 for v in raw.values()]
        assert [len(video.events) for video in read.videos.values()] == events


def test_the_official_youcook2_file_splits_like_its_conversions(shared):
    folder = shared / "data/youcook2/annotations"
    for split in ("train", "val"):
        official = read_annotations(folder / "yc2_annotations_trainval.json", split)
        assert official == read_annotations(folder / f"yc2_{split}_anet_format.json")


words = st.text(st.characters(categories=["L", "N", "P", "S"], max_codepoint=0x24F), min_size=1, max_size=8)
times = st.integers(0, 500_000).map(lambda hundredths: hundredths / 100)
events = st.lists(
    st.tuples(times, times, st.lists(words, min_size=1, max_size=5).map(" ".join)),
    min_size=1,
    max_size=5,
    unique_by=lambda event: event[:2],  # in a table, a repeated span is another annotator's
)
reuses_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@reuses_folder
@given(
    st.dictionaries(st.from_regex(r"[-_a-zA-Z0-9]{3,11}", fullmatch=True), events, min_size=1, max_size=4),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from([str, lambda t: str(t).replace(".", ","), lambda t: f"{int(t // 60)}:{t % 60:05.2f}"]),
)
def test_a_table_reads_like_its_json(write, videos, delimiter, encoding, spell):
    table = io.StringIO()
    rows = [[name, spell(start), spell(end), text] for name, each in videos.items() for start, end, text in each]
    csv.writer(table, delimiter=delimiter).writerows([["video", "start", "end", "sentence"], *rows])
    as_json = {
        name: {"timestamps": [e[:2] for e in each], "sentences": [e[2] for e in each]} for name, each in videos.items()
    }
    read, from_table = (
        read_annotations(write(*file)) for file in (("a.json", as_json), ("a.csv", table.getvalue().encode(encoding)))
    )
    assert from_table.videos == read.videos
    assert from_table.paragraphs == {n: " ".join(e.sentence for e in v.events) for n, v in read.videos.items()}
    for name, video in read.videos.items():
        assert [event.start for event in video.events] == sorted(min(event[:2]) for event in videos[name])


@reuses_folder
@given(st.data(), st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]))
def test_short_text_reads_the_same_in_every_encoding(write, data, encoding):
    words = ["a", "Café", "Größe", "“so”", "it’s", "–", "€5", "½", "$%&#@!~^"]
    words += [] if encoding == "cp1252" else ["視頻", "мир", "😀", "łódź"]
    text = '{"a": "' + " ".join(data.draw(st.lists(st.sampled_from(words), min_size=1, max_size=4))) + '"}'
    assert userfiles.read_text(write("a.json", text.encode(encoding))) == text


keys = st.sampled_from(["a", "timestamps", "sentences", "sentence", "timestamp", "duration", "annotations", "results"])
anything = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
)


@reuses_folder
@given(anything.map(lambda value: json.dumps({"a": value})) | st.binary(max_size=60), st.sampled_from(["json", "csv"]))
def test_any_file_is_read_or_refused_by_name(write, content, suffix):
    for reader in (read_annotations, read_predictions):
        try:
            assert reader(write(f"any.{suffix}", content))
        except InputError as error:
            assert f"any.{suffix}" in str(error)


def test_ids_match_with_or_without_their_prefix():
    assert match_ids(["v_a", "b", "v_v_c", "v_d", "e"], ["a", "v_b", "v_c", "v_d", "d"]) == {
        "v_a": "a",
        "b": "v_b",
        "v_v_c": "v_c",
        "v_d": "v_d",
    }


@pytest.mark.parametrize(
    "content",
    [
        {
            "version": "1",
            "results": {"a": [{"sentence": "x", "timestamp": [2, 3]}, {"sentence": "y", "timestamp": [10, 11]}]},
        },
        {"a": [{"sentence": "y", "timestamp": ["10", "11"]}, {"sentence": " x\n", "timestamp": ["2", "3"]}]},
        {"a": [{"sentence": "x", "timestamp": [2, 9]}, {"sentence": "y", "timestamp": [2, 3]}]},
        {"results": {"a": [{"sentence": "x"}, {"sentence": "y"}]}},
        {"a": ["x", "y"]},
    ],
)
def test_predictions_in_every_usual_form(content, write):
    assert read_predictions(write("p.json", content)) == {"a": ["x", "y"]}


def test_predictions_with_some_times_missing_are_refused(write):
    with pytest.raises(InputError, match="video a: only some"):
        read_predictions(write("p.json", {"a": [{"sentence": "x"}, {"sentence": "y", "timestamp": [0, 1]}]}))


@pytest.mark.parametrize(
    ("heading", "cells", "duration"),
    [
        ("Duration (s)", ("60", "60"), 60),
        ("video_duration", ("1:00", ""), 60),
        ("duration", ("5", "20"), None),  # each event's length
        ("duration", ("60", "70"), None),
        ("duration", ("12", "12"), None),
        ("duration", ("a minute", "a minute"), None),
    ],
)
def test_a_column_of_durations_counts_where_it_is_the_videos_length(heading, cells, duration, write):
    text = f"video,start,end,sentence,{heading}\na,0,5,one,{cells[0]}\na,10,30,two,{cells[1]}\n"
    assert read_annotations(write("a.csv", text)).videos["a"].duration == duration
