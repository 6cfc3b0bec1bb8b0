"""Training videos that also stand in a scored split. Training on them would inflate its scores."""

from vltint._base.files import read_record
from vltint._base.layout import DataPaths
from vltint.config.data import TRAIN
from vltint.config.study import Study
from vltint.data.fields import match_ids, without_extension
from vltint.data.splits import read_split


def scored_training_videos(study: Study, dataset: str) -> dict[str, str]:
    """Each one's reason, by its id. The annotations show one id in two splits, and the files one video under two."""
    paths, contents, found = DataPaths(study.name, dataset), _contents(study, dataset), {}
    trained = [video.id for video in read_split(paths.annotations(TRAIN))[0]]
    for split in study.datasets[dataset].evaluated:
        scored = [video.id for video in read_split(paths.annotations(split))[0]]
        same_ids = match_ids(map(without_extension, trained), map(without_extension, scored))
        by_content = {contents[name]: name for name in scored if name in contents}
        for name in trained:
            if without_extension(name) in same_ids:
                found[name] = f"it is in {split} too"
            elif twin := by_content.get(contents.get(name, "")):
                found[name] = f"it is in {split} too, as {twin}"
    return found


def _contents(study: Study, dataset: str) -> dict[str, str]:
    """A hash of each video's files."""
    paths = DataPaths(study.name, dataset)
    if not study.parts:
        return {}
    listing, key = (
        (paths.listing, "source") if study.extracts(dataset) else (paths.stream_listing("environment"), "fingerprint")
    )
    return {name: video[key] for name, video in read_record(listing, "data")["videos"].items()}
