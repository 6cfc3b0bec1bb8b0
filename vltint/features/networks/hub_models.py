"""Loading a Hugging Face model that a setting names: at one commit, from safetensors, and with no code of its own."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import transformers

from vltint._base.errors import InputError
from vltint.config.language import HubModel
from vltint.features.networks.hub import commit_of

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


class HubSource:
    """`setting` is the key of params.yaml that a message names."""

    def __init__(self, model: HubModel, setting: str) -> None:
        self.name, self._setting, self._is_local = str(model.folder or model.name), setting, bool(model.folder)
        with self._failing():
            chosen = {self.name: model.revision} if model.revision else {}
            self.commit = None if self._is_local else commit_of(self.name, chosen)

    def read(self, auto_class: str, **options: Any) -> Any:
        with self._failing():
            return getattr(transformers, auto_class).from_pretrained(
                self.name, revision=self.commit, trust_remote_code=False, **options
            )

    def network(self, auto_class: str, **options: Any) -> Any:
        network, report = self.read(auto_class, use_safetensors=True, output_loading_info=True, **options)
        if lacking := sorted(report["missing_keys"]):  # which transformers fills with random weights, and only warns
            raise InputError(f"{self._setting}: {self.name} lacks weights such as {lacking[0]}. Name a whole model.")
        return network

    @contextmanager
    def _failing(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except Exception as error:  # the hub and each file format raise their own kinds
            cause = " ".join(str(error).split())[:300].rstrip(".")
            remedy = "that the folder holds the whole model" if self._is_local else "its name, and the connection"
            raise InputError(f"{self._setting}: {self.name} could not be loaded ({cause}). Check {remedy}.") from error
