"""What a word can be matched by: its stem, and its senses in WordNet."""

from collections import defaultdict
from functools import cache, lru_cache

from vltint.metrics.meteor.resources import lines_of

# WordNet's rules of detachment, for nouns, verbs and adjectives in turn.
_RULES = "s: ses:s xes:x zes:z ches:ch shes:sh men:man ies:y es:e es: ed:e ed: ing:e ing: er: est: er:e est:e"
_ENDINGS = [tuple(rule.split(":")) for rule in _RULES.split()]
_REMEMBERED_WORDS = 100_000


@lru_cache(_REMEMBERED_WORDS)
def stem(word: str) -> str:
    import snowballstemmer  # which loads every language, and every job imports this module

    return snowballstemmer.stemmer("english").stemWord(word)


@lru_cache(_REMEMBERED_WORDS)
def senses(word: str) -> frozenset[str]:
    """A word's senses, with those of the words that it is a form of."""
    synsets, irregular = _wordnet()
    bases = irregular.get(word, [])
    if not bases and len(word) > 2 and not word.endswith("ss"):
        regular = (word.removesuffix(ending) + added for ending, added in _ENDINGS if word.endswith(ending))
        bases = [base for base in regular if base in synsets][:1]
    return frozenset(sense for form in (word, *bases) for sense in synsets.get(form, "").split())


@cache
def _wordnet() -> tuple[dict[str, str], dict[str, list[str]]]:
    synsets, exceptions = iter(lines_of("synonym/english.synsets")), iter(lines_of("synonym/english.exceptions"))
    bases = defaultdict(list)
    for base, forms in zip(exceptions, exceptions, strict=True):
        for form in forms.split():
            bases[form].append(base)
    return dict(zip(synsets, synsets, strict=True)), dict(bases)
