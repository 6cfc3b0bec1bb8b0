"""METEOR 1.5 from pycocoevalcap's jar: Java aligns each paragraph, and the score is taken from its counts."""

import shutil
import subprocess
import tempfile
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

import numpy as np
from pycocoevalcap.meteor import meteor as packaged

from vltint._errors import JobError

NO_JAVA = (
    "METEOR needs Java, which is not installed, so M will be shown as missing. Install it with "
    "'sudo apt install default-jre-headless', 'brew install openjdk' or 'conda install -c conda-forge openjdk'."
)
STATISTICS = 23
# The parameters of METEOR's English ranking task, and its weights of exact, stem, synonym and paraphrase matches.
_ALPHA, _BETA, _GAMMA, _DELTA = 0.85, 0.2, 0.6, 0.75
_MATCH_WEIGHTS = np.array([1.0, 0.6, 0.8, 0.6])
_SECONDS_PER_REPLY = 600


def java_available() -> bool:
    java = shutil.which("java")
    # macOS has a `java` that only tells you to install Java.
    return java is not None and (not Path("/usr/libexec/java_home").exists() or _runs(java))


def _runs(java: str) -> bool:
    return subprocess.run([java, "-version"], capture_output=True, check=False).returncode == 0


class Meteor:
    """Starts Java at its first use, and keeps it for every later one. `paraphrases` replaces the whole table."""

    def __init__(self, paraphrases: Path | None = None) -> None:
        self._table = ["-a", str(paraphrases)] if paraphrases else []
        self.available = java_available()
        self._process: subprocess.Popen[str] | None = None
        self._replies: dict[str, np.ndarray] = {}

    def __enter__(self) -> Self:
        self._errors = tempfile.TemporaryFile("w+", errors="replace")
        return self

    def __exit__(self, *exception: object) -> None:
        if self._process is not None:
            self._process.kill()
            with suppress(BrokenPipeError):
                self._process.communicate()
        self._errors.close()

    def statistics(self, paragraph: str, references: Sequence[str]) -> np.ndarray:
        """Counts that add up over videos. Text must be on one line."""
        texts = [" ".join(text.replace("|||", "").split()) for text in (*references, paragraph)]
        request = " ||| ".join(["SCORE", *texts])
        if request not in self._replies:
            counts = self._ask(request)
            if counts[0] == counts[21] and counts[1] == counts[22] and counts[20] == 1:
                counts[20] = 0  # a perfect match adds no chunk to the corpus
            self._replies[request] = counts
        return self._replies[request]

    def _ask(self, request: str) -> np.ndarray:
        process = self._process = self._process or self._start()
        assert process.stdin and process.stdout
        watchdog = threading.Timer(_SECONDS_PER_REPLY, process.kill)
        watchdog.start()
        try:
            print(request, file=process.stdin, flush=True)
            reply = process.stdout.readline()
        except BrokenPipeError:
            reply = ""
        finally:
            watchdog.cancel()
        with suppress(ValueError):
            if len(counts := np.array(reply.split(), float)) == STATISTICS:
                return counts
        with suppress(subprocess.TimeoutExpired):
            process.wait(2)
        self._errors.seek(0)
        cause = (reply + self._errors.read()).strip()[-2000:] or "no message; it may have run out of memory or time"
        raise JobError(f"METEOR's Java process failed (exit status {process.poll()}): {cause}")

    def _start(self) -> subprocess.Popen[str]:
        jar = Path(packaged.__file__).with_name(packaged.METEOR_JAR)
        # The locale and encoding are fixed, since Java formats numbers and lower-cases by them.
        options = ["-Xmx2G", "-Duser.language=en", "-Duser.country=US", "-Dfile.encoding=UTF-8"]
        return subprocess.Popen(
            ["java", *options, "-jar", str(jar), "-", "-", "-stdio", "-l", "en", "-norm", *self._table],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            encoding="utf-8",
            errors="replace",
        )


def meteor_score(totals: np.ndarray) -> np.ndarray:
    """(..., 23) summed counts -> (...), as in Denkowski and Lavie 2014.

    The counts are the lengths and the function words of hypothesis and reference, then for each kind of match
    their matched content words and function words, then the chunks, then their matched words.
    """
    lengths, function_words = totals[..., 0:2], totals[..., 2:4]
    matches = np.einsum("...kcs,k->...cs", totals[..., 4:20].reshape(*totals.shape[:-1], 4, 2, 2), _MATCH_WEIGHTS)
    weighted_matches = _DELTA * matches[..., 0, :] + (1 - _DELTA) * matches[..., 1, :]
    weighted_lengths = _DELTA * (lengths - function_words) + (1 - _DELTA) * function_words
    with np.errstate(divide="ignore", invalid="ignore"):
        precision, recall = np.moveaxis(weighted_matches / weighted_lengths, -1, 0)
        f_mean = precision * recall / (_ALPHA * precision + (1 - _ALPHA) * recall)
        fragmentation = totals[..., 20] / totals[..., 21:23].mean(-1)
    return np.nan_to_num(f_mean * (1 - _GAMMA * fragmentation**_BETA))
