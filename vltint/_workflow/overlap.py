"""Training videos that also stand in a scored split. Training on them would inflate its scores."""

from collections.abc import Iterable

from vltint._base.files import read_record
from vltint._base.layout import DataPaths
from vltint._study.study import Study
from vltint.config.data import TRAIN
from vltint.data.fields import match_ids, without_extension
from vltint.data.splits import read_split


def among(ids: Iterable[str], others: Iterable[str]) -> set[str]:
    """Those of `ids` that name one of the others, in any spelling."""
    names = {name: without_extension(name) for name in ids}
    matched = match_ids(names.values(), map(without_extension, others))
    return {name for name, bare in names.items() if bare in matched}


def scored_training_videos(study: Study, dataset: str) -> dict[str, str]:
    """Why each is left out, by its id. The annotations show one id in two splits, and the files one video under two."""
    if TRAIN not in study.datasets[dataset].splits:
        return {}
    paths, contents, found = DataPaths(study.name, dataset), _contents(study, dataset), {}
    trained = [video.id for video in read_split(paths.annotations(TRAIN))[0]]
    for split in study.datasets[dataset].evaluated:
        scored = [video.id for video in read_split(paths.annotations(split))[0]]
        same_ids = among(trained, scored)
        by_content = {contents[name]: name for name in scored if name in contents}
        for name in trained:
            if name in same_ids:
                found[name] = f"it is in {split} too"
            elif twin := by_content.get(contents.get(name, "")):
                found[name] = f"it is in {split} too, as {twin}"
    return found


def _contents(study: Study, dataset: str) -> dict[str, str]:
    """A hash of each video's files."""
    paths = DataPaths(study.name, dataset)
    if not (study.parts or study.lists_videos(dataset)):
        return {}
    listing, key = (
        (paths.listing, "source")
        if study.lists_videos(dataset)
        else (paths.stream_listing("environment"), "fingerprint")
    )
    return {name: video[key] for name, video in read_record(listing, "data")["videos"].items()}
