"""Settings that name or declare metrics."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from vltint.config.base import ClassName, Settings
from vltint.config.names import EXTRA_METRICS, metric_named

MetricName = Annotated[str, AfterValidator(metric_named)]


class MetricSettings(Settings):
    short_form = "metric"
    metric: Annotated[ClassName, BeforeValidator(lambda name: EXTRA_METRICS.get(metric_named(str(name)), name))]
    options: dict[str, Any] = {}


def _named_by_class(given: Any) -> Any:
    """In a list, each `module:Class` takes its class's name, and one of ours keeps its own."""
    if not isinstance(given, str | list):
        return given
    listed = [given] if isinstance(given, str) else given
    if len(
        named := {
            str(each).rpartition(":")[2] if ":" in str(each) else metric_named(str(each)): each for each in listed
        }
    ) < len(listed):
        raise ValueError("two metrics have one name. Name each, as in 'Length: lengths:Length'")
    return named


UsersMetrics = Annotated[dict[str, MetricSettings], BeforeValidator(_named_by_class)]
