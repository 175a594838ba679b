"""The page's own files. They hold nothing of the memory, and so need no token."""

from pathlib import Path

from fastapi import APIRouter, Response

from pearl_agent.service.refusals import Refusal

router = APIRouter(include_in_schema=False)

_FILES = {file.name: file.read_bytes() for file in (Path(__file__).parents[1] / "page").iterdir()}
"""Read once, so that sending one waits for no thread while the models are busy."""
# A system's own table may call a script plain text, which no browser then runs.
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}


@router.get("/")
async def page() -> Response:
    return await part("index.html")


@router.get("/page/{name}")
async def part(name: str) -> Response:
    if not (content := _FILES.get(name)):
        raise Refusal(404, "The page has no such file.")
    return Response(content, media_type=_TYPES.get(Path(name).suffix))
