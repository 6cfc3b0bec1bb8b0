"""The commands that score."""

import json
from argparse import Namespace

import vltint


def score(options: Namespace) -> None:
    from vltint.metrics.scores import METRICS

    scores = vltint.score(options.predictions, options.references, protocol=options.protocol)
    if options.json:
        print(json.dumps(scores, indent=1))
        return
    for metric in METRICS:
        print(f"{metric:10}" + ("missing" if scores[metric] is None else f"{scores[metric]:.2f}"))
    print(f"{'coverage':10}{scores['predicted']} of {scores['videos']} videos")
    print(f"{'signature':10}{scores['signature']}")


def compare(options: Namespace) -> None:
    from vltint.metrics.significance import SIGNIFICANCE

    results = vltint.compare(
        options.a,
        options.b,
        options.references,
        protocol=options.protocol,
        resamples=options.resamples,
        seed=options.seed,
    )
    if options.json:
        print(json.dumps(results, indent=1))
        return
    print(f"{'':6}{'A - B':>8}  {'95% interval':^18}  {'p':>6}")
    for metric, result in results.items():
        if result is None:
            print(f"{metric:6}{'missing':>8}")
            continue
        verdict = "significant" if result["p"] < SIGNIFICANCE else "not significant"
        interval = f"[{result['low']:+7.2f}, {result['high']:+7.2f}]"
        print(f"{metric:6}{result['difference']:+8.2f}  {interval}  {result['p']:6.3f}  {verdict}")
    print(f"Protocol {options.protocol}; {options.resamples} resamples of the videos, seed {options.seed}.")
