"""A file is read if it has one reading, and is refused with the cause if it has more."""

import csv
import io
import json
import random

import openpyxl
import pytest

import vltint
from vltint import InputError
from vltint.data import read_annotations, read_predictions

SPANS = [[0, 20], [20, 65], [65, 150]]
TRUE = {
    "loaf": [
        "A baker weighs flour on a scale.",
        "She kneads the dough with both hands.",
        "The loaf goes into an oven.",
    ],
    "tyre": ["A boy turns his bike over.", "He levers the tyre off its rim.", "A patch is pressed on the tube."],
    "pond": ["Two men drain a garden pond.", "One of them nets the last fish.", "They scrub the liner clean."],
}
SAID = {
    "loaf": ["A baker pours flour on a scale.", "She folds the dough, with care.", "She folds the dough, with care."],
    "tyre": ["A boy turns a bike around.", "He pulls the tyre off its rim.", "A patch is put on."],
    "pond": ["Men drain a pond.", "One of them holds the fish.", "They wash the liner clean."],
}
REFERENCES = {name: {"duration": 150, "timestamps": SPANS, "sentences": texts} for name, texts in TRUE.items()}
METRICS = ["B@4", "C", "R", "R@4"]


def scores(predictions, references=REFERENCES, **options):
    figures = vltint.score(predictions, references, metrics=METRICS, **options)
    return [round(figures[name], 6) for name in METRICS]


RIGHT, PERFECT = scores(SAID), [100, 1000, 100, 0]

IDS = ["video_id", "vid", "Video Name", "videoId", "image_id", "file_name", "ID"]
TEXTS = ["sentence", "Caption", "text", "pred", "model_output", "generated_text", "answer", "response", "description"]
TIMES = [
    lambda s, e: {"timestamp": [s, e]},
    lambda s, e: {"ts": [s, e]},
    lambda s, e: {"time_span": f"{s}-{e}"},
    lambda s, e: {"Segment": f"{s // 60}:{s % 60:02} - {e // 60}:{e % 60:02}"},
    lambda s, e: {"start": s, "end": e},
    lambda s, e: {"startTime": f"{s}s", "endTime": f"{e}s"},
    lambda s, e: {"t_start": s, "t_end": e},
]
OTHERS = {
    "score": lambda draw, name: draw.random(),
    "prompt": lambda draw, name: "Describe what happens in this video.",
    "title": lambda draw, name: f"All about the {name} of today",
    "gt_sentence": lambda draw, name: draw.choice(TRUE[name]),
    "reference": lambda draw, name: " ".join(TRUE[name]),
    "model": lambda draw, name: "our best model yet",
    "caption_id": lambda draw, name: draw.randrange(1000),
    "size": lambda draw, name: [480, 640],
    "task": lambda draw, name: "captioning",
    "created": lambda draw, name: "2026-03-04",
}


def any_file(draw, folder, spoil=None):
    """SAID in some layout and format. `spoil` adds fields to each record."""
    id_key, text_key, times = draw.choice(IDS), draw.choice(TEXTS), draw.choice(TIMES)
    others = draw.sample(list(OTHERS), draw.randrange(5))
    shape = draw.choice(["timed", "timed", "sentences", "paragraph", "lists", "answer"])
    records = []
    for name, texts in draw.sample(list(SAID.items()), 3):
        events = draw.sample(list(zip(SPANS, texts, strict=True)), 3)
        fields = {
            "timed": [{text_key: text, **times(*span)} for span, text in events],
            "sentences": [{text_key: text} for text in texts],
            "paragraph": [{text_key: " ".join(texts)}],
            "lists": [{text_key: [text for _, text in events], "timestamps": [span for span, _ in events]}],
            "answer": [{text_key: "\n".join(f"{s} - {e} seconds, {text}" for (s, e), text in events)}],
        }[shape]
        for each in fields:
            record = {id_key: name, **each, **{key: OTHERS[key](draw, name) for key in others}}
            record |= spoil(name, text_key, id_key) if spoil else {}
            records.append(dict(draw.sample(list(record.items()), len(record))))
    form = draw.choice(["json", "jsonl", "wrapped", "csv", "xlsx", *["map"] * (not spoil)])
    path = folder / f"said.{form if form in ('jsonl', 'csv', 'xlsx') else 'json'}"
    rows = [list(records[0]), *([str(record[key]) for key in records[0]] for record in records)]
    if form == "xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(path)
        return path
    csv.writer(table := io.StringIO(), delimiter=draw.choice(",;\t")).writerows(rows)
    by_id = {name: [{k: v for k, v in r.items() if k != id_key} for r in records if r[id_key] == name] for name in SAID}
    text = {
        "json": json.dumps(records),
        "jsonl": "\n".join(map(json.dumps, records)),
        "wrapped": json.dumps({"version": "1", draw.choice(["results", "predictions", "data"]): records}),
        "map": json.dumps(draw.choice([by_id, {"results": by_id}])),
        "csv": table.getvalue(),
    }[form]
    path.write_bytes(text.encode(draw.choice(["utf-8", "utf-8-sig", "utf-16"])))
    return path


def test_every_form_gives_the_same_scores(tmp_path):
    assert RIGHT[0] < 60 and RIGHT[3] > 0
    for seed in range(300):
        assert scores(any_file(random.Random(seed), tmp_path)) == RIGHT, seed


@pytest.mark.parametrize(
    "spoil",
    [
        lambda name, text_key, id_key: {"paragraph": " ".join(TRUE[name])},
        lambda name, text_key, id_key: {"raw_completion": TRUE[name][0]},
        lambda name, text_key, id_key: {"youtube_id": {"loaf": "tyre", "tyre": "pond", "pond": "loaf"}[name]},
        lambda name, text_key, id_key: {"task": name},
        lambda name, text_key, id_key: {text_key: "He waves.", "span": [1, 2], "interval": [3, 4]},
    ],
)
def test_a_second_candidate_is_always_refused(spoil, tmp_path):
    for seed in range(100):
        with pytest.raises(InputError, match=r"could be|differ in 'task'"):
            scores(any_file(random.Random(seed), tmp_path, spoil))


def each_video(make):
    return [make(name, " ".join(SAID[name]), " ".join(TRUE[name])) for name in SAID]


@pytest.mark.parametrize("key", ["pred", "llava_7b", "result", "system_output", "model"])
def test_the_truth_beside_a_prediction_is_refused_until_the_field_is_named(key):
    records = each_video(lambda name, said, true: {"video": name, "sentence": true, key: said})
    with pytest.raises(InputError, match=f"'{key}'.*--field text="):
        scores(records)
    assert scores(records, fields={"text": key}) == RIGHT


@pytest.mark.parametrize("key", ["transcript", "pred_name", "comment", "llava_7b"])
@pytest.mark.parametrize("words", [2, None])
def test_the_references_are_not_scored_as_a_prediction_that_stands_under_any_name(key, words):
    records = each_video(lambda name, said, true: {"video": name, "text": true, key: " ".join(said.split()[:words])})
    with pytest.raises(InputError, match=f"could (also )?be '?{key}.*--field text="):
        scores(records)
    assert scores(records, fields={"text": "text"}) == PERFECT
    assert words or scores(records, fields={"text": key}) == RIGHT


def test_other_words_beside_a_true_prediction_raise_no_doubt():
    assert scores(each_video(lambda name, said, true: {"video": name, "text": said, "transcript": true})) == RIGHT
    assert scores(each_video(lambda name, said, true: {"video": name, "text": true, "note": "as written"})) == PERFECT


def test_a_prediction_in_another_place_than_the_truth_is_not_passed_over():
    true, said = (each_video(lambda name, *texts, n=n: {"id": name, "text": texts[n]}) for n in (1, 0))
    with pytest.raises(InputError, match="could be 'annotations' or 'ours'"):
        scores({"annotations": true, "ours": said})
    with pytest.raises(InputError, match=r"could also be 'meta\.pred'"):
        scores([{**each, "meta": {"pred": other["text"]}} for each, other in zip(true, said, strict=True)])


@pytest.mark.parametrize("slip", ["Pond", "pond.", "pond.mp4"])
def test_sentences_under_a_slip_of_an_id_are_not_left_out(slip):
    with pytest.raises(InputError, match=f"'{slip}' would not be scored"):
        scores(SAID | {"pond": SAID["pond"][:1], slip: SAID["pond"][1:]})


def test_an_empty_prediction_is_not_replaced_by_the_truth():
    with pytest.raises(InputError, match="could be 'sentence' or 'pred'"):
        scores(each_video(lambda name, said, true: {"video": name, "sentence": true, "pred": ""}))


@pytest.mark.parametrize(("key", "values"), [("task_type", "ab"), ("seed", (1, 2)), ("job", ("describe", "locate"))])
def test_mixed_records_are_refused_until_some_are_chosen(key, values):
    records = each_video(lambda name, said, true: {"video": name, "answer": said, key: values[0]})
    records += each_video(lambda name, said, true: {"video": name, "answer": true, key: values[1]})
    with pytest.raises(InputError, match=f"differ in '{key}'.*--where {key}="):
        scores(records)
    assert scores(records, where={key: values[0]}) == RIGHT


def test_the_commands_and_each_side_take_a_choice(cli, write):
    log = each_video(lambda name, said, true: {"doc": {"key": name}, "answer": true, "pred": said, "task": "a"})
    files = write("log.jsonl", "\n".join(map(json.dumps, log))), write("plain.json", SAID)
    choices = "--field", "id=doc.key", "--field", "text=pred", "--where", "task=a", "--metrics", "C", "--json"
    references = "--references", files[0], "--reference-field", "id=doc.key", "--reference-field", "text=answer"
    assert json.loads(cli("score", files[0], *references, *choices)[1])["C"] == pytest.approx(RIGHT[1])
    assert json.loads(cli("compare", *files, *references, *choices)[1])["C"]["difference"] == 0
    assert "'doc.key', 'answer', 'pred' and 'task'" in cli("score", files[0], *references)[2]
    assert "chosen field 'perd'" in cli("score", files[1], *references, "--field", "text=perd")[2]
    assert read_predictions(files[0], fields={"id": "doc.key", "text": "pred"})["pond"] == [" ".join(SAID["pond"])]


@pytest.mark.parametrize(
    "repeat",
    [
        lambda whole, parts: [*whole, whole[0]],
        lambda whole, parts: [whole[0], *whole],
        lambda whole, parts: whole * 2,
        lambda whole, parts: [*whole, *({**each, "text": each["text"] + " It ends."} for each in whole)],
        lambda whole, parts: [*parts, parts[0]],
    ],
)
def test_a_record_that_stands_twice_is_refused(repeat):
    whole = each_video(lambda name, said, true: {"video": name, "text": said})
    parts = [{"video": name, "text": text} for name, texts in SAID.items() for text in texts]
    with pytest.raises(InputError, match="the video 'loaf' has"):
        scores(repeat(whole, parts))


@pytest.mark.parametrize(
    ("key", "times"), [("when", list), ("clip", list), ("time", min), ("time", "{0[0]}'' bis {0[1]}''".format)]
)
def test_a_field_that_would_change_the_order_is_not_passed_over(key, times):
    records = [{"vid": n, "text": t, key: times(s)} for n in SAID for s, t in zip(SPANS, SAID[n], strict=True)]
    assert scores(records) == RIGHT
    with pytest.raises(InputError, match=f"'{key}' looks like a time"):
        scores(records[::-1])


@pytest.mark.parametrize(("start", "end"), [("s", "e"), ("in", "out"), ("von", "bis")])
def test_a_start_and_an_end_under_any_names_are_not_passed_over(start, end, write):
    records = [{"vid": n, "text": t, start: s, end: e} for n in SAID for (s, e), t in zip(SPANS, SAID[n], strict=True)]
    assert scores(records) == RIGHT
    with pytest.raises(InputError, match=f"--field start={start} --field end={end}"):
        scores(records[::-1])
    assert scores(records[::-1], fields={"start": start, "end": end}) == RIGHT
    with pytest.raises(InputError, match=f"'{start}' and '{end}' look like times"):
        read_annotations(write("events.json", records))


def test_an_exponent_does_not_part_a_span():
    said = {name: [{"text": texts[0], "time": "[1e-05, 20]"}] for name, texts in SAID.items()}
    assert scores(said) == scores({name: texts[:1] for name, texts in SAID.items()})


def test_a_sentences_sizes_and_shares_are_no_times():
    records = [
        {"vid": name, "text": text, "n_words": len(text.split()), "n_chars": len(text), "p": p, "q9": p + 0.1}
        for name in SAID
        for p, text in zip((0.7, 0.1, 0.4), SAID[name], strict=True)
    ]
    assert scores(records) == RIGHT


@pytest.mark.parametrize("spell", ["{}m{}s", "{} min {} sec", "0h{:02}m{:02}s"])
def test_times_in_minutes_and_seconds_are_read(spell):
    spans = [[spell.format(*divmod(time, 60)) for time in span] for span in SPANS]
    for times in (lambda s, e: {"start": s, "end": e}, lambda s, e: {"time": f"{s} - {e}"}):
        records = [{"vid": n, "text": t, **times(*s)} for n in SAID for s, t in zip(spans, SAID[n], strict=True)]
        assert scores(records[::-1]) == RIGHT


@pytest.mark.parametrize(
    "spell", [str, json.dumps, lambda texts: str(tuple(texts)), lambda texts: str(texts).replace("', '", "'\n '")]
)
def test_a_list_in_a_cell_is_a_list(spell, write):
    both = {name: [" ".join(TRUE[name]), " ".join(SAID[name])] for name in TRUE}
    csv.writer(text := io.StringIO()).writerows(
        [["video", "captions"], *([n, spell(each)] for n, each in both.items())]
    )
    assert scores(SAID, write("r.csv", text.getvalue())) == scores(SAID, both) != RIGHT


@pytest.mark.parametrize(("scale", "cause"), [(99 / 150, "hundredths"), (1 / 150, "fractions"), (1000, "milliseconds")])
def test_dense_times_in_another_unit_are_refused(scale, cause):
    said = {
        n: [{"text": t, "start": s * scale, "end": e * scale} for (s, e), t in zip(SPANS, TRUE[n], strict=True)]
        for n in TRUE
    }
    with pytest.raises(InputError, match=cause):
        vltint.score(said, REFERENCES, task="dense")
    assert vltint.score(said, REFERENCES, task="dense", conventions={"unit": "seconds"})["F1"] < 100


def events_of(name):
    return [{"start": s, "end": e, "sentence": text} for (s, e), text in zip(SPANS, TRUE[name], strict=True)]


LAYOUTS = {
    "nested.json": {
        f"{name}.mp4": {"relevant": True, "captions": events_of(name)[::-1], "bounds": [0, 150]} for name in TRUE
    },
    "paragraphs.json": {
        "annotations": [{"image_id": n, "segments": SPANS, "caption": " ".join(TRUE[n])} for n in TRUE]
    },
    "tables.json": {
        "info": {"year": "2016"},
        "videos": [{"video_id": name, "url": "none"} for name in TRUE],
        "sentences": [{"video_id": name, "caption": " ".join(TRUE[name])} for name in TRUE],
    },
    "steps.json": {
        "database": {
            name: {
                "class": "Chores",
                "annotation": [{"segment": s, "label": t} for s, t in zip(SPANS, texts, strict=True)],
            }
            for name, texts in TRUE.items()
        }
    },
    "hashes.txt": "".join(f"{n} {e['start']} {e['end']}##{e['sentence']}\n" for n in TRUE for e in events_of(n)),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_references_and_predictions_share_their_layouts(name, write):
    path = write(name, LAYOUTS[name])
    assert scores(SAID, path) == RIGHT and scores(path) == PERFECT


@pytest.mark.parametrize("form", ["{}_{}", "{}-seg{}.mp4", "{}_{}_999"])
def test_clips_are_joined_by_their_numbers(form):
    clips = {form.format(name, 8 + n): text for name in SAID for n, text in reversed(list(enumerate(SAID[name])))}
    assert scores(clips) == RIGHT


@pytest.mark.parametrize("protocol", ["mart", "coco"])
def test_text_without_spaces_is_refused_until_it_is_segmented(protocol):
    true = {"a": "一位面包师把面粉倒在秤上", "b": "男孩把自行车翻过来修轮胎"}
    spaced = {name: " ".join(text) for name, text in true.items()}
    for said, references in ((true, true), *[(true, spaced)] * (protocol == "coco")):
        with pytest.raises(InputError, match="no spaces between words"):
            scores(said, references, protocol=protocol)
    assert scores(spaced, spaced, protocol="coco")[2] == 100


def test_a_transcript_of_whispers_is_one_video(write):
    segments = [
        {"id": n, "text": " " + e["sentence"], "start": e["start"], "end": e["end"]}
        for n, e in enumerate(events_of("loaf"))
    ]
    path = write("loaf.json", {"text": " ".join(TRUE["loaf"]), "segments": segments, "language": "en"})
    assert [[event.start, event.end] for event in read_annotations(path).videos["loaf"].events] == SPANS


@pytest.mark.parametrize(
    ("predictions", "references", "expected"),
    [
        ("time-keys-ignored/ts.jsonl", "refs.json", 1000),
        ("json-in-an-answer/fenced.jsonl", "refs.json", 1000),
        ("times-in-the-text/bullets.jsonl", "refs.json", 1000),
        ("list-in-a-cell/pred.json", "refs.csv", 553.26),
        ("keys-cut-short/pred.json", "steps.json", 1000),
        ("rolling-subtitles/pred.json", "subs", 1000),
    ],
)
def test_real_layouts(predictions, references, expected, shared):
    path = shared / "cases" / predictions
    assert scores(path, path.with_name(references))[1] == pytest.approx(expected, abs=0.01)
