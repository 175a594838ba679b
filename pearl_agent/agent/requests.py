"""What a message tells the assistant to do, as opposed to what it asks."""

from collections.abc import Collection

from pearl_agent.agent import offers
from pearl_agent.agent.context import Context
from pearl_agent.agent.introductions import message_of, own_name, wants_own_name
from pearl_agent.agent.naming import asked_which
from pearl_agent.english.corrections import (
    asks_for_strangers,
    read_rejection,
    read_rename,
    read_unmasking,
)
from pearl_agent.english.definitions import Definition, is_question, read_definitions
from pearl_agent.english.mentions import names_in
from pearl_agent.english.replies import asks_to_undo, points_at_one
from pearl_agent.english.saying import saying_in, sentences_of
from pearl_agent.english.watching import read_watch
from pearl_agent.models.interface import ToolCall


def instructions(context: Context, tools: Collection[str]) -> tuple[list[ToolCall], str]:
    """The calls to make, in order, and the question that is left, if any."""
    message = message_of(context)
    sentences = sentences_of(message)
    first = next((at for at, each in enumerate(sentences) if _is_of_speech(each)), None)
    if first is None:
        return _instructions(context, message, tools)
    # Whatever follows "said" is only words, even "this is Mira" or "rename Tom to Bob".
    before, spoken = " ".join(sentences[:first]), " ".join(sentences[first:])
    calls, rest = _instructions(context, before, tools) if before else ([], "")
    if "Converse" in tools and wants_own_name(spoken) and not own_name(context):
        return [*calls, ToolCall("Converse", {"message": spoken})], ""
    if "Watch" in tools and (event := read_watch(spoken, has_clock=_is_live(context))):
        return [*calls, ToolCall("Watch", {"event": event})], ""
    return calls, f"{rest} {spoken}".strip() if calls else message


def about_the_last_turn(context: Context) -> ToolCall | None:
    """A reply to an offer, or an undo. No model has a say in these."""
    text = context.request.text
    if context.request.orders:
        return None
    if (offer := offers.pending(context)) and offers.reply_to(offer, text):
        return ToolCall("Take_Offer", {})
    return ToolCall("Undo", {}) if asks_to_undo(text) else None


def earlier_names_in(context: Context, text: str) -> list[str]:
    """Words that are to be listened for are only words."""
    was = [name for concept in context.view.concepts() for name in concept.was]
    if not was or any(map(_is_of_speech, sentences_of(text))):
        return []
    return [name for name in names_in(text, [*context.names(), *was]) if name in was]


def _is_of_speech(sentence: str) -> bool:
    event = read_watch(sentence)
    saying = saying_in(sentence) or (saying_in(f"when {event}") if event else None)
    return bool(
        saying
        and (
            event
            or is_question(sentence)
            or not read_definitions(saying.lead + saying.link + " " + saying.subject)[0]
        )
    )


def _instructions(
    context: Context, text: str, tools: Collection[str]
) -> tuple[list[ToolCall], str]:
    known = context.names()
    if "Strangers" in tools and asks_for_strangers(text):
        return [ToolCall("Strangers", {})], ""
    unmasking = read_unmasking(text, known) if "Strangers" in tools else None
    if names := unmasking or read_rename(text, known):
        return [ToolCall("Rename_Concept", {"old": names[0], "new": names[1]})], ""
    calls = []
    if "Correct_Concept" in tools and (rejection := read_rejection(text, known)):
        name, subject, text = rejection
        calls.append(_call("Correct_Concept", name=name, subject=subject))
    definitions, rest = read_definitions(text, known)
    asked = asked_which(context)
    if asked and not calls and not definitions and points_at_one(text, known):
        # "The left one", in reply to "Which one is Mira?".
        definitions, rest = [Definition(asked.concepts[-1], subject=text.rstrip(".!"))], ""
    for each in definitions:
        period = each.period.text if each.period else ""
        calls.append(
            _call(
                "Register_Concept",
                name=each.name,
                kind=each.kind,
                subject=each.subject,
                period=period,
            )
        )
    if "Watch" in tools and (event := read_watch(rest, has_clock=_is_live(context))):
        return [*calls, ToolCall("Watch", {"event": event})], ""
    return calls, (rest if "?" in rest else "") if calls else text


def _is_live(context: Context) -> bool:
    return context.view.stream.epoch is not None


def _call(tool: str, **arguments: str) -> ToolCall:
    return ToolCall(tool, {name: value for name, value in arguments.items() if value})
