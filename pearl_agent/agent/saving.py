"""Messages that ask for a file or a report, and replies to the questions that they raise."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from pearl_agent.agent.context import Context
from pearl_agent.english.filenames import FileName
from pearl_agent.english.orders import Known, Order, read_order
from pearl_agent.english.saving import read_choice, what_to_report, what_to_save
from pearl_agent.errors import InputError
from pearl_agent.memory import Exchange
from pearl_agent.models.interface import ToolCall

_COMMANDS = ("/export_clip", "/export-clip")
_TURNS = 12


class _Past(NamedTuple):
    exchange: Exchange
    order: Order | None
    """What it asked to have saved, with what the turns before it had said of that."""


def saving_call(context: Context, text: str, tools: Collection[str]) -> ToolCall | None:
    known = _known(context)
    what = what_to_save(text, known)
    if what is None and context.asked_back and _is_asking(_past(context, known)):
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
    return _following(_past(context, known), order)


def last_turn(context: Context, *, of_saving: bool = True) -> Exchange | None:
    """The latest that "that" can point at. Thanks, and a question of which one, are passed over."""
    for exchange, order in reversed(_past(context, _known(context))):
        if order and order.form != "report":
            is_meant = of_saving and (exchange.kind == "answer" or len(exchange.evidence) == 1)
        else:
            is_meant = exchange.kind not in {"answer", "question", "error"}
            is_meant |= bool(exchange.evidence or context.readings.of(exchange))
        if is_meant:
            return exchange
    return None


def _known(context: Context) -> Known:
    named = (exchange.concepts for exchange in reversed(context.history) if exchange.concepts)
    concepts, streams = context.view.concepts(), context.memory.streams()
    names, former = [each.name for each in concepts], [old for c in concepts for old in c.was]
    return Known(names, streams, context.view.stream, next(named, ()), former)


def _past(context: Context, known: Known) -> list[_Past]:
    this = (context.view.stream.name, context.time, context.request.text)
    exchanges = context.exchanges(_TURNS) if context.request.history else []
    # A script that is run again finds its own earlier answer here.
    exchanges = exchanges[:-1] if exchanges and _key(exchanges[-1]) == this else exchanges
    past: list[_Past] = []
    for exchange in exchanges:
        command, _, rest = exchange.input.partition(" ")
        is_command = command.lower() in _COMMANDS
        what = rest if is_command else what_to_save(exchange.input, known)
        if what is None and _is_asking(past):
            what = read_choice(exchange.input, known)
        order = None
        with suppress(InputError):
            if what is not None and exchange.kind in {"answer", "question"}:
                order = _following(past, read_order(what, known, is_argument=is_command))
        past.append(_Past(exchange, order))
    return past


def _is_asking(past: Sequence[_Past]) -> bool:
    return bool(past and past[-1].order and past[-1].exchange.kind == "question")


def _key(exchange: Exchange) -> tuple[str, float, str]:
    return exchange.stream, exchange.time, exchange.input


def _following(past: Sequence[_Past], new: Order) -> Order:
    """An order that only chooses, as "the last one" does, chooses for the one before it."""
    if not past or not (old := past[-1].order) or "report" in {old.form, new.form}:
        return new
    if new.says_what or new.pointing in {"now", "whole"}:
        return new
    exchange, picks = past[-1].exchange, new.pick not in {None, "any"}
    if exchange.kind != "question":
        told = {name: getattr(new, name) for name in ("form", "ending", "file", "apart", "pick")}
        is_open = picks and (old.names or old.anyone or old.words)
        return replace(old, **told, stream=new.stream or old.stream) if is_open else new
    if not (picks or new.stream or new.pointing):
        return new
    if not (picks or new.stream) and len(exchange.evidence) == 1:  # "Yes": what it cited.
        old = Order(old.form, old.ending, old.file, pointing="earlier")
    if new.form != "clip" or new.file.typed:
        file = new.file if new.file.typed or new.ending != old.ending else old.file
        old = replace(old, form=new.form, ending=new.ending, file=file)
    return replace(old, pick=new.pick or old.pick, stream=new.stream or old.stream)
