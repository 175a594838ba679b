"""What is to be saved or reported, from words such as "all clips of Sam in monday as a reel"."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PureWindowsPath
from typing import Literal

from pearl_agent.english import words
from pearl_agent.english.filenames import FileName, find_file
from pearl_agent.english.mentions import replace_names, unknown_names
from pearl_agent.english.paraphrase import joined
from pearl_agent.english.periods import Period, find_period
from pearl_agent.english.saying import saying_in
from pearl_agent.english.streams import find_stream
from pearl_agent.errors import InputError
from pearl_agent.memory import Stream
from pearl_agent.names import fold, labels_in, tidy, with_labels_spelt_out

Form = Literal["clip", "picture", "reel", "report"]
Pick = int | Literal["all", "any", "longest"] | None
Pointing = Literal["now", "earlier", "whole"] | None

ENDINGS: dict[Form, tuple[str, ...]] = {
    "clip": ("mp4",),
    "picture": ("jpg", "png"),
    "reel": ("mp4",),
    "report": ("csv", "json", "html"),
}
_ENDING_OF = {ending: ending for each in ENDINGS.values() for ending in each}
_ENDING_OF |= {
    "jpeg": "jpg",
    "htm": "html",
    "page": "html",
    "webpage": "html",
    "spreadsheet": "csv",
}
_NOUNS: dict[Form, frozenset[str]] = {
    "report": words.listed("report table spreadsheet timeline log list"),
    "reel": words.listed("reel montage compilation supercut"),
    "picture": words.listed("picture photo photograph still snapshot screenshot image frame pic"),
    "clip": words.listed("clip part bit moment scene video segment section stretch footage range"),
}
_OCCASIONS = words.listed("visit appearance sighting time one match file")
_ORDINALS: dict[str, Pick] = {"first": 1, "second": 2, "third": 3, "fourth": 4, "fifth": 5}
_ORDINALS |= {"earliest": 1, "last": -1, "latest": -1, "newest": -1, "longest": "longest"}
_ALL = words.listed("all every each both those these them strangers")
_LINKS = words.listed("of with showing for on from about")
_CLAUSES = words.listed("where when whenever that")
_PRONOUNS = words.listed("him her his")
_PLAIN = {*_ALL, *_LINKS, *_PRONOUNS, *_ORDINALS, *_ENDING_OF} | words.listed(
    """the a an my our any 's , just only short single full highlight in into as to and or together
    this that it now current whole entire everything everyone stranger web format"""
)
_EDITS = words.listed(
    """slowmo motion slower faster speed sped reverse reversed backwards mute muted sound audio
    silent subtitles subtitled captions transcript conversation chat blur blurred crop cropped zoom
    zoomed resolution quality hd fps gif pdf avi mov mkv webm excel zip email send upload share
    desktop folder downloads disk padding plus minus extra seconds minute minutes hour hours
    previous rest except delete save saved export file files clips"""
)
"""They ask for something to be done to a file, or for a stretch, and describe no picture."""

_THERE = r"(?: (?:there|here|around|present|in view|on screen|on camera|seen|in|by))??"
_EVERYONE = r"(?:every(?:one|body)|each (?:person|one|of them)|who|people)"
WHO_WHEN = re.compile(
    r"\bwho(?:'s| has| all)? (?:was|were|been|came and went|came|appeared|appears|showed up"
    rf"|turned up|visited|(?:did|have) you seen?){_THERE}"
    r"(?P<rest> (?:in|on|at|from|between|since|during|after|before|last|this|\w+day)\b.*?)??"
    r",? (?:and )?(?:when|at (?:what|which) times?)(?:,? and (?:for )?how long)?"
    rf"|\bwhen (?:(?:was|were) {_EVERYONE}|{_EVERYONE} (?:was|were))"
    r" (?:there|here|around|present|in view|on screen|on camera|seen)"
    rf"|\bwhen did {_EVERYONE} (?:come(?: and go)?|appear)|\bcomings and goings",
    re.I,
)
FORMAT = re.compile(
    r"\b(?:as|in|into|to) (?:an? |one |(?=separate))?((?:\.?(?:mp4|jpe?g|png|csv|json|html"
    r"|web ?page|spreadsheet|report|table|reel|montage|format|single|separate"
    r"|(?:file|video|clip|picture|photo|still|image)s?)\b ?)+)$",
    re.I,
)
_NO_MATTER = re.compile(
    r",? \b(?:please|thanks|thank you|for me|so far|as well|too|again)$"
    r"|\b(?:in|from|of) the (?:whole )?(?:video|recording|footage|stream)$",
    re.I,
)
_EVERY_STREAM = re.compile(
    r"\b(?:in|from|of|on|across) (?:all|both|every)(?: of)?(?: the)?"
    r" (?:video|recording|stream|camera)s?\b",
    re.I,
)
_ONE_OF_ALL = re.compile(
    r"(?:a|one) (?:single |short )?(?:video|clip|file) (?:of|with|showing) (?:all|both)\b"
)
_STAMP = r"\d+(?::[0-5]\d){0,2}(?:\.\d+)?"
_NAME = "\1"


class Unclear(InputError):
    """A request that could be taken wrongly. The message asks for what is missing."""


@dataclass(frozen=True)
class Known:
    """What a request is read against."""

    names: Sequence[str]
    streams: Sequence[Stream]
    current: Stream
    talked_about: Sequence[str] = ()
    former: Sequence[str] = ()
    """Names that have been changed. They are read as names, so as to be told what they became."""

    def file_in(self, text: str) -> tuple[FileName, str]:
        return find_file(text, [PureWindowsPath(each.location).name for each in self.streams])


@dataclass(frozen=True)
class Order:
    form: Form = "clip"
    ending: str = "mp4"
    file: FileName = field(default_factory=FileName)
    is_a_file: bool = False
    """Whether the words say the ending."""
    apart: bool = False
    """Whether it is said to be several files."""
    pick: Pick = None
    """Which of the occasions: 1 is the first and -1 the last."""
    pointing: Pointing = None
    """At the screen, at the last answer, or at all of a stream."""
    names: tuple[str, ...] = ()
    together: bool = False
    anyone: Literal["everyone", "strangers"] | None = None
    period: Period | None = None
    stream: Stream | None = None
    words: str = ""
    """What happens, for the reader of questions."""
    is_clause: bool = False
    """Whether `words` have a verb of their own."""
    odd_word: str = ""
    """One of them that is in no dictionary."""

    @property
    def is_of_a_set_time(self) -> bool:
        """Whether its period is times, which another video has too, and not "the last minute"."""
        return bool(self.period and re.search(r"\d:\d|\d (?:to|and) \d", self.period.text))

    @property
    def is_of_an_instant(self) -> bool:
        return bool(self.period and re.match(r"(?:at|around|as of) ", self.period.text, re.I))

    @property
    def says_what(self) -> bool:
        """Whether it means something without the last answer, or the screen."""
        return bool(self.names or self.anyone or self.period or self.words)


def read_order(
    text: str,
    known: Known,
    file: FileName | None = None,
    *,
    is_argument: bool = False,
    is_report: bool = False,
) -> Order:
    """Raises `Unclear` for any word that is not understood.

    `file` overrules any in the text. An argument may be a bare caption, such as "green".
    """
    named, text = known.file_in(trimmed(text))
    if len(text) > words.LONGEST_SENTENCE:
        raise Unclear("That is too long for me to be sure what to save. Say it in fewer words.")
    text = re.sub(r" separately$", " as separate files", trimmed(text), flags=re.I)
    formats: list[str] = []
    if match := FORMAT.search(text):
        text, formats = trimmed(text[: match.start()]), words.words_of(match[0])
    text = WHO_WHEN.sub(lambda match: f"sightings{match['rest'] or ''}", text)
    text, spoken = _without_speech(text)
    text, is_everywhere = _EVERY_STREAM.subn("", text)
    stream, text = _stream_in(tidy(text), known)
    period, text = _period_in(text, stream or known.current)
    tokens = _tokens(trimmed(text), known)
    head, told, is_clause = _parted(tokens, spoken, is_argument)
    order = replace(
        _plain(head, known),
        file=named if file is None else file,
        period=period,
        stream=stream,
        apart="separate" in formats,
    )
    if stream and set(head) == {"all"}:  # "All of monday"
        order = replace(order, pick=None, pointing="whole")
    if is_clause and told[2:] and told[0] in {"it", "there"} and told[1] in {"is", "was"}:
        told, is_clause = told[2:], False
    if told:
        said = " ".join(told).replace(_NAME, "").replace(" 's", "'s").replace(" ,", ",")
        odd = "" if spoken else next(filter(_is_in_no_dictionary, told), "")
        order = replace(order, words=said, is_clause=is_clause, odd_word=odd, pointing=None)
    order = _in_its_form(order, ["table"] * is_report + head, formats)
    is_of_visits = order.names or order.anyone or order.words or order.form == "report"
    if is_everywhere and (stream or not is_of_visits or (period and known.current.epoch is None)):
        raise Unclear("I can do that for one stream at a time. Say it again with its name.")
    return order


def trimmed(text: str) -> str:
    text = tidy(text).rstrip("?! ")
    text = text if text.endswith("..") else text.removesuffix(".")
    for _ in range(6):  # "... in the video so far too, please"
        text = _NO_MATTER.sub("", text).strip(" ,")
    return tidy(text)


def forms_in(said: Iterable[str]) -> list[Form]:
    """In the order of the words."""
    forms = (form for word in said for form, nouns in _NOUNS.items() if _noun(word) in nouns)
    return list(dict.fromkeys(forms))


def _without_speech(text: str) -> tuple[str, list[str]]:
    """What someone says may hold any word, so its clause is left whole."""
    opening = re.search(r"\b(?:where|when|whenever|in which) ", text, re.I)
    if not opening or not saying_in(f"when {text[opening.end() :]}"):
        return text, []
    return text[: opening.start()], text[opening.end() :].split()


def _stream_in(text: str, known: Known) -> tuple[Stream | None, str]:
    for stream in (each for each in known.streams if fold(each.name) not in map(fold, known.names)):
        name = re.escape(stream.name)
        bare = rf"^{name}(?=$| \d| from | between )|(?<=\d ){name}$"
        if (rest := re.sub(bare, "", text, count=1, flags=re.I)) != text:
            return stream, tidy(rest)
    return find_stream(text, known.streams, known.current.name, names=known.names)


def _period_in(text: str, stream: Stream) -> tuple[Period | None, str]:
    """Times may stand bare here, as they do in a command."""
    if bare := re.fullmatch(rf"(?:from )?({_STAMP})(?: ?[-–] ?| to | )({_STAMP})", text, re.I):
        text = f"from {bare[1]} to {bare[2]}{'' if ':' in bare[2] else ' seconds'}"
    text = re.sub(r"^(?=\d+ to \d+ ?[a-z]+\b)", "from ", text)
    text = re.sub(rf"(?:^|\b(?:of|from) )(?=\d+:{_STAMP}$)", "at ", text)
    period, rest = find_period(text, has_clock=stream.epoch is not None)
    if period and find_period(rest, has_clock=stream.epoch is not None)[0]:
        raise Unclear("That has two periods. Give one at a time.")
    return period, rest


def _tokens(text: str, known: Known) -> list[str]:
    """Words in lower case, and each name as one word that begins with a mark."""
    text, held = with_labels_spelt_out(text.replace(_NAME, "")), list[str]()
    names = [*known.names, *known.former, *labels_in(text)]
    for name in unknown_names(f"save {text}", names):
        if f" {text}".endswith(f" as {name}"):
            raise _unknown(name, "as")
        if not all(map(_is_plain, words.words_of(name))):
            listed = f"I know {joined(known.names)}." if known.names else "I know no names yet."
            raise Unclear(f"I don't know {name}, so I saved nothing. {listed}")

    def hold(name: str) -> str:
        held.append(name)
        return f" {_NAME}{len(held) - 1} "

    text = re.sub(r"(?<=[s ])'(?= |$)", "'s", replace_names(text, names, hold).lower())
    text = re.sub(r"\bin which\b", "where", re.sub(r"\bmost recent\b", "latest", text))
    text = re.sub(r"\b(?:each|every) (?:person|visitor)\b|\beverybody\b", "everyone", text)
    said = re.findall(r"'s\b|[^\s,]+?(?='s\b|[\s,]|$)|,", text)
    return [_NAME + held[int(word[1:])] if word[0] == _NAME else word for word in said]


def _noun(word: str) -> str:
    """The singular of a word for what is saved, or nothing."""
    singular = re.sub(r"(?<=ch)es$|s$", "", word)
    is_noun = singular in _OCCASIONS or any(singular in nouns for nouns in _NOUNS.values())
    return singular if is_noun else ""


def _is_plain(word: str) -> bool:
    return word[0] == _NAME or word in _PLAIN or bool(_noun(word))


def _is_in_no_dictionary(word: str) -> bool:
    return word.isalpha() and not (words.is_ordinary(word) or words.lemmas(word))


def _parted(
    tokens: list[str], spoken: list[str], is_argument: bool
) -> tuple[list[str], list[str], bool]:
    """The words about the file, those about what happens, and whether these are a clause."""
    odd = next((at for at, word in enumerate(tokens) if not _is_plain(word)), None)
    if odd is None:
        head, told, is_clause = tokens, spoken, True
    elif spoken:
        raise _unknown(tokens[odd])
    elif after := max((at + 1 for at in range(odd) if _noun(tokens[at])), default=0):
        head, link = tokens[:after], tokens[after]  # "A clip of Mira falling"
        is_clause = link in _CLAUSES or _noun(head[-1]) == "time"
        told = tokens[after + (link in _LINKS | _CLAUSES) :]
        if not (is_clause or link in _LINKS or link == "without"):
            raise _unknown(tokens[odd], tokens[odd - 1])
    elif _noun(tokens[-1]):  # "The green part"
        first = next(at for at, word in enumerate(tokens) if at == odd or word[0] == _NAME)
        head, told, is_clause = [*tokens[:first], tokens[-1]], tokens[first:-1], False
    else:  # "Mira falling"
        is_clause = tokens[0] in _CLAUSES - {"that"}
        head, told = [], tokens[is_clause:]
        is_a_scene = any(word[0] == _NAME or words.is_gerund(word) for word in told)
        if not (is_clause or is_argument or is_a_scene) or tokens[0] in {"this", "that", "it"}:
            raise _unknown(tokens[odd], tokens[odd - 1])
    for before, word in zip(["", *told], [] if spoken else told, strict=False):
        is_a_name = before in {"as", "called", "named"} and word == told[-1]
        is_no_scene = word in _EDITS or is_a_name or re.search(r"[\d./\\]", word)
        if word[0] != _NAME and (is_no_scene or (len(told) == 1 and words.number(word))):
            raise _unknown(word, before)
    if odd is not None and (not told or any(word[0] == _NAME for word in head)):
        raise _unknown(tokens[odd])
    return head, told, is_clause and bool(told)


def _plain(tokens: list[str], known: Known) -> Order:
    if _PRONOUNS & set(tokens):
        if len(known.talked_about) != 1:
            raise Unclear("Who do you mean? Say it again with the name.")
        tokens = [_NAME + known.talked_about[0] if w in _PRONOUNS else w for w in tokens]
    said, named = set(tokens), [at for at, word in enumerate(tokens) if word[0] == _NAME]
    first, last = (named[0], named[-1]) if named else (0, 0)
    anyone = said & {"everyone", "stranger", "strangers"}
    picks = [_ORDINALS[word] for word in tokens if word in _ORDINALS]
    if {"and", "or"} & {*tokens[:first], *tokens[last:]} or picks[1:] or (named and anyone):
        raise Unclear("That is more than one thing to save. Ask for one at a time.")
    addressing = {"to", "as", "into", *["for"] * ("report" not in forms_in(tokens))}
    if before := next((tokens[at - 1] for at in named if at and tokens[at - 1] in addressing), ""):
        raise _unknown(tokens[tokens.index(before) + 1].lstrip(_NAME), before)
    is_plural = any(_noun(word) not in {"", word} for word in tokens)
    if picks and is_plural and "of" not in tokens[: max(map(tokens.index, filter(_noun, said)))]:
        raise Unclear('How many do you mean? Say "the last one" or "all", or give a period.')
    pick = next(iter(picks), None) or ("all" if is_plural or said & _ALL else None)
    pick = pick or ("any" if said & {"a", "an", "any"} else None)
    is_each = pick == "all" or {"reel", "report"} & {*forms_in(tokens)} or "or" in said
    return Order(
        pick=pick,
        pointing=_pointing(said, is_bare=not (named or anyone or pick)),
        names=tuple(dict.fromkeys(tokens[at][1:] for at in named)),
        together=bool({"with", "together"} & set(tokens[first:]) or not is_each) and first < last,
        anyone="everyone" if "everyone" in anyone else "strangers" if anyone else None,
    )


def _pointing(said: set[str], is_bare: bool) -> Pointing:
    if said & {"whole", "entire", "everything"}:
        return "whole"
    if said & {"this", "now", "current"}:
        return "now"
    is_the_clip = is_bare and "the" in said and "report" not in forms_in(said)
    return "earlier" if is_the_clip or said & {"that", "it", "those", "these", "them"} else None


def _in_its_form(order: Order, head: list[str], formats: list[str]) -> Order:
    """With the form that its nouns, its format and its file's ending all agree on."""
    typed, said = order.file.ending, [*head, *formats]
    if typed and typed not in _ENDING_OF:
        raise InputError(
            f"I cannot write .{typed} files. A clip is .mp4, a picture .jpg or .png, and a report "
            ".csv, .json or .html."
        )
    endings = sorted({_ENDING_OF[word] for word in [typed, *said] if word in _ENDING_OF})
    if endings[1:]:
        raise Unclear(f"Is it to be {joined(endings, 'or')}? Give one of them.")
    ending, forms = next(iter(endings), ""), forms_in(said)
    implied = [form for form in ENDINGS if ending in ENDINGS[form]]
    if "moment" in head and implied == ["picture"]:
        forms = implied
    is_a_list = "sightings" in head or (not order.says_what and "visits" in head)
    # A reel, or a picture, is made from clips. A report may have pictures.
    made = [form for form in forms if form != "clip"] or forms or implied
    form = made[0] if made else "report" if is_a_list else "clip"
    if not set(forms) <= {form, "picture" if form == "report" else "clip"}:
        raise Unclear("Which is it to be: a clip, a reel, a picture or a report?")
    if ending and form not in implied:
        raise Unclear(f"A {form} is saved as {joined(ENDINGS[form], 'or')}, and not as {ending}.")
    if form == "report" and order.pick not in {None, "all", "any"}:
        raise Unclear("A report has every visit. Give names, a stream or a period to narrow it.")
    # "A video of all her visits" is one file, and "a clip of each" is several.
    is_one = {"one", "single"} & set(formats) or _ONE_OF_ALL.match(" ".join(head))
    if form == "clip" and order.pick == "all" and is_one and not order.apart:
        form = "reel"
    is_illustrated = form == "report" and ("report" in said or "picture" in forms)
    if form in {"reel", "report"} and not {"with", "together"} & set(head):
        order = replace(order, together=False)
    is_all = form == "reel" and order.pick in {None, "any"}
    is_plural = order.pick in {None, "any"} and {"pictures", "clips", "separate"} & set(formats)
    pick = "all" if is_all or is_plural else order.pick
    usual = "html" if is_illustrated else ENDINGS[form][0]
    return replace(order, form=form, ending=ending or usual, is_a_file=bool(ending), pick=pick)


def _unknown(word: str, before: str = "") -> Unclear:
    if before in {"as", "called", "named"}:
        remedy = (
            f'For a file, add its ending, as in "{before} {word}.mp4". '
            f'To give a name, say "This is {word}".'
        )
    else:
        remedy = (
            'You can say "save from 0:12 to 0:20 as hall.mp4", or ask for a clip, all clips, '
            "a reel, a picture or a report of someone."
        )
    return Unclear(f'I did not understand "{word}" there, so I saved nothing. {remedy}')
