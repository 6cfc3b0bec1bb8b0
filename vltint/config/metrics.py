"""Settings that name or declare metrics."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from vltint.config.base import ClassName, Settings

_SPELLINGS = {
    "B@4": ("b4", "bleu4"),
    "M": ("m", "meteor"),
    "C": ("c", "cider"),
    "R": ("r", "rougel"),
    "R@4": ("r4",),
    "Div@2": ("div2",),
}


def metric_named(typed: str) -> str:
    """The column's name for a built-in metric as people write it, such as CIDEr or Bleu_4. Any other name stays."""
    bare = re.sub(r"[\W_]", "", typed).lower()
    return next((name for name, spellings in _SPELLINGS.items() if bare in spellings), typed)


MetricName = Annotated[str, AfterValidator(metric_named)]


class MetricSettings(Settings):
    short_form = "metric"
    metric: ClassName
    options: dict[str, Any] = {}


def _named_by_class(given: Any) -> Any:
    """In a list, each `module:Class` takes its class's name."""
    if not isinstance(given, str | list):
        return given
    listed = [given] if isinstance(given, str) else given
    if len(named := {str(each).rpartition(":")[2]: each for each in listed}) < len(listed):
        raise ValueError("two metrics have one name. Name each, as in 'Length: lengths:Length'")
    return named


UsersMetrics = Annotated[dict[str, MetricSettings], BeforeValidator(_named_by_class)]
