"""Other systems' files give what the field's own format gives."""

import json

import pytest

import vltint
from vltint.data import read_annotations, read_predictions
from vltint.data.predictions import load_predictions

EVENTS = [("7", 4, 8.5, "he stops, at last."), ("7", 0, 4, "a man runs."), ("b", 1, 2, "a dog sits.")]
ORDERED = {"7": ["a man runs.", "he stops, at last."], "b": ["a dog sits."]}


def lines(records):
    return "\r\n\r\n".join(map(json.dumps, records))


def by_video(make):
    return {name: make([event[1:] for event in EVENTS if event[0] == name]) for name in ORDERED}


RECORDS = [{"Video ID": v, "start_time": s, "End": e, "text": t, "id": n} for n, (v, s, e, t) in enumerate(EVENTS)]
TIMED = {
    "caption.json": by_video(lambda events: [{"timestamp": [s, e], "caption": t} for s, e, t in events]),
    "segment.json": by_video(lambda es: [{"segment": [s, e], "description": t} for s, e, t in es]),
    "records.json": RECORDS,
    "wrapped.json": {"predictions": RECORDS},
    "records.jsonl": lines(RECORDS),
    "lines.json": lines(RECORDS),
    "videos.jsonl": lines(
        {"vid": name, "sentences": [t for *_, t in es], "timestamps": [e[:2] for e in es]}
        for name, es in by_video(list).items()
    ),
    "timechat.json": [
        {"vname": name, "prompt": "Describe.", "generated_cap": text}
        for name, text in by_video(lambda es: " ".join(f"{s} - {e} seconds, {t}" for s, e, t in es)).items()
    ],
    "table.csv": "My run\n\nvideo_id;start;end;Prediction\n" + "".join(f"{v};{s};{e};{t}\n" for v, s, e, t in EVENTS),
    "pandas.csv": ",vid,timestamp,caption\n" + "".join(f'0,{v},"[{s}, {e}]","{t}"\n' for v, s, e, t in EVENTS),
    "bare.tsv": "".join(f"{v}\t{s}\t{e}\t{t}\n" for v, s, e, t in EVENTS),
}
UNTIMED = {
    "coco.json": [{"image_id": 7 if v == "7" else v, "caption": t} for v, ts in ORDERED.items() for t in ts],
    "lists.jsonl": lines({"video": name, "captions": texts} for name, texts in ORDERED.items()),
    "mapped.jsonl": lines({name: texts} for name, texts in ORDERED.items()),
    "table.csv": "ID,Caption\n" + "".join(f'{v},"{t}"\n' for v, ts in ORDERED.items() for t in ts),
}


@pytest.mark.parametrize("name", TIMED)
def test_timed_events_as_predictions_and_as_annotations(name, write):
    path = write(name, TIMED[name])
    assert read_predictions(path) == ORDERED
    assert [said.span for said in load_predictions(path).videos["7"]] == [(4, 8.5), (0, 4)]
    assert [(e.start, e.end, e.sentence) for e in read_annotations(path).videos["7"].events] == [
        event[1:] for event in EVENTS[1::-1]
    ]


@pytest.mark.parametrize("name", UNTIMED)
def test_texts_without_times_are_a_predictions_sentences_and_an_annotations_references(name, write):
    path = write(name, UNTIMED[name])
    assert read_predictions(path) == ORDERED
    annotations = read_annotations(path)
    assert [annotations.paragraphs["7"], *annotations.alternatives["7"]] == ORDERED["7"]


def test_several_references_in_one_file_score_as_several_files():
    first, second = {"a": "a man runs fast", "b": "a dog sits down"}, {"a": "someone is running", "b": "the dog rests"}
    said = {"a": "a man is running", "b": "the dog sits down"}
    coco = {"annotations": [{"image_id": name, "caption": file[name]} for file in (first, second) for name in file]}
    expected = vltint.score(said, [first, second])
    assert vltint.score(said, {name: [first[name], second[name]] for name in first}) == expected
    assert vltint.score([{"id": name, "answer": text} for name, text in said.items()], coco) == expected


def test_a_duration_in_a_sentence_is_no_time(write):
    said = {"a": ["boil it for 10 - 15 seconds, then stir"]}
    assert read_predictions(write("p.json", said)) == said


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("p.json", [{"id": "a", "answer": "true", "pred": "said"}], "could be 'answer' or 'pred'"),
        ("p.csv", "video,caption,prediction\na,true,said\n", "could be 'caption' or 'prediction'"),
        ("p.csv", "video,start_frame,end_frame,caption\na,0,30,said\n", "'start_frame' looks like a time"),
        ("p.json", [{"id": "a", "start": 3, "caption": "said"}], "needs both a start and an end"),
        ("p.json", [{"name": "a", "caption": "said"}], "record 1: 'video_id' is missing"),
        ("p.jsonl", '{"id": "a", "text": "x"}\n\n{"id": "b", "text": }', "line 3, column 21"),
    ],
)
def test_unclear_files_are_refused_with_the_cause(name, content, message, write):
    with pytest.raises(vltint.InputError, match=message):
        read_predictions(write(name, content))
