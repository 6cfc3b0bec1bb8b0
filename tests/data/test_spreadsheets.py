"""Tables, workbooks and subtitles as people and their tools save them."""

import datetime

import openpyxl
import pytest

import vltint
from vltint import InputError
from vltint.data import Event, Video, read_annotations, read_predictions
from vltint.data.fields import VIDEO_SUFFIXES
from vltint.data.folders import match_files

EVENTS = (Event(0, 65, "a cook rinses a leek"), Event(65, 70.5, "she slices it"))
ROWS = "soup,0:00,1:05,a cook rinses a leek\nsoup,1:05,1:10.5,she slices it\n"
HEADER = "video,start,end,sentence\n"


@pytest.mark.parametrize(
    "header",
    [
        "video_path,Start (mm:ss),End (mm:ss),Captions",
        "youtube_id,start_timestamp,stop_timestamp,narration",
        "File,Begin Time - hh:mm:ss.ms,End Time - hh:mm:ss.ms,description",
        "video,start,end,sentence,description,video_path,start_frame",
    ],
)
def test_usual_headings_are_known(header, write):
    assert read_annotations(write("a.csv", f"{header}\n{ROWS}")).videos["soup"].events == EVENTS


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ("video,start,end,words", "no column is named 'sentence'.*'words'"),
        ("film,in,out,words", "no column is named 'video' or 'sentence'"),
        ("video,start (frames),end,sentence", "needs both a start and an end.*'start .frames.'"),
    ],
)
def test_a_refused_header_names_its_fault(header, message, write):
    with pytest.raises(InputError, match=message):
        read_annotations(write("a.csv", f"{header}\n{ROWS}"))


def test_no_heading_wins_over_another_that_has_sentences(write):
    with pytest.raises(InputError, match="could be 'sentence' or 'description'"):
        read_annotations(write("a.csv", "video,start,end,sentence,description\nsoup,0,5,he stirs it,she tastes it"))


def test_rows_are_sorted_and_the_data_sets_json_is_not(write, caplog):
    rows = "".join(reversed(ROWS.splitlines(keepends=True)))
    records = [{"video_id": "soup", "start": e.start, "end": e.end, "caption": e.sentence} for e in EVENTS[::-1]]
    for path in (write("a.csv", HEADER + rows), write("a.json", records)):
        assert read_annotations(path).paragraphs["soup"] == "a cook rinses a leek she slices it"
    read = read_annotations(write("b.json", {"soup": {"timestamps": [[5, 9], [0, 5]], "sentences": ["b", "a"]}}))
    assert read.paragraphs["soup"] == "b a" and "references keep the file's order" in caplog.messages[-1]


@pytest.mark.parametrize(
    ("rows", "references"),
    [
        (["0,5,a,", "0,5,x,", "5,9,b,", "5,9,y,"], ["a b", "x y"]),
        (["0,5,a,1", "0,4,x,2", "5,9,b,1", "4,9,y,2"], ["a b", "x y"]),
        (["0,5,a,1", "0,5,x,2", "5,9,b,3", "5,9,y,4"], ["a b", "x y"]),
        (["0,5,a,1", "5,9,b,2"], ["a b"]),
        (["0,5,a,1", "0,5,b,1"], ["a b"]),
    ],
)
def test_each_annotator_is_a_reference(rows, references, write):
    header = HEADER.strip() + (",note" if rows[0].endswith(",") else ",Annotator")
    read = read_annotations(write("a.csv", "\n".join([header, *(f"v,{row}" for row in rows)])))
    assert [read.paragraphs["v"], *read.alternatives.get("v", [])] == references
    assert [event.sentence for event in read.videos["v"].events] == ["a", "b"]


@pytest.mark.parametrize("read", [read_annotations, read_predictions])
@pytest.mark.parametrize("other", ["Soup", "soup.", "soup.MP4", "\uff53oup", "soap"])
def test_one_id_in_two_spellings_is_reported(read, other, write, caplog):
    read(write("a.csv", HEADER + f"soup,0,5,a\n{other},5,9,b"))
    assert (f"'soup' and '{other}' count as two videos" in caplog.text) == (other != "soap")


def test_a_span_that_is_repeated_now_and_then_is_reported(write, caplog):
    assert read_annotations(write("a.csv", HEADER + "v,0,5,a\nv,0,5,b\nv,5,9,c")).paragraphs["v"] == "a b c"
    assert "same start and end" in caplog.text


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,0,0.000752,x\na,0.000752,8.1E-4,y", "fraction of a day"),
        ("#NAME?,0,5,x", "spreadsheet's error"),
        ("a,0,5,#VALUE!", "spreadsheet's error"),
        ("1.23457E+15,0,5,x", "a long number"),
        ("=-abc,0,5,x", "a formula"),
        ("a,0,01.05.2026,x", "made it a date"),
        ("a,0,1-May,x", "made it a date"),
        ("a,12:00:00 AM,12:00:05 AM,x", "made it a date or an hour"),
        ("a,0,46143,x\na,2,4,y", "took for a date"),
        ("a,23:10,25:30:00,x", "took for hours"),
    ],
)
def test_a_spreadsheets_damage_is_named(rows, message, write):
    for reader in (read_annotations, read_predictions):
        with pytest.raises(InputError, match=f"line 2: .*{message}"):
            reader(write("a.csv", HEADER + rows))


def test_ids_survive_a_spreadsheet_and_a_path():
    ids, files = ["7", "C:\\clips\\b.mp4", "/data/x/c.mp4", "d"], ["007.mp4", "b.mp4", "y/c.mp4", "d.MTS", "d.mp4"]
    assert match_files(ids, files, VIDEO_SUFFIXES) == {"7": ["007.mp4"], ids[1]: ["b.mp4"], "d": ["d.mp4"]}
    assert vltint.score({"b": "a dog runs"}, {"clips/b.mp4": "a dog runs"})["R"] == 100


def test_a_workbook_reads_as_it_shows(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the video"])
    for name in ("Train", "Val"):
        sheet = book.create_sheet(name)
        rows = [
            ["soup", 0, datetime.time(1, 5), EVENTS[0].sentence],
            [],
            ["soup", 65, datetime.time(0, 1, 10, 500_000)],
        ]
        for row in (["My captions"], ["Video", "Start", "End", "Caption"], *rows):
            sheet.append(row)
        sheet["C3"].number_format, sheet["C5"].number_format, sheet["D5"] = "h:mm", "mm:ss.0", EVENTS[1].sentence
    book.save(tmp_path / "both.XLSX")
    assert read_annotations(tmp_path / "both.XLSX", "val").videos["soup"].events == EVENTS
    with pytest.raises(InputError, match="several sheets"):
        read_annotations(tmp_path / "both.XLSX")
    del book["Val"]
    book.save(tmp_path / "one.xlsx")
    assert read_predictions(tmp_path / "one.xlsx") == {"soup": [event.sentence for event in EVENTS]}


def test_a_folder_of_subtitles_is_annotations(tmp_path, write):
    srt = "1\r\n00:00:00,000 --> 00:01:05,000\r\na cook <i>rinses</i>\r\na leek\r\n\r\n"
    write("s/soup.en.srt", (srt + "2\r\n00:01:05,000 --> 00:01:10,500\r\nshe slices it").encode("utf-16"))
    write("s/deep/ride.VTT", "WEBVTT\n\n00:01.000 --> 00:02.000\na boy &amp; a bike\n")
    read = read_annotations(tmp_path / "s").videos
    assert read["soup"].events == EVENTS and read["ride"].events == (Event(1, 2, "a boy & a bike"),)
    write("s/soup.de.srt", srt)
    with pytest.raises(InputError, match="both for the video 'soup'"):
        read_annotations(tmp_path / "s")


@pytest.mark.parametrize(
    ("factor", "cause"),
    [(1000, "milliseconds"), (25, "frame numbers"), (60, "01:05:00"), (1 / 86400, "of a day"), (1 / 60, "minutes")],
)
@pytest.mark.parametrize("length", [12, 600])
def test_another_unit_is_named(factor, cause, length):
    from vltint.data.units import require_seconds

    def videos(factor):
        events = tuple(Event(third * length * factor / 3, (third + 1) * length * factor / 3) for third in range(3))
        return [Video(name, None, events) for name in "ab"]

    require_seconds(videos(1), dict.fromkeys("ab", length), "a.csv")
    with pytest.raises(InputError, match=f"a.csv: .*{cause}"):
        require_seconds(videos(factor), dict.fromkeys("ab", length), "a.csv")


@pytest.mark.parametrize(
    "references",
    ["rows-out-of-order/refs.csv", "two-annotators/refs.csv"]
    + [f"unknown-heading/{name}" for name in ("narrations.csv", "elan.txt", "soup.srt")],
)
def test_real_layouts_give_perfect_predictions_100(references, shared):
    path = shared / "cases" / references
    scores = vltint.score(path.with_name("pred.json"), path)
    assert (scores["B@4"], scores["R"]) == pytest.approx((100, 100))
