"""A light install can only score. Whatever needs more says so."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from vltint._base.errors import InputError

REMEDY = "The light install only scores. For all of vltint, run this in its folder: pip install ."


@contextmanager
def naming_what_to_install() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        if all(map(find_spec, ("torch", "snakemake", "mlflow", "dvc"))):
            raise
        raise InputError(f"This needs '{error.name}', which is not installed. {REMEDY}") from error


def require(module: str) -> None:
    """For a command that runs the module in another process."""
    if not find_spec(module):
        raise InputError(f"This needs '{module}', which is not installed. {REMEDY}")
