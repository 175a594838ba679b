"""A frame with its boxes and names, painted onto a region of the terminal."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from textual.color import Color
from textual.geometry import Region

from pearl_agent.session.text import one_line
from pearl_agent.types import Box, Image
from pearl_agent.ui import graphics
from pearl_agent.ui.terminal import Terminal

LONGEST_SIDE = 800
"""Pixels sent to a terminal. Kitty stretches them; a Sixel picture gets no larger."""


class Outline(NamedTuple):
    """A box with a name on it or, without a box, a caption in the picture's corner."""

    label: str
    colour: Color
    box: Box | None = None


def pixels_for(terminal: Terminal, region: Region) -> tuple[int, int]:
    """The width and height of the image that fills a region."""
    if terminal.graphics == "blocks":
        return region.width, region.height * 2
    cell = terminal.cell
    width, height = region.width * cell[0], region.height * cell[1]
    scale = min(1, LONGEST_SIDE / max(width, height)) if terminal.graphics == "kitty" else 1
    return round(width * scale), round(height * scale)


def resized(image: Image, size: tuple[int, int]) -> Image:
    """Always a copy."""
    method = cv2.INTER_AREA if size[0] * 1.5 < image.shape[1] else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(image, size, interpolation=method), np.uint8)


def paint(
    terminal: Terminal,
    region: Region,
    image: Image,
    number: int,
    outlines: Sequence[Outline] = (),
) -> str:
    """Names are the terminal's own text, so that they are sharp and may be in any script.

    `number` tells Kitty's images apart.
    """
    image = resized(image, pixels_for(terminal, region))
    if terminal.graphics == "kitty" and outlines:
        image = np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2RGBA), np.uint8)
    for outline in outlines:
        _draw_box(image, outline)
    labels = "".join(_label(terminal, region, image, each) for each in outlines if each.label)
    lines = [_move(region.x, y) for y in region.line_range]
    if terminal.graphics == "blocks":
        rows = graphics.half_blocks(image, terminal.true_colour)
        picture = "".join(move + row for move, row in zip(lines, rows, strict=True))
    elif terminal.graphics == "sixel":
        picture = lines[0] + graphics.sixel(image)
    else:
        picture = lines[0] + graphics.kitty(image, number, *region.size)
    return f"{picture}{labels}\x1b[0m"


def _draw_box(image: Image, outline: Outline) -> None:
    height, width = image.shape[:2]
    if outline.box:
        corners = np.rint(np.reshape(outline.box, (2, 2)) * (width - 1, height - 1)).astype(int)
        first, last = corners.tolist()
        cv2.rectangle(image, first, last, (*outline.colour.rgb, 255), 1 if width < 300 else 2)


def _label(terminal: Terminal, region: Region, image: Image, outline: Outline) -> str:
    """Kitty's images lie over the text, so there the name shows through a hole."""
    height, width, channels = image.shape
    colour, box = outline.colour.rgb, outline.box
    text = one_line(f" {outline.label} ", region.width)
    column = min(round(box.left * (region.width - 1)) if box else 0, region.width - text.cell_len)
    row = min(int(box.top * region.height), region.height - 1) if box else region.height - 1
    across, down = width / region.width, height / region.height
    plate = slice(round(column * across), round((column + text.cell_len) * across))
    image[round(row * down) : round((row + 1) * down), plate] = (*colour, 0)[:channels]
    ink = graphics.colour_codes((0, 0, 0), colour, terminal.true_colour)
    return f"{_move(region.x + column, region.y + row)}{ink}{text.plain}"


def _move(x: int, y: int) -> str:
    return f"\x1b[{y + 1};{x + 1}H"
