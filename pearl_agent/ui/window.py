"""The video at full size in a window of its own, for `--window`."""

import os

from pearl_agent.errors import InputError
from pearl_agent.session.text import one_line
from pearl_agent.ui.controls import Controls
from pearl_agent.ui.painting import Outline
from pearl_agent.ui.viewer import Point, Scene, Viewer

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")
try:
    import pygame
except ImportError:
    raise InputError(
        "--window needs pygame-ce. Install it with `pip install 'pearl-agent[window]'`."
    ) from None

_FIRST_SIZE = (960, 540)
_SKIPS = {pygame.K_LEFT: -5, pygame.K_RIGHT: 5}


class Window:
    """Use it from the main thread, as macOS demands. Closing it leaves the chat running."""

    def __init__(self, title: str) -> None:
        try:
            pygame.display.init()
            # Without a display SDL draws into memory, which is of use only if it was asked for.
            driver = pygame.display.get_driver()
            if driver in ("offscreen", "dummy") and driver != os.environ.get("SDL_VIDEODRIVER"):
                raise pygame.error
            pygame.display.set_mode(_FIRST_SIZE, pygame.RESIZABLE)
        except pygame.error:
            pygame.display.quit()
            raise InputError("There is no display for --window. Leave the flag out.") from None
        pygame.display.set_caption(one_line(f"{title} - PEARL", 100).plain)
        pygame.font.init()
        self._font = pygame.font.Font(None, 26)
        self._frame = pygame.Rect((0, 0), _FIRST_SIZE)
        self._drawn: tuple[Scene, tuple[int, int]] | None = None

    def update(self, viewer: Viewer, controls: Controls) -> None:
        for event in pygame.event.get() if pygame.display.get_init() else ():
            if event.type == pygame.QUIT:
                return self.close()
            self._handle(event, viewer, controls)
        surface = pygame.display.get_surface()
        if surface and viewer.latest and self._drawn != (viewer.latest, surface.get_size()):
            self._drawn = viewer.latest, surface.get_size()
            self._draw(surface, self._drawn[0])
        return None

    def close(self) -> None:
        pygame.display.quit()

    def _handle(self, event: pygame.event.Event, viewer: Viewer, controls: Controls) -> None:
        if event.type == pygame.MOUSEBUTTONDOWN and event.button == 1:
            viewer.press(self._point(event.pos))
        elif event.type == pygame.MOUSEMOTION and event.buttons[0]:
            viewer.drag(self._point(event.pos))
        elif event.type == pygame.MOUSEBUTTONUP and event.button == 1:
            viewer.release()
        elif event.type == pygame.WINDOWEXPOSED:
            self._drawn = None
        elif event.type == pygame.KEYDOWN and event.key == pygame.K_SPACE:
            controls.pause()
        elif event.type == pygame.KEYDOWN and event.key == pygame.K_ESCAPE:
            controls.escape()
        elif event.type == pygame.KEYDOWN and event.key in _SKIPS:
            controls.skip(_SKIPS[event.key])

    def _point(self, position: tuple[int, int]) -> Point:
        frame = self._frame
        return (position[0] - frame.x) / frame.width, (position[1] - frame.y) / frame.height

    def _draw(self, surface: pygame.Surface, scene: Scene) -> None:
        image = scene.shot.image(max(surface.get_size()))
        picture = pygame.image.frombuffer(image.tobytes(), (image.shape[1], image.shape[0]), "RGB")
        self._frame = picture.get_rect().fit(surface.get_rect())
        surface.fill("black")
        surface.blit(pygame.transform.smoothscale(picture, self._frame.size), self._frame)
        for outline in scene.outlines:
            self._outline(surface, outline)
        pygame.display.flip()

    def _outline(self, surface: pygame.Surface, outline: Outline) -> None:
        frame, colour = self._frame, outline.colour.rgb
        corner = frame.x, frame.bottom - self._font.get_height()
        if box := outline.box:
            corner = round(frame.x + box.left * frame.w), round(frame.y + box.top * frame.h)
            size = (box.right - box.left) * frame.w, (box.bottom - box.top) * frame.h
            pygame.draw.rect(surface, colour, (corner, size), 2)
        if outline.label:
            label = one_line(f" {outline.label} ", 80).plain
            surface.blit(self._font.render(label, True, "black", colour), corner)
