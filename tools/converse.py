"""Converse: the replies that need no look at the video."""

from langchain_core.tools import tool
from langgraph.prebuilt import ToolRuntime

from pearl_agent.agent import reading
from pearl_agent.agent.context import Context
from pearl_agent.agent.introductions import WHAT_IS_YOUR_NAME, own_name, wants_own_name
from pearl_agent.agent.state import Finding
from pearl_agent.english.mentions import names_in
from pearl_agent.english.paraphrase import joined
from pearl_agent.english.periods import needs_a_clock
from pearl_agent.english.remarks import read_remark
from pearl_agent.english.saying import saying_in
from pearl_agent.english.spelling import is_foreign
from pearl_agent.english.streams import find_stream
from pearl_agent.english.wording import offering
from pearl_agent.english.words import words_of

_HELP = (
    'Name someone with "This is Mira", or a movement with "Call this move Windmill". '
    "Then ask about them, now or in the past."
)


@tool("Converse", parse_docstring=True, response_format="content_and_artifact")
def converse(runtime: ToolRuntime[Context], message: str = "") -> tuple[str, Finding]:
    """Reply to a greeting or thanks, or say what the assistant can do and which names it knows.

    Use it also for a message that no other tool can answer.

    Args:
        message: Such as "Thanks", "Who do you know?" or "Tell me about Mira".
    """
    context = runtime.context
    known, message = context.names(), message or context.request.text
    if wants_own_name(message) and not own_name(context):
        return WHAT_IS_YOUR_NAME, Finding(ends_as="question")
    match read_remark(message, known):
        case "about":
            return _about(context, names_in(message, known)[0])
        case "forget":
            # A model can call this tool, and nothing that a model says may delete.
            name = names_in(message, known)[0]
            text = f"To erase {name} for good, use /forget in the chat, or pearl memory forget."
        case "names":
            text = (
                f"I know {len(known)} names: {joined(known)}."
                if known[1:]
                else f"I know {joined(known)}."
                if known
                else f"I know no names yet. {_HELP}"
            )
        case "time":
            text = f"We are at {context.moment.when(context.time)}."
        case "greeting":
            text = "Hello." if known else f"Hello. {_HELP}"
        case "thanks":
            text = "You're welcome."
        case "assent":
            text = "All right."
        case "comment":
            word = words_of(message)[-1]
            text = f"I took that for a remark. If {word} is a name, use /define {word}."
            return text, Finding(ends_as="declined")
        case "help":
            text = _HELP
        case _:
            return not_understood(context, message)
    return text, Finding(ends_as="answer")


def not_understood(context: Context, message: str) -> tuple[str, Finding]:
    offer = offering(reading.nearest_question(context, message), context.moment)
    if is_foreign(message, context.names()) and not saying_in(message):
        cause = "I read English only."
    elif context.view.stream.epoch is None and needs_a_clock(_less_streams(context, message)):
        cause = "A video file has no clock, so I cannot tell its days."
    else:
        cause = "I did not understand that."
    return f"{cause} {offer}", Finding(ends_as="declined")


def _less_streams(context: Context, message: str) -> str:
    """A stream may be called like a day."""
    return find_stream(message, context.view.streams(), context.view.stream.name)[1]


def _about(context: Context, name: str) -> tuple[str, Finding]:
    concept, last = context.concept(name), context.sightings(name)[-1:]
    text = f"{name} is {'a movement: ' * (concept.kind == 'action')}{concept.description}."
    text += "".join(f" The latest sighting is at {context.moment.cite(each)}." for each in last)
    return text, Finding(tuple(last), (name,), ends_as="answer")
