"""What a spreadsheet does to cells unasked, and cannot be undone from the file."""

import logging
import re

from vltint._base.errors import InputError

logger = logging.getLogger(__name__)

_AS_TEXT = "Format the column as text, and take it from the original again."
_ERROR = re.compile(r"#(NAME\?|VALUE!|REF!|NUM!|NULL!|DIV/0!|N/A|WERT!|BEZUG!|NOM\?|ERROR!|#{3,})|Err:\d+")
_DAMAGED_IDS = {
    "a long number, rounded": re.compile(r"\d([.,]\d+)?E\+\d\d+", re.IGNORECASE),
    "a formula": re.compile(r"=[-+].*"),
}
_TWICE_ENCODED = re.compile("\u00c3[\u00a0-\u00bf]|\u00e2\u20ac")
_DATE_NUMBERS = range(36_526, 54_789)  # days since 1900, of the years 2000 to 2049
_LARGEST_DAY_FRACTION = 0.1  # 2.4 hours


def check_texts(rows: list[tuple[str, str, str]]) -> None:
    """Each row's place, id and sentence."""
    for where, video, sentence in rows:
        for cell in (cell for cell in (video.strip(), sentence.strip()) if _ERROR.fullmatch(cell)):
            raise InputError(
                f"{where}: '{cell}' is a spreadsheet's error, as text that starts with - or = becomes. {_AS_TEXT}"
            )
        for what in (what for what, pattern in _DAMAGED_IDS.items() if pattern.fullmatch(video.strip())):
            raise InputError(f"{where}: a spreadsheet took the id '{video}' for {what}. {_AS_TEXT}")
    if garbled := next((where for where, _, sentence in rows if _TWICE_ENCODED.search(sentence)), None):
        logger.warning("%s: its accents look garbled, as when a spreadsheet opens UTF-8 as another encoding.", garbled)


def check_times(times: list[tuple[str, str]]) -> None:
    """Each time's place and text."""
    _refuse_ambiguous_marks(times)
    numbers = {
        each: float(each[1].replace(",", ".")) for each in times if re.fullmatch(r"(?i)\d+([.,]\d+)?(e-\d+)?", each[1])
    }
    if len(numbers) == len(times) and max(numbers.values(), default=1) < _LARGEST_DAY_FRACTION:
        for (where, time), number in numbers.items():
            if number != round(number, 3):
                raise InputError(
                    f"{where}: '{time}' looks like a fraction of a day, as a spreadsheet stores a time. "
                    "Format the columns as h:mm:ss, or multiply them by 86400."
                )
    dates = [each for each, number in numbers.items() if number in _DATE_NUMBERS]
    others = [number for number in numbers.values() if number not in _DATE_NUMBERS]
    if dates and len(dates) < len(others) and 10 * max(others) < _DATE_NUMBERS.start:
        raise InputError(
            f"{dates[0][0]}: '{dates[0][1]}' looks like a time that a spreadsheet took for a date. {_AS_TEXT}"
        )
    if any(re.fullmatch(r"\d+:\d\d", time) for _, time in times):
        for where, time in times:
            if (clock := re.fullmatch(r"(\d+):\d\d:00", time)) and int(clock[1]) >= 24:
                raise InputError(
                    f"{where}: '{time}' looks like {time[:-3]}, which a spreadsheet took for hours. {_AS_TEXT}"
                )


def _refuse_ambiguous_marks(times: list[tuple[str, str]]) -> None:
    """1,234 is a thousand and more where the other times have decimal points, and the reverse."""
    for mark, other in (",.", ".,"):
        if any(re.fullmatch(rf"\d+[{other}](\d\d?|\d{{4,}})", time) for _, time in times):
            for where, time in times:
                if re.fullmatch(rf"[1-9]\d{{0,2}}[{mark}]\d{{3}}", time):
                    raise InputError(
                        f"{where}: in '{time}', '{mark}' could mark thousands or decimals. "
                        "Write times with one decimal mark and no thousands mark."
                    )
