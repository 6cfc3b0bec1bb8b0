"""params.yaml in today's format, with the meaning that it had in its own. Its comments stay."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial, reduce
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.tokens import ScalarToken

from vltint._base.errors import InputError
from vltint._base.files import FORMATS, open_arrays, read_record, write_text
from vltint._base.layout import PARAMS, PLANNING, STATE, ResultPaths
from vltint._base.userfiles import read_text
from vltint._study.load import format_of, without_blanks
from vltint._upgrade import stamps
from vltint._upgrade.step import Step
from vltint.config.merging import merged
from vltint.config.model import ModelSettings
from vltint.config.shipped import study_settings
from vltint.config.sweeps import dotted
from vltint.config.training import LossSettings
from vltint.config.yaml_file import MAX_SETTINGS_BYTES, parse_yaml

# What the studies `sample` and `paper` had in version 0.1.
_SAMPLE_TRAINING = {"epochs": 22, "patience": 22, "batch_size": 8, "learning_rate": 0.003, "clip_norm": 1.0}
_PAPER_AGENTS = {"max_agents": 35, "agent_order": "surest", "box_padding": [0, 0]}
_TRUTHS = {
    spell(word): truth
    for words, truth in (("yes on", "true"), ("no off", "false"))
    for word in words.split()
    for spell in (str, str.title, str.upper)
}


def upgraded_settings() -> tuple[dict[str, Any], list[Step]]:
    """What params.yaml will hold, and the step that writes it, if it needs one."""
    text = read_text(PARAMS, MAX_SETTINGS_BYTES)
    if format_of(params := parse_yaml(PARAMS, text)) != 1:
        return params, []
    spelt = _in_yaml_1_2(text)
    params = without_blanks(parse_yaml(PARAMS, spelt))
    study = str(params.get("study", "")).strip()
    added = _users_blind(params, study_settings(study, PARAMS))
    if has_old_results := any(map(stamps.has_no_stamp, stamps.folders_of(study))):
        added |= {"sample": _sample_training, "paper": _paper_agents}.get(study, lambda _: {})(params)
    if spelt == text and not (added or has_old_results or "format" in params):
        return params, []  # a new file that leaves out its format, and means the same in both
    new = _with(spelt, {"format": FORMATS["settings"]} | added)
    stated = ", ".join(f"{key}: {value}" for key, value in dotted(added))
    description = f"Write {PARAMS} in format {FORMATS['settings']}" + (
        f", with what it has meant so far: {stated}." if added else "."
    )
    return parse_yaml(PARAMS, new), [Step(description, partial(write_text, PARAMS, new))]


def _in_yaml_1_2(text: str) -> str:
    """Format 1 also took YAML 1.1's yes, no, on, off and 1:30."""
    for token in reversed(
        [each for each in YAML(pure=True).scan(text) if isinstance(each, ScalarToken) and each.plain]
    ):
        value = _TRUTHS.get(token.value)
        if re.fullmatch(r"[1-9]\d*(:[0-5]?\d)+", token.value):
            value = str(reduce(lambda total, digits: 60 * total + int(digits), token.value.split(":"), 0))
        if value:
            text = text[: token.start_mark.index] + value + text[token.end_mark.index :]
    return text


def _with(text: str, settings: dict[str, Any]) -> str:
    """Where only the format changes, the layout stays too."""
    stamped, count = re.subn(r"(?m)^format: 1\b", f"format: {settings['format']}", text)
    if count and len(settings) == 1:
        return stamped
    yaml, written = YAML(pure=True), io.StringIO()
    yaml.preserve_quotes, yaml.width = True, 1000
    _set(content := yaml.load(text), settings)
    yaml.dump(content, written)
    return written.getvalue()


def _set(section: dict[str, Any], settings: dict[str, Any]) -> None:
    for key, value in settings.items():
        if isinstance(value, dict) and isinstance(section.get(key), dict):
            _set(section[key], value)
        else:
            section[key] = value


def _section(params: dict[str, Any], name: str) -> dict[str, Any]:
    return params[name] if isinstance(params.get(name), dict) else {}


def _users_blind(params: dict[str, Any], shipped: dict[str, Any]) -> dict[str, Any]:
    """A variant `blind` that named streams or a decoder took nothing from the built-in control of that name."""
    given = _section(_section(params, "variant_settings"), "blind")
    model, shared = _section(given, "model"), merged(shipped, params)
    if not (model.get("streams") or ":" in str(model.get("decoder"))):
        return {}
    parent = _section(_section(params, "variant_settings"), str(given.get("extends")))
    defaults: dict[str, dict[str, Any]] = {
        "model": {"streams": list(ModelSettings().streams)},
        "loss": {"contrastive_weight": LossSettings().contrastive_weight},
    }
    meant = {
        name: {
            key: (values | _section(shared, name) | _section(parent, name))[key]
            for key in values.keys() - _section(given, name).keys()
        }
        for name, values in defaults.items()
    }
    added = {name: values for name, values in meant.items() if values}
    return {"variant_settings": {"blind": added}} if added else {}


def _sample_training(params: dict[str, Any]) -> dict[str, Any]:
    unset = {key: value for key, value in _SAMPLE_TRAINING.items() if key not in _section(params, "training")}
    return {"training": unset} if unset and any(unset.items() <= each.items() for each in _stored_trainings()) else {}


def _stored_trainings() -> Iterator[dict[str, Any]]:
    records = list(ResultPaths("sample").models.glob("*/*/seed*/run.json"))
    for path in records:
        with suppress(InputError):  # whichever job reads a damaged record reports it
            yield read_record(path, "results")["settings"]["training"]
    if not records and any((STATE / "sample").glob("unfinished/**/*.pt")):
        # A checkpoint holds no settings, but each run left a copy of them for its jobs.
        for path in (*(STATE / "sample").glob("settings/*.json"), *PLANNING.glob("settings.*.json")):
            study = json.loads(path.read_bytes())
            yield from (variant["training"] for variant in study["variants"].values() if study["name"] == "sample")


def _paper_agents(params: dict[str, Any]) -> dict[str, Any]:
    given = _section(params, "extractors")
    if "agent_order" in given or not (stored := _stored_extractor()):
        return {}
    if str(stored.get("name")).startswith("imported"):  # which only `max_agents` acts on
        is_earlier = "max_agents" not in given and stored.get("max_agents") == _PAPER_AGENTS["max_agents"]
    else:
        is_earlier = not stored.keys() & {"agent_order", "box_padding"}
    return (
        {"extractors": {key: value for key, value in _PAPER_AGENTS.items() if key not in given}} if is_earlier else {}
    )


def _stored_extractor() -> dict[str, Any] | None:
    for path in Path("data/paper").glob("*/features/*.safetensors"):
        # Extraction reports a damaged file.
        with suppress(InputError), open_arrays(path, "features") as (_, fields):
            return fields["extractor"]
    return None
