"""Where a text picks a stream: "in the yard", "of monday.mp4", "in the first video"."""

import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import PureWindowsPath
from typing import NamedTuple

from pearl_agent.english import words
from pearl_agent.english.days import DAY
from pearl_agent.english.paraphrase import joined
from pearl_agent.english.tokens import vocabulary
from pearl_agent.errors import InputError
from pearl_agent.memory import Stream
from pearl_agent.names import fold, tidy

_CAMERA = "camera|cam|webcam"
_VIDEO = "video|recording|file|film|movie"
_NOUN = rf"(?:{_CAMERA}|{_VIDEO}|stream|feed|footage)"
_LEAD = (
    r"(?:\b(?P<lead>in|into|inside|within|during|on|at|of|from|for|to) "
    r"|\b(?P<verb>leaves?|left|leaving|enters?|entered|entering|exits?|exited"
    r"|out of|outside(?: of)?) )?"
)
_THE = r"(?:\b(?P<the>the|my|our) )?"
_END = r"(?![\w/\\-]|\.\w)"
_AROUND = 60
"""Characters on each side of a name that can bear on what it means."""
_PLACES = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")
_BY_ORDER = (
    rf"(?:\b(?:the|my|our) (?P<order>{'|'.join(_PLACES)}|\d{{1,3}}(?:st|nd|rd|th)|earliest|oldest"
    r"|last|latest|newest|most recent|previous|earlier|next|later|other|current)|\b(?P<this>this))"
    rf" (?P<noun>{_NOUN}|one)"
)
_FILE = r"(?<![\w./\\-])(?P<file>[\w-][\w.-]*\.(?:mp4|mkv|mov|avi|webm|m4v|mpe?g|ts|wmv|flv|gif))"
_DESCRIBED = rf"\bthe (?P<words>(?:[\w-]+ ){{1,2}}?){_NOUN}"
_ROOM = (
    r"\bthe (?P<words>(?:(?:front|back|living|dining) )?(?:kitchen|garage|garden|yard|backyard|hall"
    r"|hallway|porch|driveway|bedroom|bathroom|office|basement|nursery|lobby|(?<=ing )room))"
)
_TAKEN = words.FUNCTION_WORDS | words.listed(
    """clip picture frame shot scene view screen image left right middle centre center top bottom
    foreground background start beginning end past moment time first last total front back"""
)
"""A stream that is called one of these takes a noun or its file's ending, as a person's does."""
_ANY_VIDEO = words.FUNCTION_WORDS | words.listed("whole entire full same live original actual")
_AIMING = words.listed("look point stare gaze glance smile laugh wave aim knock make think")
_MOVING = words.listed("go come walk run get return move back")
_HAS_A_SOURCE = re.compile(
    r"(?:\d|\b(?:seconds?|minutes?|hours?|start|beginning|end|all|rest|clips?|pictures?|photos?"
    r"|stills?|frames?|reel|footage|report|visits?|sightings?|timeline|summary|recap)) $",
    re.I,
)
"""What "of monday" follows, as against "made of steel"."""
_IS_EMPTY = re.compile(
    r"(?: (?:is|was|been|ever|last|still|now))* (?:empty|deserted|unoccupied)", re.I
)
_ONE_MORE = re.compile(
    r"^(?:and |(?:and )?(?:what|how) about )$|\b(?:in|on|at) (?:the )?\S+ (?:and|or) $", re.I
)
"""What leads up to a bare name in "And the yard?" and "in the hall or the yard"."""


class UnclearStream(InputError):
    """The words pick a stream that is not there, or more than one."""


class _Mention(NamedTuple):
    match: re.Match[str]
    fitting: Sequence[Stream]


def find_stream(
    text: str,
    streams: Sequence[Stream],
    current: str = "",
    *,
    names: Collection[str] = (),
    stand_in: str = "",
) -> tuple[Stream | None, str]:
    """The stream that a text picks, and the text with `stand_in` for the words that pick it.

    `streams` are in the order in which they were first opened, `current` is the one that is being
    watched, and `names` are the concepts', which a stream may share. Raises `UnclearStream`.
    """
    text = tidy(text)
    found = _mentions(text, streams, current, names)
    for match, fitting in found:
        if len(fitting) != 1:
            raise _unclear(text[match.end("start") : match.end()], fitting, streams)
    picked = list(dict.fromkeys(each.fitting[0] for each in found))
    if picked[1:]:
        both = joined([each.name for each in picked])
        raise UnclearStream(f"That is about {both}. Give one stream at a time, or none for all.")
    for match, _ in reversed(found):
        text = f"{text[: match.start()]}{match['verb'] or ''} {stand_in} {text[match.end() :]}"
    return next(iter(picked), None), re.sub(r" (?=[?.!,](?: |$))", "", tidy(text)).strip(" ,")


def stream_called(text: str, streams: Sequence[Stream], current: str = "") -> Stream:
    """For words that are known to mean a stream, such as an argument. Raises `UnclearStream`."""
    if exact := [each for each in streams if each.name == text]:
        return exact[0]
    said = fold(text).strip("\"'“”")
    fitting = [each for each in streams if said in map(fold, (each.name, _file_of(each)))]
    if not fitting:
        stream, rest = find_stream(f"in {text}", streams, current)
        fitting = [stream] if stream and not rest else _described(said, streams)
    if len(fitting) != 1:
        raise _unclear(text, fitting, streams)
    return fitting[0]


def _mentions(
    text: str, streams: Sequence[Stream], current: str, names: Collection[str]
) -> list[_Mention]:
    """In the order of the text. Where two overlap, the longer and then the surer one counts."""
    kept: list[_Mention] = []
    found = [*_by_name(text, streams, current, names), *_by_order(text, streams, current)]
    found.sort(key=lambda each: each.match.start("start") - each.match.end())
    quotes = [match.span() for match in re.finditer(r'"[^"]*"|“[^”]*”|\{[^{}]*\}', text)]
    for mention in [*found, *_by_description(text, streams)]:
        start, end = mention.match.start("start"), mention.match.end()
        is_taken = any(m.start("start") < end and start < m.end() for m, _ in kept)
        if not is_taken and not any(a < start and end < b for a, b in quotes):
            kept.append(mention)
    return sorted(kept, key=lambda each: each.match.start())


def _finditer(pattern: str, text: str) -> Iterator[re.Match[str]]:
    return re.finditer(rf"{_LEAD}(?P<start>){pattern}{_END}", text, re.I)


def _by_name(
    text: str, streams: Sequence[Stream], current: str, names: Collection[str]
) -> Iterator[_Mention]:
    has_clock = any(each.name == current and each.epoch is not None for each in streams)
    for spelling, fitting in _spellings(text, streams).items():
        is_file = any(spelling == _spelt(_file_of(each)) != _spelt(each.name) for each in fitting)
        pattern = (
            rf"{_THE}(?:\b(?P<title>{_NOUN}) (?:called |named |of |from )?)?(?<![\w./\\-])"
            rf"(?P<quote>[\"“'])?(?P<name>{spelling})(?(quote)[\"”'])(?P<noun>(?:'s)? {_NOUN})?"
        )
        for match in _finditer(pattern, text):
            before, said = _before(match), fold(match["name"])
            is_a_person = said in map(fold, names)
            if re.search(r"\b(?:as|called|named) $", before, re.I) and not match["lead"]:
                continue  # It names a file to write.
            if is_file:
                is_meant = match["lead"] != "to"
            elif is_a_person and not match["the"]:  # "A video of Mira" and "Mira's camera".
                is_meant = (match["lead"] or "").lower() == "in" and text[match.end() :][:1] != "'"
            elif match["noun"] or match["title"] or (match["quote"] and match["lead"]):
                is_meant = True
            else:
                is_meant = not is_a_person and _is_a_place(match, fitting[0], has_clock)
            if is_meant:
                yield _Mention(match, fitting)


def _is_a_place(match: re.Match[str], stream: Stream, has_clock: bool) -> bool:
    """Whether a stream's bare name stands for the stream."""
    text, lead, said = match.string, (match["lead"] or "").lower(), fold(match["name"])
    before = _before(match)
    if said in _TAKEN or re.fullmatch(rf"{_NOUN}|\d+", said) or text[match.end() :][:1] == "'":
        return False
    for day in DAY.finditer(text, match.start() - len(before), match.end() + _AROUND):
        is_longer = day.end() > match.end()
        if day.start() <= match.start("name") < day.end() and (
            is_longer or (has_clock and lead not in {"in", "of"})
        ):
            return False
    is_camera, verb = stream.epoch is not None, {*map(words.base, words.words_of(before)[-1:])}
    if match["the"] and _is_of_a_thing(text[match.end() :], may_be_a_verb=is_camera):
        return False
    if lead in {"of", "for"} or (lead == "from" and match["the"] and not is_camera):
        return bool(_HAS_A_SOURCE.search(before))
    if lead == "to":
        return is_camera and bool(verb & _MOVING)
    if lead in {"at", "on", "from"}:
        return not verb & _AIMING and (is_camera or lead == "at" or not match["the"])
    is_a_subject = match["the"] and _IS_EMPTY.match(text, match.end())
    return bool(lead or match["verb"] or is_a_subject or _ONE_MORE.search(before))


def _before(match: re.Match[str]) -> str:
    return match.string[max(0, match.start() - _AROUND) : match.start()]


def _is_of_a_thing(rest: str, *, may_be_a_verb: bool) -> bool:
    """Whether a noun goes on from the name, as in "in the kitchen drawer"."""
    word = next(iter(re.findall(r"^ (\w+)", rest.lower())), "")
    parts = words.lemmas(word) if word and word not in vocabulary() else {}
    is_a_verb = words.is_gerund(word) or words.is_past(word) or (may_be_a_verb and "VERB" in parts)
    return parts.get("NOUN") == word and not is_a_verb


def _spellings(text: str, streams: Sequence[Stream]) -> dict[str, list[Stream]]:
    """Patterns for the streams that a text may mention. "The door" is a "front door" too."""
    whole: dict[str, list[Stream]] = {}
    ends: dict[str, list[Stream]] = {}
    for stream in streams:
        for spelling in {_spelt(stream.name), _spelt(_file_of(stream))}:
            whole.setdefault(spelling, []).append(stream)
        if stream.epoch is not None:
            for word in {word for word in _parts(stream.name)[1:][-1:] if word.isalpha()}:
                ends.setdefault(word, []).append(stream)
            if place := re.sub(rf"[ _-]{_NOUN}$", "", stream.name, flags=re.I):
                ends.setdefault(_spelt(place), []).append(stream)
    spellings = {each: list(dict.fromkeys(fitting)) for each, fitting in (ends | whole).items()}
    return {each: spellings[each] for each in spellings if each and re.search(each, text, re.I)}


def _by_order(text: str, streams: Sequence[Stream], current: str) -> Iterator[_Mention]:
    for match in _finditer(_BY_ORDER, text):
        noun, order = match["noun"].lower(), (match["order"] or "current").lower()
        is_vague = noun == "one" or order == "current"
        is_led = (match["lead"] or "").lower() in {"in", "from"}
        if (is_vague and not streams[1:]) or (noun == "one" and not is_led):
            continue
        if re.match(r" (?:of\b(?! (?:the|them|these|those)\b)|to\b|who\b)", text[match.end() :]):
            continue  # "The first video of Mira" is one of her visits.
        is_of_cameras = re.fullmatch(_CAMERA, noun)
        is_of_a_kind = is_of_cameras or re.fullmatch(_VIDEO, noun)
        kind = [s for s in streams if (s.epoch is not None) == bool(is_of_cameras) and is_of_a_kind]
        yield _Mention(match, _in_place(order, kind or streams, streams, current))


def _in_place(
    order: str, kind: Sequence[Stream], streams: Sequence[Stream], current: str
) -> Sequence[Stream]:
    own = [each for each in streams if each.name == current]
    earlier = [each for each in kind if not own or each.id < own[0].id]
    others = [each for each in kind if each not in own]
    match order:
        case "current":
            return own
        case "other":
            return others
        case "previous" | "earlier":
            return earlier[-1:] if own else kind[-2:-1]
        case "next" | "later":
            return [each for each in others if each not in earlier][:1]
        case "last":  # Said over the newest one, it means the one before.
            return (others or kind)[-1:] if kind[-1:] == own else kind[-1:]
        case "latest" | "newest" | "most recent":
            return kind[-1:]
        case "earliest" | "oldest":
            return kind[:1]
    places = {word: at for at, word in enumerate(_PLACES, 1)}
    place = int(order[:-2]) if order[0].isdigit() else places.get(order, 0)
    return kind[place - 1 : place]


def _by_description(text: str, streams: Sequence[Stream]) -> Iterator[_Mention]:
    """What sounds like a stream without being one's name. It may fit none."""
    has_cameras = sum(each.epoch is not None for each in streams) > 1
    for pattern, is_likely in (_FILE, True), (_DESCRIBED, streams[1:]), (_ROOM, has_cameras):
        for match in _finditer(pattern, text) if is_likely else ():
            said = match.groupdict().get("words", "")
            is_led = (match["lead"] or "").lower() in {"in", "on", "of", "from"}
            if is_led and not _ANY_VIDEO & set(_parts(said)):
                yield _Mention(match, _described(said, streams))


def _described(said: str, streams: Sequence[Stream]) -> list[Stream]:
    wanted = set(_parts(said))
    return [each for each in streams if wanted and wanted <= set(_parts(each.name))]


def _unclear(said: str, fitting: Sequence[Stream], streams: Sequence[Stream]) -> UnclearStream:
    if fitting:
        choice = joined([each.name for each in fitting], "or")
        return UnclearStream(f'"{said}" could be {choice}. Say which, by its name.')
    known = joined([each.name for each in streams]) or "none"
    return UnclearStream(f'I know no stream that is "{said}". This memory has {known}.')


def _file_of(stream: Stream) -> str:
    """Its location may have been written on any system."""
    return PureWindowsPath(stream.location).name if stream.epoch is None else ""


def _parts(name: str) -> list[str]:
    return re.findall(r"[^ _-]+", tidy(name).lower())


def _spelt(name: str) -> str:
    """A pattern for which "front_door", "Front door" and "front-door" are alike."""
    return "[ _-]*".join(map(re.escape, _parts(name)))
