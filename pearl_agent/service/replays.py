"""Short stretches of footage as video that any browser plays. No model runs here."""

import asyncio
from contextlib import closing, nullcontext
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from cachetools import TTLCache
from fastapi.concurrency import run_in_threadpool

from pearl_agent.exports.footage import Piece
from pearl_agent.memory.moment import STORED_SIDE
from pearl_agent.types import Evidence, Frame, Image
from pearl_agent.video.sound import FOR_PEOPLE
from pearl_agent.video.writing import write_mp4

_FASTEST = 15.0
_KEPT_BYTES = 32 * 1024 * 1024
_KEPT_SECONDS = 120


class Replays:
    """One is encoded at a time, and those that wait hold no thread."""

    def __init__(self) -> None:
        self._turn = asyncio.Lock()
        self._made: TTLCache[tuple[str, Evidence], bytes]
        self._made = TTLCache(_KEPT_BYTES, _KEPT_SECONDS, getsizeof=len)

    async def of(self, piece: Piece) -> bytes:
        key = piece.stream.fingerprint, piece.part
        if video := self._made.get(key):
            return video
        async with self._turn:
            if not (video := self._made.get(key)):
                video = self._made[key] = await run_in_threadpool(_encoded, piece)
        return video


def _encoded(piece: Piece) -> bytes:
    fps, track = min(piece.fps, _FASTEST), piece.source and piece.source.soundtrack
    with (
        TemporaryDirectory(prefix="pearl-") as folder,
        closing(replace(piece, side=STORED_SIDE).images(fps)) as images,
        closing(track.tape(piece.part.start, FOR_PEOPLE)) if track else nullcontext() as sound,
    ):
        path = Path(folder, "replay.mp4")
        write_mp4(path, (Frame(0.0, _playable(image)) for image in images), fps, sound)
        return path.read_bytes()


def _playable(image: Image) -> Image:
    """Phones decode only halved colour planes, which need even sides."""
    height, width = image.shape[:2]
    return image[: height - height % 2 or 1, : width - width % 2 or 1]
