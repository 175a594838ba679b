"""Which tool a question needs, told from its grammar."""

from pearl_agent.agent.context import Context
from pearl_agent.agent.grounded.focus import Focus, question_in
from pearl_agent.agent.state import Step, by_tool
from pearl_agent.english.questions import Question
from pearl_agent.english.remarks import read_remark
from pearl_agent.models.interface import ToolCall


def route(context: Context, query: str, steps: list[Step]) -> list[ToolCall]:
    """Names first; then each tool that may apply, until one has something to answer from."""
    if any(step.finding.ends_as or isinstance(step.finding.detail, Focus) for step in steps):
        return []
    if not context.request.options and read_remark(query, context.names()):
        return [ToolCall("Converse", {"message": query})]
    question, done = question_in(context, query), by_tool(steps)
    tools = ["Retrieve_Concepts", *["Match_Move"] * _is_about_moves(context, question)]
    if not question.past:
        tools.append("Look")
    else:
        tools.append("Search_Stream" if _needs_the_picture(context, question) else "Sightings")
    return [ToolCall(name, {"query": query}) for name in tools if name not in done][:1]


def _is_about_moves(context: Context, question: Question) -> bool:
    moves = {concept.name for concept in context.view.concepts() if concept.kind == "action"}
    offered = context.concepts_in("\n".join([question.main.text, *context.request.options]))
    is_named = any(concept.name in moves for concept in offered)
    if not question.past:
        is_open = question.asks == "what" and not question.main.has_content
        return is_named or bool(moves and (question.names_a_move or is_open))
    is_anchored_elsewhere = question.anchor and not moves & set(question.anchor.names)
    is_wanted = is_named or bool(moves and question.names_a_move)
    return is_wanted and not question.main.has_content and not is_anchored_elsewhere


def _needs_the_picture(context: Context, question: Question) -> bool:
    clauses = [question.main, *filter(None, [question.anchor])]
    has_moves = any(concept.kind == "action" for concept in context.concepts_in(question.text))
    is_described = has_moves or any(clause.has_content for clause in clauses)
    is_somewhere = question.asks == "where" and bool(context.request.options)
    return question.asks == "what" or question.at_naming or is_described or is_somewhere
