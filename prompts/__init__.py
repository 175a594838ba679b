"""Prompt templates: the `*.md` files beside this one, unless the user overrides one."""

from pathlib import Path

from jinja2 import Environment, StrictUndefined, Template, TemplateSyntaxError, meta

from pearl_agent import files
from pearl_agent.errors import InputError

_JINJA = Environment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)


class Prompts:
    """Jinja templates by file stem. Overrides are checked at once, before any model loads."""

    def __init__(self, overrides: Path | None = None) -> None:
        sources = {path.stem: _read(path) for path in Path(__file__).parent.glob("*.md")}
        self._overridden = _read_overrides(overrides, sources) if overrides else {}
        self._templates = {
            name: _JINJA.from_string(source) for name, source in sources.items()
        } | self._overridden

    def __call__(self, template: str, /, **values: object) -> str:
        try:
            return self._templates[template].render(values).strip()
        except Exception as error:  # A template is a program, and can fail in any way.
            if template not in self._overridden:
                raise
            raise InputError(
                f"Your prompt {template}.md fails with {type(error).__name__}: {error}. Correct it."
            ) from error


def _read(path: Path) -> str:
    # A space after a block would bring its line into the prompt.
    return "\n".join(map(str.rstrip, files.read_text(path, files.PROMPT).split("\n")))


def _variables(source: str) -> set[str]:
    return meta.find_undeclared_variables(_JINJA.parse(source))


def _read_overrides(folder: Path, built_in: dict[str, str]) -> dict[str, Template]:
    if not folder.is_dir():
        raise InputError(f"There is no prompts folder at {folder}. Check --prompts.")
    overrides = {}
    for path in sorted(folder.glob("[!.]*.md")):
        if path.stem not in built_in:
            known = ", ".join(f"{name}.md" for name in sorted(built_in))
            raise InputError(f"{path} overrides no prompt. The prompts are {known}.")
        source, offered = _read(path), _variables(built_in[path.stem])
        try:
            overrides[path.stem] = _JINJA.from_string(source)
            unknown = _variables(source) - offered
        except TemplateSyntaxError as error:
            raise InputError(
                f"{path} is not a Jinja template, at line {error.lineno}: {error.message}"
            ) from None
        except SyntaxError as error:  # Python's own limit on nesting, met in what Jinja compiles.
            raise InputError(f"{path} cannot be compiled: {error.msg}. Simplify it.") from None
        except (RecursionError, ValueError) as error:
            raise files.outsize(path, error) from None
        if unknown:
            raise InputError(
                f"{path} uses {min(unknown)[:80]}, which has no value. "
                f"It can use: {', '.join(sorted(offered)) or 'no variables'}."
            )
    return overrides
