"""What yt-dlp and Whisper write by default."""

import re

import pytest

from vltint import InputError
from vltint.config.streams import StreamSettings
from vltint.data import Event, read_annotations
from vltint.data.fields import VIDEO_SUFFIXES
from vltint.data.folders import match_files
from vltint.features.streams.finding import places

LINES = [(0, 3, "now weigh the flour"), (3, 7, "and knead it"), (7, 9, "and knead it"), (9, 12, "then bake")]


def clock(time, mark):
    return f"00:00:{time:06.3f}".replace(".", mark)


def subtitles(cues, mark="."):
    numbered = enumerate(cues, 1)
    return "WEBVTT\n\n" * (mark == ".") + "".join(
        f"{n}\n{clock(s, mark)} --> {clock(e, mark)}\n{t}\n\n" for n, (s, e, t) in numbered
    )


def rolling(mark):
    cues, above = [], " "
    for start, end, line in LINES:
        cues += [(start, end - 0.01, f"{above}\n{line}"), (end - 0.01, end, f"{line}\n ")]
        above = line
    return subtitles(cues, mark)


@pytest.mark.parametrize(("name", "text"), [("vtt", rolling(".")), ("srt", rolling(",")), ("vtt", subtitles(LINES))])
def test_each_spoken_line_is_one_event(name, text, write):
    (video,) = read_annotations(write(f"Bread [aB3_-x].en.{name}", text)).videos.values()
    assert video.events == tuple(Event(*line) for line in LINES)


def test_a_folder_of_downloads_and_transcripts_is_a_stream(write, tmp_path):
    segments = [{"id": 0, "start": s, "end": e, "text": f" {t}", "tokens": [1, 2]} for s, e, t in LINES]
    whisper = {"text": " ".join(line[2] for line in LINES), "segments": segments, "language": "en"}
    write("s/Bread, part 1 [one].en.vtt", rolling("."))
    write("s/Bread, part 1 [one].info.json", {"title": "Bread"})
    for name in ("two", "Rolls [three]"):
        write(f"s/{name}.json", whisper)
    for suffix, text in (("srt", subtitles(LINES, ",")), ("vtt", subtitles(LINES)), ("txt", whisper["text"])):
        write(f"s/Rolls [three].{suffix}", text)
    with places(StreamSettings(files=str(tmp_path / "s")), ["v_one", "two", "three"]) as (found, _):
        tracks = [place.load() for place in found.values()]
    assert [track.words for track in tracks] == [[line[2].split() for line in LINES]] * 3
    assert all(track.arrays["spans"].round(3).tolist() == [list(line[:2]) for line in LINES] for track in tracks)
    write("s/Bread, part 1 [one].de.vtt", subtitles(LINES))
    with pytest.raises(InputError, match="could be any of"), places(StreamSettings(files=str(tmp_path / "s")), ["one"]):
        pass


def test_a_video_is_found_by_the_id_after_its_title():
    files = ["A loaf [HD] [aB3].mp4", "x/Tyres [-q_7].webm", "Take [1].mp4", "1.mp4"]
    assert match_files(["aB3", "v_-q_7", "1"], files, VIDEO_SUFFIXES) == {
        "aB3": files[:1],
        "v_-q_7": files[1:2],
        "1": files[3:],
    }


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (["loaf/1.png", "loaf/2.png"], "loaf is a folder of pictures.*ffmpeg -framerate"),
        (["Bread-loaf.mp4"], "Bread-loaf.mp4"),
    ],
)
def test_init_names_what_it_found_in_place_of_a_video(files, message, write, cli, tmp_path):
    for name in files:
        write(f"videos/{name}", "x")
    table = write("a.csv", "video,start,end,sentence\nloaf,0,5,she kneads")
    error = cli("init", tmp_path / "w", "--videos", tmp_path / "videos", "--train", table, "--val", table)[2]
    assert re.search(message, error)
