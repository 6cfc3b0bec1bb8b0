"""One process at a time changes a workspace."""

from filelock import AcquireReturnProxy, FileLock, Timeout

from vltint._base.errors import InputError
from vltint._base.layout import STATE


def hold_workspace() -> AcquireReturnProxy:
    """Until its `with` block ends, or for as long as it is held.

    Unlike Snakemake's own lock, this one dies with its process, so a kill needs no --unlock.
    """
    try:
        return FileLock(STATE / "run.lock", blocking=False, thread_local=False).acquire()
    except Timeout:
        raise InputError("Another run is active in this workspace. Wait for it, or stop it.") from None
