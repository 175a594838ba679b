"""The grounded method's way from a question to its tools."""

from pearl_agent.agent import reading
from pearl_agent.agent.context import Context
from pearl_agent.agent.state import Step
from pearl_agent.english.remarks import read_remark
from pearl_agent.english.streams import UnclearStream
from pearl_agent.models.interface import ToolCall


def route(context: Context, text: str, steps: list[Step]) -> list[ToolCall] | None:
    """The names first, then a lookup for each question. None if the words are not understood."""
    if steps:
        return _waiting(context, text, steps)
    if not context.request.options and read_remark(text, context.names()):
        return [ToolCall("Converse", {"message": text})]
    try:
        queries = reading.read(context, text)
    except UnclearStream:
        return [ToolCall("Sightings", {"query": text})]  # It says what is unclear.
    if not queries:
        return None
    names = list(dict.fromkeys(n for query in queries for n in query.all_names + query.offered))
    retrieval = ToolCall("Retrieve_Concepts", {"query": text, "who": names})
    return [retrieval, *(reading.call_for(query, text) for query in queries)]


def _waiting(context: Context, text: str, steps: list[Step]) -> list[ToolCall]:
    """The questions that are about someone whom an earlier one has found."""
    results = [step.finding.result for step in steps if step.finding.result]
    if context.request.options or not any(result.names for result in results):
        return []
    made = [step.call for step in steps if step.call.name in reading.LOOKUPS]
    calls = [reading.call_for(query, text) for query in reading.read(context, text, results)]
    return calls[len(made) :] if calls[: len(made)] == made else []
