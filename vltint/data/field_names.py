"""What a field's name, or a column's heading, says that it holds."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

Role = Literal["id", "text", "span", "start", "end", "duration", "annotator", "other", "unknown"]
Side = Literal["predictions", "references"]


class Meaning(NamedTuple):
    role: Role
    is_sure: bool = True  # otherwise the name alone does not prove it, as `result` does not prove a text
    side: Side | None = None  # that the name belongs to, as `pred` and `gt_caption` do


def _any_of(words: str) -> re.Pattern[str]:
    """Finds one of these among the words of a name, which underscores part."""
    return re.compile(rf"(?:^|_)(?:{'|'.join(words.split())})(?=_|$)")


# Without case or punctuation. A name of an earlier group wins, since COCO's `id` numbers the caption.
ID_GROUPS = (
    ("videoid", "imageid", "vid", "vname", "videoname", "vidname", "youtubeid", "ytid", "videouid", "video"),
    ("videofile", "videofilename", "videopath", "filename", "file"),
    ("clip",),
    ("id",),
    ("filepath", "path", "clipid", "clipname", "videos", "videourl"),
)
_USUAL_TEXTS = re.compile(
    r"sentences?|captions?|text|descriptions?|paragraph|narration|annotations?|events|answer|output|response|hypothesis"
    r"|pred(ict(ed|ions?)?)?(caption)?|generated(cap|caption|text)"
)
_TEXTS = _any_of(
    "sentences? sents? captions? caps? texts? descriptions? desc paragraphs? summary narrations? annotations? "
    "answers? ans responses? resps? reply outputs? results? completions? content labels? events? steps? actions? "
    "activity chunks segments"
)
_OF_A_SYSTEM = _any_of(
    r"pred\w* gen generat(?:ed|ions?) hyps? hypothes[ie]s outputs? responses? resps? completions? candidates? "
    r"model(?=_)"
)
_OF_THE_TRUTH = _any_of(
    r"gts? gt(?:sent|cap|ans|text|time)\w* gold\w* ground_?truths? truths? true refs? references? targets? expected"
)
_SAYS_NO_EVENT = _any_of(
    r"ids? idx index len length count num scores? conf\w* type category class path file dir url hash lang language "
    r"prompts? questions? q query instructions? inputs? system(?=_) template context messages conversations? "
    r"titles? name notes? comments? remarks? source topic subject tags keywords task status errors? meta\w* info "
    r"reason\w* think\w* thoughts? rationale asr transcripts? subtitles? speech license version date "
    r"size shape resolution box bbox fps latency elapsed inference(?=_) runtime created checkpoint"
)
# The last word says what a thing is, so `system_output` is an output, whatever `system` alone would hold.
_ENDS_AS_AN_ANSWER = re.compile(
    r"(?!asr|speech|transcri|subtitle|num)\w+_(?:outputs?|answers?|responses?|results?|captions?|pred(?:ictions?)?)"
)
_FILLER = r"(?:(?:times?|timestamps?|stamp|ts|t|s|secs?|seconds?|event|segment|seg|clip|pred\w*|gt|at)_?)*"
_STARTS = re.compile(rf"{_FILLER}(?:start(?:ing|s)?|begin(?:ning)?|from|onset|st|t0)_?{_FILLER}")
_ENDS = re.compile(rf"{_FILLER}(?:end(?:ing|s)?|stop|to|finish|offset|ed|et|t1)_?{_FILLER}")
_SPANS = _any_of(
    r"time_?(?:stamp|span|range|code)s? times? ts segments? segs? spans? intervals? windows? moments? bounds"
)
_EDGES = _any_of("start begin end stop")
_DURATIONS = ("videoduration", "videolength", "duration", "length")
_ANNOTATORS = ("annotator", "annotatorid", "worker", "workerid", "rater", "coder", "labeller", "labeler")
# Any other unit stays in the name, so that the times are not misread.
_UNIT = re.compile(r"(?i)[\s_(\[-]+(in )?(s|secs?|seconds|(h+:)?(m+:|min:)(s+|sec)(\.\w+)?|ss\.msec)[)\]]?\s*$")
_OTHER_UNIT = _any_of("ms msecs? millis\\w* frames? f idx index mins? minutes? percent pct ratio norm\\w* tokens?")


@lru_cache(4096)
def words_of(name: str) -> str:
    """`Start Time (s)` and `startTime` as start_time."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", "_", _UNIT.sub("", name.strip()))
    return "_".join(re.findall(r"[^\W_]+", parted.lower()))


def plain(name: str) -> str:
    return words_of(name).replace("_", "")


def id_rank(name: str) -> tuple[int, int]:
    return next((rank, group.index(plain(name))) for rank, group in enumerate(ID_GROUPS) if plain(name) in group)


@lru_cache(4096)
def meaning_of(name: str) -> Meaning:
    words, bare = words_of(name), plain(name)
    side: Side | None = "references" if _OF_THE_TRUTH.search(words) else None
    side = side or ("predictions" if _OF_A_SYSTEM.search(words) else None)
    if any(bare in group for group in ID_GROUPS):
        return Meaning("id")
    if bare in _DURATIONS or bare in _ANNOTATORS:
        return Meaning("duration" if bare in _DURATIONS else "annotator")
    if _STARTS.fullmatch(words) or _ENDS.fullmatch(words):
        return Meaning("start" if _STARTS.fullmatch(words) else "end", side=side)
    if _OTHER_UNIT.search(words) and (_EDGES.search(words) or _SPANS.search(words)):
        return Meaning("span", is_sure=False, side=side)
    if _SAYS_NO_EVENT.search(words) and not _ENDS_AS_AN_ANSWER.fullmatch(words):
        return Meaning("other")
    if _SPANS.search(words) and not _TEXTS.search(_SPANS.sub("", words).removeprefix("event")):
        return Meaning("span", side=side)
    if _TEXTS.search(words) or side:
        return Meaning("text", bool(_USUAL_TEXTS.fullmatch(bare)), side)
    return Meaning("span", is_sure=False) if _EDGES.search(words) else Meaning("unknown")


def roles_in(names: list[str]) -> set[Role]:
    return {meaning_of(name).role for name in names}
