"""Version 0.1 knew a large video by a hash of samples. A file keeps that name until any byte of it changes."""

from vltint._files import read_record, write_record
from vltint._layout import DataPaths
from vltint._workflow import digests
from vltint._workflow.locations import media
from vltint.config.study import Study
from vltint.data.folders import list_files


def earlier_hashes(study: Study, dataset: str) -> dict[str, str]:
    """By the hash of the whole. They are noted when the files are first at hand."""
    paths, sources = DataPaths(study.name, dataset), media(study, dataset)
    if paths.earlier_hashes.exists():
        return read_record(paths.earlier_hashes, "data")["hashes"]
    hashes = {}
    if all(source.is_present for source in sources):
        for source in sources if paths.listing.exists() else ():
            for file in (source.path / name for name in list_files(source.path, source.suffixes)):
                whole, sampled = digests.of_file(file), digests.of_file(file, bulk=True)
                if whole and sampled and not whole.startswith(sampled):
                    hashes[whole] = sampled
        write_record(paths.earlier_hashes, "data", {"hashes": hashes})
    return hashes
