"""Scoring one system's paragraphs."""

import logging
from collections.abc import Mapping, Sequence

from vltint.data.events import Event
from vltint.data.predictions import Predictions
from vltint.data.splits import References
from vltint.metrics import fairness
from vltint.metrics.evaluation import Evaluation
from vltint.metrics.scores import REDUCTIONS, measure
from vltint.metrics.signature import OWN_EVENTS, TOKENISED, signature

logger = logging.getLogger(__name__)


def evaluate_paragraphs(
    given: Predictions,
    references: References,
    annotated: Sequence[Mapping[str, Sequence[Event]]],
    protocols: Sequence[str],
    tokenises: bool,
) -> dict[str, Evaluation]:
    """Of a file from elsewhere, with a warning for all that makes its scores hard to compare."""
    aligned = fairness.align(given, references)
    fairness.warn_of_coverage(given, aligned, references, "count as empty paragraphs")
    if len(references.paragraphs) == 1:
        logger.warning("With one video CIDEr means nothing: it weighs words by how few videos' references hold them.")
    marks = [OWN_EVENTS] if fairness.has_own_events(aligned, annotated) else []
    if marks:
        logger.warning(
            "%s describes events of its own. That is a harder task than describing the annotated events, so compare "
            "it only with systems that do the same.",
            given.path,
        )
    if is_run_on := fairness.is_run_on(aligned.sentences):
        logger.warning(
            "%s: its paragraphs have no full stops, so R@4 and Div@2 count n-grams across its sentences and are not "
            "compared with another system's. End each sentence with a full stop, or give a list of sentences.",
            given.path,
        )
    evaluations = {}
    for protocol in protocols:
        sentences, own_marks = aligned.sentences, marks
        if protocol == "vltint" and fairness.is_untokenised(sentences):
            if tokenises:
                sentences, own_marks = fairness.tokenised(sentences), [*marks, TOKENISED]
            else:
                logger.warning(
                    "%s: sentences end like 'runs.', where the vltint protocol expects 'runs .'. They will score "
                    "too low. Tokenise them, or use the mart protocol.",
                    given.path,
                )
        untested = ("R@4", "Div@2") if is_run_on else ()
        evaluations[protocol] = evaluate_sentences(sentences, references, protocol, own_marks, untested)
    return evaluations


def evaluate_sentences(
    sentences: fairness.Paragraphs,
    references: References,
    protocol: str,
    marks: Sequence[str] = (),
    untested: Sequence[str] = (),
) -> Evaluation:
    names, statistics = sorted(references.paragraphs), measure(sentences, references, protocol)
    is_predicted = [name in sentences for name in names]
    return Evaluation(names, is_predicted, statistics, REDUCTIONS, signature(protocol, references, *marks), untested)
