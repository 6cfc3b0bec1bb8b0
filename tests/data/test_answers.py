"""A language model's answers, of which markup and times are never scored as words."""

import json

import pytest

import vltint
from vltint.data.reader import read_answer

A, B = "A baker weighs 2 cups of flour.", "She kneads it for 10 - 15 seconds, then rests."
EVENTS = [(A, (0, 20)), (B, (20, 65.5))]
OBJECTS = [
    {"start_time": "00:00", "end_time": "00:20", "description": A},
    {"start_time": 20, "end_time": 65.5, "description": B},
]


@pytest.mark.parametrize(
    "answer",
    [
        f"0 - 20 seconds, {A} 20 - 65.5  seconds, {B}",
        f"0.0-20.0s: {A}\n20.0-65.5s: {B}",
        f"From 00:00 to 00:20, {A} From 00:20 to 01:05.5, {B}",
        f"from 0 to 20, {A} from 20 to 65.5, {B}",
        f"Between 0 and 20 seconds, {A} Between 20 and 65.5 seconds, {B}",
        f"<0.0 - 20.0> {A} <20.0 - 65.5> {B}",
        f"From <0> to <20>, {A} From <20> to <65.5>, {B}",
        f"<0.0><20.0> {A} <20.0><65.5> {B}",
        f"[0, 20] {A}\n[20, 65.5] {B}",
        f"[00:00:00 --> 00:00:20] {A}\n[00:00:20 --> 00:01:05,500] {B}",
        f"Here they are:\n\n1. **0:00 \u2013 0:20**: {A}\n2. **0:20 \u2013 1:05.5**: {B}\n\nAsk for more.",
        f"### Events\n- Event 1 (0s - 20s): {A}\n- Event 2 (20s - 65.5s): {B}",
        f"| Time | Event |\n|---|---|\n| 0:00-0:20 | {A} |\n| 0:20-1:05.5 | {B} |",
        f"{A[:-1]}, from 00 to 20. {B[:-1]}, from 20 to 65.5.",
        f"{A} (0s - 20s) {B} (20s - 65.5s)",
        f"{A[:-1]} [0:00-0:20].\n{B[:-1]} [0:20-1:05.5].",
        f"```json\n{json.dumps(OBJECTS, indent=1)}\n```",
        f"The events are: {json.dumps({'events': OBJECTS})}<|im_end|>",
        f"<think>Is it 5 - 9 seconds, or not?</think><answer>{OBJECTS}</answer>",
        json.dumps([*OBJECTS, OBJECTS[0]])[:-30],
        json.dumps([{"event": A, "timestamps": "from 0 to 20"}, {"event": B, "timestamps": "from 20 to 65.5"}]),
        f"<time>0 - 20</time> {A} <time>20 - 65.5</time> {B}",
        f"Start: 0s, End: 20s, Description: {A} Start: 20s, End: 65.5s, Description: {B}",
        f"**Timestamp:** 0:00 - 0:20\n**Caption:** {A}\n\n**Timestamp:** 0:20 - 1:05.5\n**Caption:** {B}",
        f"0-20 {A}\n20-65.5 {B}",
        f"0m0s - 0m20s: {A}\n0m20s - 1m5.5s: {B}",
        f"From 0s to 20s, {A} From 20s to 1 min 5.5 s, {B}",
        f"{A} (0m00s-0m20s) {B} (0m20s-1m05.5s)",
        json.dumps({"0-20": A, "20-65.5": B}),
    ],
)
def test_events_are_read_with_their_times(answer):
    assert read_answer(answer, "here", set()) == EVENTS


@pytest.mark.parametrize(
    "answer",
    [
        f"<think>\nFirst the frames.\n</think>\n\n{A} {B}",
        f"First the frames.\n</think>\n{A} {B}",
        f"<THINKING>Hm.</THINKING> {A} {B}</s><pad><pad>",
        f"<start> {A} <end> <start> {B} <end>",
        f"[CLS] {A} {B} [SEP]",
        f"USER: <video>\nDescribe it. ASSISTANT: {A} {B}",
        f"<|im_start|>user\nDescribe it.<|im_end|>\n<|im_start|>assistant\n{A} {B}<|im_end|>",
        f"Here is a description:\n\n* **{A}**\n* {B}",
        f"1. {A} 2. {B}",
        f"\x1b[1;32m{A}\x1b[0m {B}",
        f"Answer: {A}\\n{B}",
        f"<time=0> {A} <time=20> {B}",
        f"<SUMMARY>I will look.</SUMMARY><CONCLUSION>{A} {B}</CONCLUSION>",
        f"00:20 {B}\n00:00 {A}",
        f"1m20s: {B}\n0m40s: {A}",
        json.dumps({"caption": f"{A} {B}"}),
    ],
)
def test_markup_is_taken_out_and_named(answer):
    assert read_answer(answer, "here", removed := set()) == [(f"{A} {B}", None)] and removed


@pytest.mark.parametrize(
    "text",
    [
        "2 to 3 cups of flour go in. Bake it 20 - 25 minutes.",
        "He counts from 1 to 10.",
        "He gives his answer: no.",
        "Heat the milk (30-60 seconds).",
        "The score is 3-1, and then 4-1.",
        "A clock shows 10:30 and a man leaves.",
        "A man holds a <unk> and an [UNK], 5 < 6 and 7 > 2.",
        'The words: "stop" appear on a sign [in red].',
        "His assistant hands him 2 * 4 boards.",
    ],
)
def test_ordinary_text_stays_as_it_is(text):
    assert read_answer(text, "here", removed := set()) == [(text, None)] and not removed


def test_thinking_that_never_ends_is_no_answer():
    assert read_answer(f"<think>{A}", "here", set()) == [("", None)]


def test_events_without_full_stops_are_parted_by_their_times():
    said = read_answer("0 - 4 seconds, he stirs 4 - 9 seconds, he tastes", "here", set())
    assert said == [("he stirs", (0, 4)), ("he tastes", (4, 9))]


def test_what_was_removed_is_said_once(caplog):
    said = dict.fromkeys("abc", f"<think>Hm.</think> <s>{A}</s>")
    assert vltint.score(said, dict.fromkeys("abc", A), metrics="R")["R"] == 100
    assert [message.rpartition(": ")[2] for message in caplog.messages] == ["reasoning; tags and special tokens."]


def test_the_data_sets_sentences_hold_no_markup(shared):
    for path in shared.glob("data/*/annotations/*.json"):
        content, removed = json.loads(path.read_text()), set()
        for video in content.values():
            for text in video.get("sentences", ()) if isinstance(video, dict) else [video]:
                assert read_answer(text, "here", removed) and not removed, text
