"""Progress and errors on standard error."""

import logging
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tqdm import tqdm

from vltint._base.errors import InputError, JobError
from vltint._base.printable import printable

logger = logging.getLogger("vltint")


def show(text: str) -> None:
    """Prints above the progress bars. Those of other processes are wiped, and draw themselves again."""
    try:
        tqdm.write(("\r\x1b[J" if sys.stderr.isatty() else "") + printable(text), file=sys.stderr)
    except OSError:  # The terminal or pipe is gone. That must not stop a run, whose logs still get every message.
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), sys.stderr.fileno())


class _AboveProgressBars(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        label = "" if record.levelno < logging.WARNING else f"{record.levelname.lower()}: "
        show(label + self.format(record))


@contextmanager
def reported() -> Iterator[None]:
    """Shows the package's messages, and ends the process with a short one on a known failure."""
    if not logger.handlers:
        logger.addHandler(_AboveProgressBars())
        logger.setLevel(logging.INFO)
        logger.propagate = False
    try:
        yield
    except KeyboardInterrupt:
        raise SystemExit(128 + signal.SIGINT) from None
    except (InputError, JobError, OSError) as error:
        logger.error("%s", error)
        raise SystemExit(1 if isinstance(error, JobError) else 2) from error
