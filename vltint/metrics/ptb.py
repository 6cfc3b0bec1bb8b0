"""Words as pycocoevalcap's PTB tokenizer leaves them: Stanford's tokens, in lower case and without punctuation."""

import re

_DROPPED = {"''", "'", "``", "`", ".", "?", "!", ",", ":", "-", "--", "...", ";"}
_BRACKETS = {"[": "-lsb-", "]": "-rsb-", "{": "-lcb-", "}": "-rcb-"}
_SPELLINGS = _BRACKETS | {"½": "1/2", "¼": "1/4", "¾": "3/4", "⅓": "1/3", "⅔": "2/3", "£": "#", "€": "$", "¢": "cents"}
_FOLDED = str.maketrans(
    {"\u2018": "`", "\u2019": "'", "“": '"', "”": '"', "«": '"', "»": '"', "…": " ... ", "\u2013": " -- ", "—": " -- "}
)
_ABBREVIATIONS = (
    "mr mrs ms dr drs prof sen rep gov lt col gen sgt capt maj rev hon st ste ave blvd rd mt ft jr sr bros inc co corp "
    "ltd dept univ assn vs etc al seq est ext sq jan feb mar apr jun jul aug sep sept oct nov dec mon tue tues wed thu "
    "thurs fri"
)
_LETTER, _SIGN = r"[^\W\d_½¼¾⅓⅔²³]", r"[^\W_½¼¾⅓⅔²³]"
_CLITIC = "(?:[msd]|re|ve|ll)"
_PART = f"(?:[dol]'{_SIGN})?{_SIGN}+"
# The longest match wins, and the first of equals. A group is the token, and the rest of the match only its context.
_TOKENS = [
    re.compile(pattern)
    for pattern in (
        r"(?i)(can)not|(gon|wan)na|(got)ta|(lem|gim)me",
        r"(?i)([a-z]*[a-mo-z])n't",
        f"(?i)({_LETTER}{_SIGN}*(?:[.!?]{_LETTER}{_SIGN}*)*)'{_CLITIC}",
        f"(?i)(n't|'{_CLITIC})(?![a-z])",
        f"{_LETTER}{_SIGN}*(?:[.!?]{_LETTER}{_SIGN}*)*",
        r"(?i)'n'|'n(?![a-z])|'em|'till?|'cause|'[2-9]0s|'\d\d(?=\s)|[ldj]'|ol'|somethin'|c'mon|s'mores|o'o",
        f"[A-HJ-XZn]'{_LETTER}{{2,}}|{_LETTER}+[aeiouyAEIOUY]'[aeiouA-Z]{_LETTER}*",
        r"[-+]?(?:\d*(?:[.:,]\d+)+|\d+)",
        r"(?:\d{1,4}[- ])?\d{1,4}/\d{1,4}",
        r"[A-Za-z0-9]+(?:-[A-Za-z]+){0,2}(?:/[A-Za-z0-9]+(?:-[A-Za-z]+){0,2}){1,2}",
        f"(?i){_PART}(?:[-_]{_PART})*",
        r"[A-Za-z0-9][A-Za-z0-9.,]*(?:-(?:[A-Za-z](?:\.[A-Za-z])+\.|[A-Za-z0-9]+))+",
        r"([A-Za-z])\.(?= $| (?:The|A|An|He|She|It|They|We|You|This|That|These|There|Then|Here|In|At|As|After|One) )",
        r"[A-Za-z](?:\.[A-Za-z])*\.",
        rf"(?i)(?:{'|'.join(_ABBREVIATIONS.split())})\.",
        r"(?=[A-Z])(?i:az|ark|del|ill|la|mass|miss|ore|pa|tex|wash)\.",
        r"[:;=]-?[()](?![A-Za-z])",
        r"(?i)(?:no|nos|fig|figs|art|pp|op|ca)\.(?= ?\d)",
        f"(?i)(?:{_PART}(?:[-_]{_PART})*|{_LETTER}{_SIGN}*(?:[.!?]{_LETTER}{_SIGN}*)*)\\.(?=[,;:])",
        r"[A-Z]+(?:[+&][A-Z]+)+|[A-Z]*\$|</?[A-Za-z][^<>\s]*>|https?://[^\s\"<>|()]+[^\s\"<>|.!?(){},-]",
        rf"#{_LETTER}+|@[A-Za-z_]\w*",
        r'[A-Za-z0-9][^\s"<>|()]*@(?:[^\s"<>|().]+\.)*[^\s"<>|().]+',
        r"[?!]+|\.{3,}|-{2,4}|\*+|#+|@+|_+|''|``|\S",
    )
]
_SIMPLE = re.compile(r"((?!(?i:cannot|gonna|wanna|gotta|lemme|gimme)\b)[A-Za-z]+|[.,])(?: |, )")


def ptb_words(text: str) -> list[str]:
    text, place, tokens = " ".join(text.replace("&amp;", "&").translate(_FOLDED).split()) + " ", 0, []
    while place < len(text):
        if simple := _SIMPLE.match(text, place):
            tokens.append(simple[1])
            place = simple.end()
        elif text[place] == " ":
            place += 1
        else:
            longest = max(filter(None, (pattern.match(text, place) for pattern in _TOKENS)), key=re.Match.end)
            tokens.append(next(filter(None, longest.groups()), longest[0]))
            place += len(tokens[-1])
    spelt = (_spelt(token) for token in tokens if token.isprintable() and max(token) <= "\uffff")
    return [token for token in spelt if token not in _DROPPED]


def _spelt(token: str) -> str:
    if token == '"' or not token.strip(".") or not token.strip("-"):
        return "."
    return _SPELLINGS.get(token, token.lower()).replace("(", "-lrb-").replace(")", "-rrb-")
