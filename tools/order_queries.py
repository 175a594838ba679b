"""An order to save or report, as the query that finds its footage."""

from collections.abc import Sequence

from pearl_agent.agent import reading
from pearl_agent.agent.context import Context
from pearl_agent.english.orders import Order, Unclear
from pearl_agent.english.paraphrase import quoted
from pearl_agent.errors import InputError
from pearl_agent.lookup.visits import end_of
from pearl_agent.memory import Exchange
from pearl_agent.query import Query


def cast_of(context: Context, order: Order) -> Query:
    """The visits of those that an order names, or everyone's."""
    if unknown := context.unknown_among(order.names):
        raise InputError(context.unknown(unknown))
    if moves := [name for name in order.names if name in moves_of(context)]:
        raise InputError(f'{moves[0]} is a movement, so it has no visits. Ask "When was it done?"')
    if order.together:
        return placed(context, order, Query(asks="when", who=order.names))
    strangers = True if order.anyone == "strangers" else None
    return placed(context, order, Query(asks="who", among=order.names, strangers=strangers))


def scene_of(context: Context, order: Order) -> Query:
    """What the reader of questions makes of an order's free words."""
    said = order.words
    asked = [f"when {said}"] if order.is_clause else [f"when was {said}", f"when was there {said}"]
    queries = next(filter(None, (reading.read(context, text) for text in asked)), [])
    if len(queries) != 1 or queries[0].asks != "when":
        raise Unclear(
            f"I did not understand {quoted(said)}, so I saved nothing. Give the times, or ask when "
            'it happened and then say "save that".'
        )
    if unknown := context.unknown_among(queries[0].all_names):
        raise InputError(context.unknown(unknown))
    return placed(context, order, queries[0])


def queries_of(context: Context, exchange: Exchange) -> Sequence[Query]:
    """How an earlier message was read. After a restart it is read again."""
    queries = context.readings.of(exchange)
    if queries is None and context.recognises and exchange.kind == "answer":
        return reading.read(context, exchange.input)
    return queries or ()


def moves_of(context: Context) -> set[str]:
    return {concept.name for concept in context.view.concepts() if concept.kind == "action"}


def placed(context: Context, order: Order, query: Query) -> Query:
    """In the order's stream and period. "The last minute" of another stream is its own last."""
    stream = order.stream or context.view.stream
    if order.period:
        is_here = stream.name == context.view.stream.name
        now = context.moment.present if is_here else end_of(context.moment, context.memory, stream)
        start, end = order.period.bounds(now, stream.epoch)
        query = query.but(start=start, end=end)
    return query.but(stream=stream.name) if order.stream else query
