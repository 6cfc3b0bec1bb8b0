"""A small data set as a researcher would hold it: arrays at differing rates, subtitles and a CSV."""

import json

import numpy as np

FOODS, TOOLS = ["onion", "garlic", "leek", "rice"], ["pan", "pot"]
SPLITS = {"train": range(1, 25), "val": range(25, 33), "test": range(33, 53)}  # a † takes 20 videos


def write_kitchen(folder):
    """Only the subtitles tell the food, and only the environment the tool. Returns the arrays by stream and id."""
    random, arrays = np.random.default_rng(0), {"environment": {}, "agents": {}, "words": {}}
    for name in ("rgb", "agents", "words", "subtitles"):
        (folder / name).mkdir(parents=True)
    for split, numbers in SPLITS.items():
        lines = ["video;start;end;sentence;Duration (s)"]
        for video in (f"v{number}" for number in numbers):
            foods, tool = random.choice(FOODS, 2), random.integers(2)
            lines += [f"{video};{6 * n};{6 * n + 4};put the {foods[n]} in the {TOOLS[tool]};12" for n in range(2)]
            # One word a cue: given two, HAM can settle on the one that tells nothing.
            cues = [
                f"{n + 1}\n00:00:0{6 * n + 1},000 --> 00:00:0{6 * n + 3},000\n{foods[n].title()}!\n" for n in range(2)
            ]
            (folder / f"subtitles/{video}.srt").write_text("\n".join(cues))
            arrays["environment"][video] = np.eye(6)[tool] + random.normal(0, 0.05, (12, 6))
            arrays["agents"][video] = random.normal(size=(5, 2, 3)) * random.integers(2, size=(5, 2, 1))
            arrays["words"][video] = np.array([["kitchen", "hand"]] * 3, "S")
            np.save(folder / f"rgb/{video}_rgb.npy", arrays["environment"][video])
            np.save(folder / f"agents/{video}.npy", arrays["agents"][video])
            (folder / f"words/{video}.json").write_text(json.dumps([["kitchen", "hand"]] * 3))
        (folder / f"{split}.csv").write_text("\n".join(lines))
    return arrays
