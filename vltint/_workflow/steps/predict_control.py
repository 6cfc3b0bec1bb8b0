from functools import partial

from vltint._base.errors import InputError
from vltint._base.files import write_json
from vltint._base.layout import DataPaths, ResultPaths
from vltint._workflow.job import Task
from vltint._workflow.locations import stream_folders
from vltint.config.data import TRAIN
from vltint.config.study import RETRIEVAL
from vltint.data.events import Event, predictions_record
from vltint.data.splits import read_split
from vltint.data.vocabulary import tokenize
from vltint.features.retrieval import nearest_sentences
from vltint.features.streams.alignment import stored_features


def run(task: Task, dataset: str, control: str, split: str) -> None:
    data = DataPaths(task.study.name, dataset)
    videos, references = read_split(data.usable(split))
    if control == RETRIEVAL:
        features_of = partial(stored_features, data.features, streams=stream_folders(task.study, dataset, []))
        sentences = nearest_sentences(videos, read_split(data.usable(TRAIN))[0], features_of)
    else:
        twice = [video for video in videos if len(references.paragraphs.get(video.id, ())) > 1]
        sentences = {v.id: [e.sentence for e in v.events] for v in twice if any(e.sentence for e in v.events)}
        if not sentences:
            raise InputError(f"No video of {dataset} {split} has two paragraphs. Take '{control}' out of 'variants'.")
    # Spelt as a model spells, since the vltint protocol would otherwise score them too low.
    paragraphs = {
        v.id: [Event(e.start, e.end, " ".join(tokenize(s))) for e, s in zip(v.events, sentences[v.id], strict=True)]
        for v in videos
        if v.id in sentences
    }
    write_json(ResultPaths(task.study.name).predictions(dataset, control, None, split), predictions_record(paragraphs))
