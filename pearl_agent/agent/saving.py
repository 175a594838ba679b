"""Messages that ask for a file or a report, and replies to the questions that they raise."""

from collections.abc import Collection
from dataclasses import replace

from pearl_agent.agent.context import Context
from pearl_agent.english.filenames import FileName
from pearl_agent.english.orders import Known, Order, read_order
from pearl_agent.english.saving import read_choice, what_to_report, what_to_save
from pearl_agent.errors import InputError
from pearl_agent.memory import Exchange
from pearl_agent.models.interface import ToolCall

_COMMANDS = ("/export_clip", "/export-clip")


def saving_call(context: Context, text: str, tools: Collection[str]) -> ToolCall | None:
    known = _known(context)
    what = what_to_save(text, known)
    if what is None and _open_order(context, known):
        what = read_choice(text, known)
    if what is not None:
        return ToolCall("Export_Clip", {"what": what} if what else {})
    if "Report" in tools and (what := what_to_report(text, known)):
        return ToolCall("Report", {"what": what})
    return None


def order_of(context: Context, what: str, *, by_a_model: bool, is_report: bool = False) -> Order:
    """What a tool is to do. The file is always the one in the user's own message."""
    known, text = _known(context), context.request.text
    file = known.file_in(text)[0]
    own: FileName | None = file if file.typed or by_a_model else None
    is_argument = by_a_model or text.startswith("/")
    order = read_order(what, known, own, is_argument=is_argument, is_report=is_report)
    earlier = None if order.form == "report" else _open_order(context, known)
    return _chosen(earlier, order) if earlier else order


def last_turn(context: Context) -> Exchange | None:
    """The latest that "that" can point at. Thanks, and questions that cite nothing, are skipped."""
    for exchange in reversed(context.history):
        is_of_footage = exchange.evidence or context.readings.of(exchange)
        if is_of_footage or exchange.kind not in {"answer", "question"}:
            return exchange
    return None


def _known(context: Context) -> Known:
    named = (exchange.concepts for exchange in reversed(context.history) if exchange.concepts)
    return Known(context.names(), context.memory.streams(), context.view.stream, next(named, ()))


def _open_order(context: Context, known: Known) -> Order | None:
    """The one that the last turns asked back about, with what has been answered so far."""
    order = None
    for exchange in (each for each in context.history if each.kind != "notice"):
        command, _, rest = exchange.input.partition(" ")
        is_command = command.lower() in _COMMANDS
        what = rest if is_command else what_to_save(exchange.input, known)
        what = read_choice(exchange.input, known) if what is None and order else what
        if exchange.kind != "question" or what is None:
            order = None
            continue
        try:
            new = read_order(what, known, is_argument=is_command)
            order = _chosen(order, new) if order else new
        except InputError:
            order = None
    return order


def _chosen(asked: Order, reply: Order) -> Order:
    """A request with the choice that a later message makes, unless that stands by itself."""
    is_a_choice = reply.pick not in {None, "any"} or reply.stream or reply.pointing == "earlier"
    if reply.says_what or reply.pointing in {"now", "whole"} or not is_a_choice:
        return reply
    if not (reply.pick or reply.stream):  # "Yes": what the question cited.
        asked = Order(asked.form, asked.ending, asked.file, pointing="earlier")
    if reply.form != "clip" or reply.file.typed:
        file = reply.file if reply.file.typed or reply.ending != asked.ending else asked.file
        asked = replace(asked, form=reply.form, ending=reply.ending, file=file)
    return replace(asked, pick=reply.pick or asked.pick, stream=reply.stream or asked.stream)
