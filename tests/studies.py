"""Reading a params.yaml as planning does."""

from vltint._study.load import resolve_study
from vltint.config.yaml_file import read_yaml


def load_study(path):
    return resolve_study(read_yaml(path), path)
