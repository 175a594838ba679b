"""Flags that several commands share. Each is a setting of the same name."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from pearl_agent.cli.unused import warn_of_unused

if TYPE_CHECKING:
    from pearl_agent.config import Settings
    from pearl_agent.memory import Memory

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def add_memory(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("memory").add_argument
    add("--memory", metavar="DIR", type=Path, help="where to remember (default: one per source)")
    add("--stream", metavar="NAME", help="which video of the memory (default: the latest)")
    add("--max-size", metavar="SIZE", help="drop the oldest clips beyond this, such as 20GB")
    add("--max-age", metavar="AGE", help="drop the clips that are older than this, such as 30d")


def add_wiring(parser: "argparse.ArgumentParser | argparse._ArgumentGroup") -> None:
    add = parser.add_argument
    add("--method", metavar="M", help="grounded (default) or paper")
    add("--tools", metavar="FILE", type=Path, help="a Python file of extra LangChain tools")


def add_agent(parser: argparse.ArgumentParser) -> None:
    add_wiring(group := parser.add_argument_group("agent"))
    add = group.add_argument
    add("--planner", metavar="P", help="who picks the tools: fixed, model or auto (default)")
    add("--max-frames", metavar="N", help="frames in one prompt (default: 16 on the CPU)")
    add("--top-k", metavar="K", help="clips found by a search (default: 4)")
    add("--neighbours", metavar="N", help="clips added around each (default: 1; 0 for actions)")
    add("--cooldown", metavar="SECONDS", help="absence before a watch tells again (default: 5)")
    add("--prompts", metavar="DIR", type=Path, help="templates that override the built-in ones")


def add_models(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("models").add_argument
    add("--profile", metavar="NAME", help="a set of models (default: the best that fits)")
    add("--device", help="cpu, mps, cuda or cuda:N (default: the best there is)")
    add("--vlm", metavar="NAME_OR_PATH", help="the vision-language model")
    add("--vlm-url", metavar="URL", help="an OpenAI-compatible server that runs it")
    add("--answer-adapter", metavar="NAME_OR_PATH", help="a LoRA for the final answer alone")
    add(
        "--reader",
        metavar="NAME_OR_PATH",
        help="a text model for messages that the grammar cannot read",
    )
    add("--reader-url", metavar="URL", help="an OpenAI-compatible server that runs it")
    add("--embedder", metavar="NAME_OR_PATH", help="the model that embeds clips and queries")
    add("--embedder-url", metavar="URL", help="an OpenAI-compatible server that runs it")
    add("--embedder-device", metavar="DEVICE", help="a device of its own for the embedder")
    add("--query-adapter", metavar="NAME_OR_PATH", help="a LoRA for text queries alone")
    add("--face-model", metavar="NAME_OR_PATH", help="dlib, a folder of its weights, or off")
    add("--speech-model", metavar="NAME_OR_PATH", help="a Whisper model, or off")
    add("--trust-remote-code", action="store_true", default=None, help="run a model's own code")


def add_sound(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("speech").add_argument
    add("--subtitles", metavar="FILE", type=Path, help="SRT, WebVTT or ASS; off to transcribe")
    add("--listen", action="store_true", default=None, help="use a live source's sound")


def add_all(parser: argparse.ArgumentParser) -> None:
    add_memory(parser)
    add_agent(parser)
    add_models(parser)
    add_sound(parser)


def settings_from(args: argparse.Namespace) -> "Settings":
    from pearl_agent.config import Settings

    given = {name: getattr(args, name, None) for name in Settings.model_fields}
    given |= {} if "notify" in args else {"notify": ()}  # Only chat and serve send notices.
    settings = Settings(**{name: value for name, value in given.items() if value is not None})
    warn_of_unused(args, settings)
    return settings


def memory_from(args: argparse.Namespace, *, write: bool = False) -> "Memory":
    from pearl_agent.config import latest_memory
    from pearl_agent.memory import Memory

    return Memory(settings_from(args).memory or latest_memory(), write=write, create=False)
