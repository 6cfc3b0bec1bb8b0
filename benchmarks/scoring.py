"""Times `vltint score` against pycocoevalcap with its jar, as whole processes that take turns."""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path


def with_pycocoevalcap(predictions: Path, references: list[Path]) -> None:
    """Its four metrics under the mart protocol, of references that are paragraphs."""
    from pycocoevalcap.bleu.bleu import Bleu
    from pycocoevalcap.cider.cider import Cider
    from pycocoevalcap.meteor.meteor import Meteor
    from pycocoevalcap.rouge.rouge import Rouge

    def words(text: str) -> str:
        return " ".join(re.sub("[^a-z]", " ", text.lower()).split())

    meteor = Meteor()  # Java starts while the other metrics run
    results, truths = json.loads(predictions.read_bytes())["results"], dict[str, list[str]]()
    for file in references:
        for name, paragraph in json.loads(file.read_bytes()).items():
            truths.setdefault(name, []).append(words(paragraph))
    ordered = {name: sorted(results.get(name, []), key=lambda event: event["timestamp"][0]) for name in truths}
    said = {name: [words(" ".join(event["sentence"] for event in events))] for name, events in ordered.items()}
    scores = {"B@4": Bleu(4).compute_score(truths, said, verbose=0)[0][3]}
    for name, scorer in (("C", Cider()), ("R", Rouge()), ("M", meteor)):
        scores[name] = scorer.compute_score(truths, said)[0]
    print(json.dumps({name: 100 * value for name, value in scores.items()}))


def timed(command: list[str | Path]) -> tuple[float, float, dict[str, float]]:
    """Seconds, the largest process's peak in MB, and what it printed."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.PIPE)
    assert process.stdout
    printed = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024, json.loads(printed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("predictions", type=Path)
    parser.add_argument("other", type=Path, help="a second system, for `vltint compare`")
    parser.add_argument("--references", type=Path, nargs="+", required=True, help="the *_para.json files")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--peer", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.peer:
        with_pycocoevalcap(options.predictions, options.references)
        return
    ours, references = [sys.executable, "-m", "vltint"], ["--json", "--references", *options.references]
    commands = {
        "pycocoevalcap": [sys.executable, __file__, *sys.argv[1:], "--peer"],
        "score": [*ours, "score", options.predictions, *references],
        "compare": [*ours, "compare", options.predictions, options.other, *references],
    }
    timed(commands["score"])  # which indexes METEOR's paraphrases, if this is the first use
    rounds = [{name: timed(command) for name, command in commands.items()} for _ in range(options.rounds)]
    for name in commands:
        seconds, peaks, _ = zip(*(each[name] for each in rounds), strict=True)
        times = f"{statistics.median(seconds):6.2f} s ({min(seconds):.2f} to {max(seconds):.2f})"
        print(f"{name:14}{times}{max(peaks):6.0f} MB")
    theirs, own = rounds[0]["pycocoevalcap"][2], rounds[0]["score"][2]
    print(f"The scores differ by at most {max(abs(own[name] - value) for name, value in theirs.items()):.1e}.")


if __name__ == "__main__":
    main()
