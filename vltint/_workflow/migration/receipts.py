"""Finding version 0.1's receipts."""

from pathlib import Path

from vltint._files import read_record
from vltint._layout import DataPaths, ResultPaths
from vltint._workflow.locations import Source

RECEIPT = ".receipt.json"


def all_receipts(study: str) -> list[Path]:
    return [
        *Path("raw").glob("*/.receipts/*.json"),
        *Path("data", study).glob("*/.receipts/*.json"),
        *ResultPaths(study).root.rglob(f"*{RECEIPT}"),
    ]


def report_receipts(paths: ResultPaths) -> list[Path]:
    return [path for path in (paths.tables / RECEIPT, paths.evaluations / f".report{RECEIPT}") if path.exists()]


def has_unpacked(raw: Path) -> bool:
    return (raw / ".receipts/fetch_videos.json").exists()


def recorded_digest(source: Source) -> str | None:
    """What a file or folder held when it was last read."""
    _, study, *below = source.witness.parts
    data = DataPaths(study, below[1] if below[0] == "evaluations" else below[0])
    folder = data.root / ".receipts"
    if source.is_archive:  # which only a receipt outside DVC names
        return "unpacked" if (folder / "list_videos.json").exists() else None
    scored = ResultPaths(study).evaluations / data.dataset / f".score{RECEIPT}"
    for path in filter(Path.exists, (folder / "read_annotations.json", folder / "list_videos.json", scored)):
        receipt = read_record(path, "receipt")
        for label, name in receipt["external"].items():
            # MART's two kinds of file share a folder, and are labelled by their endings.
            if name == str(source.path) and (not label.endswith(".npy") or label in source.suffixes):
                return receipt["inputs"][label]
    return None
