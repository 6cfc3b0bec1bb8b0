"""Speech: from transcripts, from subtitles, and from a video's sound."""

import numpy as np
import pytest
from tiny_networks import save_tiny, save_tiny_whisper
from videos import write_clock, write_with_sound

from vltint import Event, InputError
from vltint.config import ExtractorSettings
from vltint.config.streams import StreamSettings
from vltint.data.sound import read_sound
from vltint.data.video import VideoFile
from vltint.features.speech import Transcriber
from vltint.features.store import without_environment
from vltint.features.streams.alignment import aligned
from vltint.features.streams.finding import places
from vltint.features.streams.reading import content_of


def heard(path, duration=8):
    return aligned(without_environment(duration, 4), {"speech": content_of(path)})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_transcript_is_spread_over_the_video_in_its_order(write, encoding):
    features = heard(write("a.TXT", "Chop the onion,\r\n\r\nfry the the café oil.\r\n".encode(encoding)))
    assert features.passage("speech", Event(3, 6), 2) == ("the onion", "fry the the", "café oil")
    assert features.labels["speech"] == [["chop", "the"], ["onion", "fry"], ["the"], ["café", "oil"]]


def test_subtitles_keep_their_times(write):
    cues = "WEBVTT\n\n00:00.000 --> 00:01.000\nchop the onion\n\n00:06.000 --> 00:08.000\nfry it\n"
    features = heard(write("a.vtt", cues))
    assert features.passage("speech", Event(2, 7), 9) == ("chop the onion", "fry", "it")


@pytest.mark.parametrize("text", ["0:01\nchop\n0:04\nfry", "[00:00.000 --> 00:02.000] chop"])
def test_times_in_a_transcript_are_not_read_as_words(write, text):
    with pytest.raises(InputError, match="has times"):
        content_of(write("a.txt", text))


def test_a_folders_txt_files_count_only_where_it_has_no_others(write, tmp_path):
    def found():
        with places(StreamSettings(files=[str(tmp_path)]), ["a"]) as (by_video, _):
            return by_video["a"].where

    assert str(write("a.txt", "chop")) == found()
    assert str(write("a.srt", "")) == found()


def test_sound_that_begins_late_keeps_its_time(tmp_path):
    sound = read_sound(VideoFile(write_with_sound(tmp_path / "a.mkv", loud=(3, 4), offset=2)), 16_000)
    assert np.flatnonzero(np.abs(sound) > 0.1)[[0, -1]] / 16_000 == pytest.approx([3, 4], abs=0.15)


def test_whisper_gives_words_with_their_times_and_none_where_there_is_silence(tmp_path):
    transcriber = Transcriber(ExtractorSettings(speech=save_tiny_whisper(tmp_path / "w", ["chop", "onions"])))
    track, duration = transcriber.transcribe(write_with_sound(tmp_path / "a.mp4", seconds=64, loud=(29, 64)))
    assert (track.words, duration) == ([["chop", "onions"]] * 2, 64)
    assert track.arrays["spans"] == pytest.approx(np.array([[30, 32], [60, 62]]))
    for silent in (write_with_sound(tmp_path / "b.mp4", loud=(0, 0)), write_clock(tmp_path / "c.mp4", rate=1)):
        assert transcriber.transcribe(silent)[0].words == []


def test_sound_that_whisper_takes_for_no_speech_gives_no_words(tmp_path):
    settings = ExtractorSettings(speech=save_tiny_whisper(tmp_path / "w", ["thanks"], hears_speech=False))
    assert Transcriber(settings).transcribe(write_with_sound(tmp_path / "a.mp4"))[0].words == []


def test_a_sentence_that_loops_is_taken_for_invented(tmp_path):
    settings = ExtractorSettings(speech=save_tiny_whisper(tmp_path / "w", ["thanks"]))
    assert Transcriber(settings).transcribe(write_with_sound(tmp_path / "a.mp4", 64, (0, 64)))[0].words == []


def test_another_kind_of_network_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"extractors\.speech: .* is a bert model"):
        Transcriber(ExtractorSettings(speech=save_tiny("bert", tmp_path))).require_network()
