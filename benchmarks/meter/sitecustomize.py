"""Has every Python process of a run note its CPU seconds, and how many of them went to starting and to imports."""

import atexit
import json
import os
import sys
import threading
import time
from pathlib import Path
from typing import Any

_machinery: Any = sys.modules["_frozen_importlib"]
_load = _machinery._find_and_load
_thread = threading.local()
_starting = [time.process_time()]


def _timed_load(*arguments: Any) -> Any:
    if getattr(_thread, "is_importing", False):
        return _load(*arguments)
    _thread.is_importing, start = True, time.thread_time()
    try:
        return _load(*arguments)
    finally:
        _thread.is_importing = False
        _starting.append(time.thread_time() - start)


@atexit.register
def _note() -> None:
    figures = {"arguments": sys.argv[1:], "work": time.process_time() - sum(_starting), "starting": sum(_starting)}
    Path(os.environ["METER_FOLDER"], f"{os.getpid()}.json").write_text(json.dumps(figures))


_machinery._find_and_load = _timed_load
