"""The metrics by name: the six that are always scored, our others, and the user's."""

import re
from collections.abc import Iterable

from vltint._base.errors import InputError, suggest
from vltint.config.names import EXTRA_METRICS, metric_named
from vltint.metrics.base import Metric, Metrics, build_metric
from vltint.metrics.bleu import Bleu
from vltint.metrics.cider import Cider
from vltint.metrics.meteor.score import Meteor
from vltint.metrics.rouge import Rouge
from vltint.metrics.variety import Diversity, Repetition

BUILT_IN: Metrics = {
    "B@4": Bleu(),
    "M": Meteor(),
    "C": Cider(),
    "R": Rouge(),
    "R@4": Repetition(),
    "Div@2": Diversity(),
}
METRICS = tuple(BUILT_IN)
METRIC_CLASSES = {name: f"{type(metric).__module__}:{type(metric).__name__}" for name, metric in BUILT_IN.items()}
_OTHER_KEYS = ("predicted", "videos", "signature", "video", "system", "model", "kind", "name")  # of our files


def require_names(names: Iterable[str]) -> None:
    """MLflow takes few characters in a name and no @, and some of its stores ignore letter case."""
    taken = dict[str, str]()
    for name in (*BUILT_IN, *_OTHER_KEYS, *names):
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_@-]{0,39}", name):
            raise InputError(f"'{name}' cannot name a metric. Use a letter, and then letters, digits, _, - and @.")
        if (spelling := metric_named(name).replace("@", "").lower()) in taken:
            raise InputError(f"The metric's name '{name}' is taken by '{taken[spelling]}'. Choose another.")
        taken[spelling] = name


def chosen(wanted: Iterable[str | Metric], known: Metrics) -> Metrics:
    """Each is a name among `known`, in any usual spelling, a `module:Class`, `NAME=module:Class`, or a Metric."""
    by_lower_case, metrics = {name.lower(): name for name in known}, list[tuple[str, Metric]]()
    for each in wanted:
        if isinstance(each, Metric):
            metrics.append((type(each).__name__, each))
        elif ":" in each:
            name, _, class_name = each.rpartition("=")
            metrics.append((name or class_name.partition(":")[2], build_metric(class_name, {})))
        elif name := by_lower_case.get(each.lower()) or by_lower_case.get(metric_named(each).lower(), ""):
            metrics.append((name, known[name]))
        elif (name := metric_named(each)) in EXTRA_METRICS:
            metrics.append((name, build_metric(EXTRA_METRICS[name], {})))
        else:
            names = [*known, *EXTRA_METRICS]
            raise InputError(f"Unknown metric '{each}'. {suggest(each, names)} Name your own as module:Class.")
    if not metrics:
        raise InputError("Give at least one metric.")
    require_names(name for name, metric in metrics if metric is not known.get(name))
    return dict(metrics)
