"""Report: who was there when, as a table in the chat or as a file."""

from collections.abc import Callable, Sequence

from langchain_core.tools import tool
from langgraph.prebuilt import ToolRuntime
from rich.cells import cell_len

from pearl_agent.agent.context import Context
from pearl_agent.agent.saving import last_turn, order_of
from pearl_agent.agent.state import Finding, is_by_a_model
from pearl_agent.english.orders import Order, Unclear
from pearl_agent.english.streams import UnclearStream
from pearl_agent.errors import InputError
from pearl_agent.exports import tables
from pearl_agent.exports.page import MOST_VISITS
from pearl_agent.exports.reports import draft_of
from pearl_agent.lookup.visits import Report, as_visits, report_on
from pearl_agent.memory.downloads import Download
from pearl_agent.query import Query
from pearl_agent.result import Result
from pearl_agent.tools.delivery import Destination
from pearl_agent.tools.order_queries import cast_of, queries_of, scene_of
from pearl_agent.tools.parts import Asking

_ROWS = 30
_CITED = 8


@tool(
    "Report",
    return_direct=True,
    response_format="content_and_artifact",
    extras={"usage": "[NAME...] [PERIOD] [in STREAM] [FILE]", "typed": True},
)
def report(runtime: ToolRuntime[Context], what: str = "") -> tuple[str, Finding]:
    """List who was there when."""
    context, by_a_model = runtime.context, is_by_a_model(runtime.state)

    def run() -> tuple[str, Finding]:
        order = order_of(context, what, by_a_model=by_a_model, is_report=True)
        return reported(context, order, is_saved=bool(order.is_a_file or order.file.typed))

    return or_a_question(run)


def or_a_question(run: Callable[[], tuple[str, Finding]]) -> tuple[str, Finding]:
    try:
        return run()
    except (Unclear, UnclearStream) as error:
        cited = error.evidence if isinstance(error, Asking) else ()
        return str(error), Finding(cited, ends_as="question")


def reported(context: Context, order: Order, *, is_saved: bool) -> tuple[str, Finding]:
    if not context.recognises:
        raise InputError("With --method paper I follow nobody, so there is no report.")
    ending = order.ending
    destination = Destination.of(context, order.file, ending) if is_saved else None
    found = report_on(context.sight, query := _query(context, order))
    lines, downloads = [tables.summary_of(found)], tuple[Download, ...]()
    if destination and found.sections:
        draft = draft_of(found, context.sight, ending, context.check_cancelled)
        (place,), downloads = destination.deliver([draft])
        lines[0] += f" Saved as {place}."
        if ending == "html" and len(found.visits) > MOST_VISITS:
            lines[0] += f" It lists the last {MOST_VISITS:,}; its chart and totals have them all."
    elif destination:
        raise InputError(f"{lines[0]} I saved nothing.")
    elif found.visits:
        lines += _table(found)
    shown = found.visits[-_ROWS:]
    return "\n".join([*lines, *tables.caveats_of(found)]), Finding(
        tuple(dict.fromkeys(visit.evidence for visit in reversed(shown)))[:_CITED],
        tuple(dict.fromkeys(visit.name for visit in shown if not visit.is_stranger)),
        ends_as="answer",
        result=Result(query),
        downloads=downloads,
    )


def _query(context: Context, order: Order) -> Query:
    if order.stream:
        context.view.whole(order.stream.name)
    if order.words:
        queries: Sequence[Query] = [scene_of(context, order)]
    elif order.pointing in {"earlier", "now"} and not (order.says_what or order.stream):
        queries = queries_of(context, last) if (last := last_turn(context)) else ()
    else:
        return cast_of(context, order)
    if not queries or not (query := as_visits(queries[-1])):
        raise Unclear(
            "A report lists who was in view and when, and that is no such list. "
            'Say "save the sightings", with any names, stream or period.'
        )
    return query


def _table(found: Report) -> list[str]:
    rows = [tables.HEADER, *tables.rows_of(found)[-_ROWS:]]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "".join(c + " " * (w + 2 - cell_len(c)) for c, w in zip(row, widths, strict=True)).rstrip()
        for row in rows
    ]
    if len(found.visits) > _ROWS:
        lines.append(f'Those are the last {_ROWS}. Say "save that as CSV" for all of them.')
    return lines
