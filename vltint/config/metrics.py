"""Settings that name or declare metrics."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from vltint.config.base import ClassName, Settings
from vltint.config.names import metric_named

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
