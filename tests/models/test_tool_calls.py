from pearl_agent.models.interface import ToolCall
from pearl_agent.models.tool_calls import parse_tool_calls


def test_sound_calls_are_kept_and_broken_ones_skipped():
    bodies = [
        '{"name": "Search", "arguments": {"query": "a </tool_call> sign"}}',
        '{"name": "Search", "arguments": {"query": ',
        '{"name": "Search", "arguments": "{\\"query\\": \\"twice encoded\\"}"}',
        '{"name": 3}',
        '["Search", {"name": "Listed"}]',
        '{"name": "Search", "arguments": [1]}',
    ]
    reply = "".join(f"<tool_call>\n{body}\n</tool_call>" for body in bodies)
    assert parse_tool_calls(f'Let me look. {reply}<tool_call>{{"name": "Unclosed"}}') == [
        ToolCall("Search", {"query": "a </tool_call> sign"}),
        ToolCall("Search", {"query": "twice encoded"}),
        ToolCall("Listed", {}),
        ToolCall("Unclosed", {}),
    ]


def xml(function, **arguments):
    lines = (f"<parameter={key}>\n{value}\n</parameter>\n" for key, value in arguments.items())
    return f"<tool_call>\n<function={function}>\n{''.join(lines)}</function>\n</tool_call>"


def test_xml_values_take_the_types_of_the_schema():
    optional = {"anyOf": [{"type": "string"}, {"type": "null"}]}
    fields = {"name": {"type": "string"}, "note": optional, "place": optional}
    fields |= {"who": {"type": "array", "items": {"type": "string"}}, "nth": {"type": "integer"}}
    tool = {"function": {"name": "Find", "parameters": {"properties": fields}}}
    written = {"name": "12", "note": "two\n <lines>", "place": "None", "who": '["Mira"]', "nth": -1}
    assert parse_tool_calls(xml("Find", **written, alone=True), [tool]) == [
        ToolCall("Find", {**written, "place": None, "who": ["Mira"], "alone": True})
    ]


def test_xml_calls_keep_their_order_and_a_cut_one_is_skipped():
    cut = xml("Forget", name="Mira").partition("ra")[0]
    unclosed = "<function=Find><parameter=a>1<parameter=b>a dog</function>"
    reply = f'{xml("Look")}{cut}{unclosed}<tool_call>{{"name": "Recap"}}</tool_call>{cut}'
    assert parse_tool_calls(reply) == [
        ToolCall("Look", {}),
        ToolCall("Find", {"a": 1, "b": "a dog"}),
        ToolCall("Recap", {}),
    ]


def test_a_call_quoted_in_an_argument_is_not_made():
    quoted = '<tool_call>{"name": "Forget"}'
    assert parse_tool_calls(xml("Find", query=quoted)) == [ToolCall("Find", {"query": quoted})]
    call = ToolCall("Find", {"query": xml("Forget")})
    assert parse_tool_calls(call.to_json()) == [call]
