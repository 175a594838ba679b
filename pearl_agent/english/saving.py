"""Which messages ask for a file or a report. `orders` reads what they ask for."""

import re
from contextlib import suppress

from pearl_agent.english import words
from pearl_agent.english.definitions import read_definitions
from pearl_agent.english.orders import FORMAT, WHO_WHEN, Known, forms_in, read_order, trimmed
from pearl_agent.english.streams import UnclearStream
from pearl_agent.english.words import words_of
from pearl_agent.errors import InputError

_SAVE = re.compile(rf"{words.POLITE}(?P<verb>save|export|download)\b:?(?: me\b)?(?P<what>.*)", re.I)
_MAKE = re.compile(
    rf"{words.POLITE}(?:make|create|generate|write|cut|take|grab|extract|produce|build|compile"
    r"|assemble|(?:put|stitch|splice|edit)(?= together))(?: me| out| together)? (?P<what>.+)",
    re.I,
)
_SHOW = re.compile(
    rf"{words.POLITE}(?:(?:give|show|get|tell)(?: me)? |list |print |i(?:'d| would) like |i want "
    r"|i need |(?:can|could) i (?:have|get|see) )?(?P<what>.+)",
    re.I,
)
_OTHER_FORMAT = re.compile(r"\bas an? (?:\w+ )?(?:gif|pdf|avi|mov|mkv|webm|zip|file|movie)\b", re.I)
_A_REPORT = re.compile(r"\b(?:report|a table|spreadsheet|csv|json|html)\b", re.I)
_VISITS = re.compile(r"\b(?:visits|sightings|appearances|timeline)\b", re.I)
_YES = re.compile(r"(?:yes|yeah|yep|ok|okay|sure)(?:,? (?:do|save it))?", re.I)


def what_to_save(text: str, known: Known) -> str | None:
    """The words after "save". None if no file is asked for: "Save her as Mira" gives a name."""
    text = trimmed(text)
    if match := _SAVE.fullmatch(text):
        what = match["what"].strip()
        is_of_a_file = (
            match["verb"].lower() != "save"
            or known.file_in(what)[0].ending
            or FORMAT.search(what)
            or _OTHER_FORMAT.search(what)
            or forms_in(words_of(what.partition(" as ")[0]))
        )
        return what if is_of_a_file or not read_definitions(text, known.names)[0] else None
    match = _MAKE.fullmatch(text)
    opening = words_of(match["what"])[:3] if match else []
    is_made = forms_in(opening)[:1] in (["clip"], ["picture"], ["reel"]) and "moment" not in opening
    return match["what"] if match and is_made else None


def what_to_report(text: str, known: Known) -> str | None:
    """The words of a request for a report or for everyone's visits, if it is nothing else."""
    text = re.sub(r"\b(?:every|each) (visit|sighting|appearance)\b", r"\1s", trimmed(text))
    match = _MAKE.fullmatch(text) or _SHOW.fullmatch(text)
    what = match["what"] if match else ""
    if not (_A_REPORT.search(what) or _VISITS.search(what) or WHO_WHEN.search(what)):
        return None
    try:
        order = read_order(what.replace("appearances", "visits"), known, is_argument=True)
    except InputError as error:
        is_asked_for = re.match(r"(?:an?|the) (?:\w+ )?(?:report|csv)\b", what, re.I)
        is_of_a_stream = isinstance(error, UnclearStream) and WHO_WHEN.match(what)
        return what if is_asked_for or is_of_a_stream else None
    is_plain = order.form == "report" and not (order.words or order.pointing)
    return what if is_plain and (_A_REPORT.search(what) or not order.names) else None


def read_choice(text: str, known: Known) -> str | None:
    """A reply to a question of ours as words to save by: "the last one", "monday", "yes"."""
    text = trimmed(text)
    if _YES.fullmatch(text):
        return "that"
    with suppress(InputError):
        order = read_order(text, known)
        if not order.says_what and (
            order.pick not in {None, "any"} or order.stream or order.pointing
        ):
            return text
    return None
