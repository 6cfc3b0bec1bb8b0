"""How well each metric agrees with people's ratings of whether a paragraph is true to its video.

RATINGS is {video: {system: {"paragraph_score": 1 to 5, "sentences": [...]}}}, in which brackets mark wrong words.
"""

import argparse
import json
import logging
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.stats import pearsonr, spearmanr

from vltint.metrics.scoring import evaluate

METRICS = ("B@4", "M", "C", "R", "support")


def rated_scores(file: Path, references: Sequence[Path]) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The ratings, and each metric's scores, as (videos, systems). Words weigh by all of the references."""
    videos = json.loads(file.read_text())
    systems = list(next(iter(videos.values())))
    said = [
        {name: [re.sub(r"[][]", "", text) for text in video[system]["sentences"]] for name, video in videos.items()}
        for system in systems
    ]
    scored = [
        {row["video"].removeprefix("v_"): row for row in evaluation.per_video()}
        for evaluation in evaluate(said, references, "mart", "paragraph", None, METRICS)
    ]
    ratings = np.array([[video[system]["paragraph_score"] for system in systems] for video in videos.values()])
    rows = [[each[name.removeprefix("v_")] for each in scored] for name in videos]
    return ratings, {metric: np.array([[row[metric] for row in video] for video in rows]) for metric in METRICS}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ratings", type=Path)
    parser.add_argument("--references", type=Path, nargs="+", required=True)
    options = parser.parse_args()
    logging.getLogger("vltint").setLevel(logging.ERROR)  # only the rated videos have predictions
    ratings, scores = rated_scores(options.ratings, options.references)
    draws = np.random.default_rng(0).integers(len(ratings), size=(2000, len(ratings)))  # of videos
    for metric, values in scores.items():
        resampled = pearsonr(*(each[draws].reshape(len(draws), -1) for each in (values, ratings)), axis=1).statistic
        low, high = np.percentile(resampled, [2.5, 97.5])
        pearson, spearman = (test(values.ravel(), ratings.ravel()).statistic for test in (pearsonr, spearmanr))
        print(f"{metric:8} Pearson {pearson:.3f} ({low:.2f}, {high:.2f})  Spearman {spearman:.3f}")


if __name__ == "__main__":
    main()
