"""The field's Java programs, from pycocoevalcap, to check ours against."""

import subprocess
from importlib.resources import files

import numpy as np

_METEOR = files("pycocoevalcap.meteor") / "meteor-1.5.jar"
_STANFORD = files("pycocoevalcap.tokenizer") / "stanford-corenlp-3.4.1.jar"


def _java(*arguments, lines):
    options = ["-Xmx2G", "-Duser.language=en", "-Duser.country=US", "-Dfile.encoding=UTF-8"]
    text = "".join(f"{line}\n" for line in lines)
    done = subprocess.run(["java", *options, *arguments], input=text, capture_output=True, check=True, encoding="utf-8")
    return done.stdout.split("\n")[: len(lines)]


def jar_counts(pairs):
    requests = [" ||| ".join(["SCORE", *truths, said]) for said, truths in pairs]
    replies = _java("-jar", _METEOR, "-", "-", "-stdio", "-l", "en", "-norm", lines=requests)
    counts = np.array([reply.split() for reply in replies], float)
    # The jar leaves out a perfect pair's chunk only when it adds the counts up.
    counts[(counts[:, :2] == counts[:, 21:]).all(1) & (counts[:, 20] == 1), 20] = 0
    return counts


def jar_words(texts):
    lines = _java("-cp", _METEOR, "edu.cmu.meteor.util.Normalizer", "en", "true", lines=texts)
    return [line.lower().split() for line in lines]


def stanford_words(texts):
    from pycocoevalcap.tokenizer.ptbtokenizer import PUNCTUATIONS

    # The tokenizer looks past a line's end, so a line of our own parts the texts.
    lines = [line for text in texts for line in (text, "The")]
    tokenised = _java(
        "-cp", _STANFORD, "edu.stanford.nlp.process.PTBTokenizer", "-preserveLines", "-lowerCase", lines=lines
    )
    return [" ".join(word for word in line.split() if word not in PUNCTUATIONS) for line in tokenised[::2]]
