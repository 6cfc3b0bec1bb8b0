"""Scoring one system's paragraphs."""

import logging
from collections.abc import Mapping, Sequence

from vltint.data.events import Event
from vltint.data.predictions import Predictions
from vltint.data.splits import References
from vltint.metrics import fairness
from vltint.metrics.base import Corpus, Metrics, measure
from vltint.metrics.evaluation import Evaluation
from vltint.metrics.signature import OWN_EVENTS, TOKENISED, signature

logger = logging.getLogger(__name__)


def evaluate_paragraphs(
    given: Predictions,
    references: References,
    annotated: Sequence[Mapping[str, Sequence[Event]]],
    protocols: Sequence[str],
    metrics: Metrics,
    tokenises: bool,
) -> dict[str, Evaluation]:
    """Scores text from elsewhere, and warns of all that makes its scores hard to compare."""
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
        sentences, all_marks = aligned.sentences, marks
        if fairness.needs_tokenising(sentences, protocol):
            if tokenises:
                sentences, all_marks = fairness.tokenised(sentences), [*marks, TOKENISED]
            else:
                logger.warning(
                    "%s: sentences end like 'runs.', where the vltint protocol expects 'runs .'. They will score "
                    "too low. Tokenise them, or use the mart protocol.",
                    given.path,
                )
        untested = ("R@4", "Div@2") if is_run_on else ()
        evaluations[protocol] = evaluate_sentences(sentences, references, protocol, metrics, all_marks, untested)
    return evaluations


def evaluate_sentences(
    sentences: fairness.Paragraphs,
    references: References,
    protocol: str,
    metrics: Metrics,
    marks: Sequence[str] = (),
    untested: Sequence[str] = (),
) -> Evaluation:
    corpus, signed = Corpus.of(sentences, references, protocol), signature(protocol, references, *marks)
    is_predicted = [each is not None for each in corpus.sentences]
    return Evaluation(
        corpus.ids, is_predicted, measure(corpus, metrics), metrics, signed, sentences, references, untested
    )
