"""How a tool is typed as a command."""

from typing import TYPE_CHECKING, Any

from pearl_agent.errors import InputError

if TYPE_CHECKING:
    from langchain_core.tools import BaseTool


def schema_of(tool: "BaseTool") -> dict[str, Any]:
    # The chat needs this module before its first picture, and LangChain only later.
    from langchain_core.utils.function_calling import convert_to_openai_tool

    parameters: dict[str, Any] = convert_to_openai_tool(tool)["function"]["parameters"]
    return parameters


def arguments_of(tool: "BaseTool") -> str:
    """What must follow the command: its `extras["usage"]`, or else its required arguments."""
    required = " ".join(name.upper() for name in schema_of(tool).get("required", []))
    return str((tool.extras or {}).get("usage", required))


def is_listed(tool: "BaseTool") -> bool:
    return bool((tool.extras or {}).get("listed", True))


def purpose_of(tool: "BaseTool") -> str:
    return tool.description.split("\n")[0].split(". ")[0].rstrip(".")


def usage(command: str, arguments: str, purpose: str) -> InputError:
    return InputError(f"Usage: {command} {arguments}. {purpose[:1].upper()}{purpose[1:]}.")


def check_complete(tool: "BaseTool", given: dict[str, str]) -> None:
    arguments = arguments_of(tool)
    is_bare = not given and arguments and not arguments.startswith("[")
    if is_bare or set(schema_of(tool).get("required", [])) - set(given):
        raise usage(f"/{tool.name.lower()}", arguments, purpose_of(tool))
