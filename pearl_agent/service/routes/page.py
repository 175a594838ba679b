"""The page's own files. They hold nothing of the memory, and so need no token."""

from pathlib import Path

from fastapi import APIRouter
from fastapi.responses import FileResponse

from pearl_agent.service.refusals import Refusal

router = APIRouter(include_in_schema=False)

_FILES = {file.name: file for file in (Path(__file__).parents[1] / "page").iterdir()}
# A system's own table may call a script plain text, which no browser then runs.
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}


@router.get("/")
async def page() -> FileResponse:
    return await part("index.html")


@router.get("/page/{name}")
async def part(name: str) -> FileResponse:
    if not (file := _FILES.get(name)):
        raise Refusal(404, "The page has no such file.")
    return FileResponse(file, media_type=_TYPES.get(file.suffix))
