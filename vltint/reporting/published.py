"""Scores that others published. They are shown beside ours, and never counted as ours."""

from typing import NamedTuple

from vltint.reporting.measured import Facts


class Published(NamedTuple):
    system: str
    scores: tuple[float | None, ...]  # in the order of COLUMNS
    source: str


COLUMNS = ("B@4", "M", "C", "R", "R@4")
MIN_COVERAGE = 0.95

_SUPPLEMENT = "VLTinT supplement, Table 1"
_COOT = "COOT poster (simon-ging/coot-videotext)"
_TEXTKG = "TextKG (CVPR 2023)"

# Fingerprints of the official references, as a signature shows them. A data set's name proves nothing.
AE_TEST, AE_VAL, YOUCOOK2_VAL = "4e740ad4", "fb1a37c1", "b5a516b3"

TRAINING_VIDEOS = {AE_TEST: 10_009, AE_VAL: 10_009, YOUCOOK2_VAL: 1333}

# No paper states its protocol. Each is inferred from the scorer that the system's repository ships.
PUBLISHED: dict[tuple[str, str], list[Published]] = {
    (AE_TEST, "vltint"): [
        Published("vltint", (14.50, 17.97, 31.13, 36.56, 4.75), _SUPPLEMENT),
        Published("soft-attention", (14.34, 17.85, 30.69, 36.74, 6.50), _SUPPLEMENT),
        Published("hard-attention", (13.95, 17.69, 31.13, 36.17, 4.21), _SUPPLEMENT),
    ],
    (AE_TEST, "mart"): [
        Published("vanilla", (9.31, 15.54, 21.33, 29.18, 7.45), _COOT),
        Published("transformer-xl", (10.25, 14.91, 21.71, 30.53, 8.79), _COOT),
        Published("mart", (9.78, 15.57, 22.16, 30.63, 5.44), _COOT),
        Published("mart-coot", (10.85, 15.99, 28.19, 31.45, 6.64), _COOT),
    ],
    (AE_VAL, "mart"): [
        Published("vanilla", (9.8, 15.6, 22.2, None, 7.8), f"{_TEXTKG}, Table 3"),
        Published("transformer-xl", (10.4, 15.1, 21.7, None, 8.5), f"{_TEXTKG}, Table 3"),
        Published("transformer-xlrg", (10.2, 14.8, 20.4, None, 8.9), f"{_TEXTKG}, Table 3"),
        Published("mart", (10.33, 15.7, 23.4, None, 5.18), f"MART README; {_TEXTKG}, Table 3"),
    ],
    (YOUCOOK2_VAL, "vltint"): [
        Published(
            "env-lang",
            (9.40, 17.94, 48.70, 34.55, None),
            "VLTinT, as quoted in UARK-AICV/VLTinT issues 3 and 14",
        ),
    ],
    (YOUCOOK2_VAL, "mart"): [
        Published("vanilla", (7.62, 15.65, 32.26, 32.18, 7.83), _COOT),
        Published("transformer-xl", (6.56, 14.76, 26.35, 30.78, 6.30), _COOT),
        Published("transformer-xlrg", (6.6, 14.7, 25.9, None, 6.0), f"{_TEXTKG}, Table 1"),
        Published("mart", (8.00, 15.90, 35.74, 31.97, 4.39), _COOT),
        Published("mart-coot", (11.30, 19.85, 57.24, 37.94, 6.69), f"{_COOT}, with HowTo100M features"),
    ],
}


def comparable(facts: Facts, protocol: str) -> list[Published]:
    """Only against the official references, and only where nearly all videos were trained on and captioned."""
    training_videos = max(facts.training_videos, TRAINING_VIDEOS.get(facts.references, 0))
    is_whole = facts.usable >= MIN_COVERAGE * facts.videos and facts.trained_on >= MIN_COVERAGE * training_videos
    return PUBLISHED.get((facts.references, protocol), []) if is_whole else []
