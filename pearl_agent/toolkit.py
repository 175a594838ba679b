"""The models that a set of settings asks for, each loaded when it is first needed."""

import logging
import threading
from collections.abc import Callable
from typing import Any, Literal, TypeVar

from pearl_agent.config import Settings
from pearl_agent.models.interface import Embedder, ToolCaller, VisionLanguageModel
from pearl_agent.models.loading import load_embedder, load_reader, load_vlm
from pearl_agent.models.profiles import Profile, choose_profile
from pearl_agent.perception.perceiver import Perceiver, load_perceiver

log = logging.getLogger(__name__)
T = TypeVar("T")

_SERVER_FRAMES = 112
"""The paper's budget. A server that takes fewer images is sent fewer."""


class Models:
    """Share one between assistants to share weights and caches. Models passed in are used as is."""

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        vlm: VisionLanguageModel | None = None,
        embedder: Embedder | None = None,
        perceiver: Perceiver | None = None,
    ) -> None:
        self._settings = settings or Settings()
        given = {"vlm": vlm, "embedder": embedder, "perceiver": perceiver}
        self._loaded: dict[str, Any] = {role: model for role, model in given.items() if model}
        # One at a time: transformers changes global state while it loads.
        self._loading = threading.RLock()

    @property
    def profile(self) -> Profile:
        settings = self._settings
        return self._once("profile", lambda: choose_profile(settings.device, settings.profile))

    @property
    def max_frames(self) -> int:
        if self._settings.max_frames:
            return self._settings.max_frames
        return _SERVER_FRAMES if self._settings.vlm_url else self.profile.max_frames

    @property
    def vlm(self) -> VisionLanguageModel:
        return self._once("vlm", self._load_vlm)

    @property
    def reader(self) -> ToolCaller | None:
        """The text model that reads what the grammar cannot, if one is named."""
        is_named = self._settings.reader or self._settings.reader_url
        return self._once("reader", self._load_reader) if is_named else None

    @property
    def embedder(self) -> Embedder:
        return self._once("embedder", self._load_embedder)

    @property
    def perceiver(self) -> Perceiver:
        """Finds and describes the subjects of a picture, for the grounded method."""
        device, faces = self._settings.embedder_device, self._settings.face_model
        return self._once("perceiver", lambda: load_perceiver(device or self.profile.device, faces))

    def load(self, *, vlm: bool = True) -> None:
        """Load now, so that a failure comes before any work. Indexing needs no `vlm`."""
        # The largest goes first, since loading it briefly takes twice its size.
        needed = {"reader": vlm, "vlm": vlm, "embedder": True}
        needed |= {"perceiver": self._settings.method == "grounded"}
        for role in filter(needed.get, needed):
            getattr(self, role)

    def vector_spaces(self) -> dict[Literal["embedder", "perceiver"], str]:
        """The names of the loaded models whose vectors a memory stores."""
        names: dict[Literal["embedder", "perceiver"], str] = {}
        if "embedder" in self._loaded:
            names["embedder"] = self.embedder.info.name
        if "perceiver" in self._loaded:
            names["perceiver"] = self.perceiver.name
        return names

    def _once(self, role: str, load: Callable[[], T]) -> T:
        if role not in self._loaded:
            with self._loading:
                if role not in self._loaded:
                    self._loaded[role] = load()
        model: T = self._loaded[role]
        return model

    def _load_vlm(self) -> VisionLanguageModel:
        settings, profile = self._settings, self.profile
        name = settings.vlm or (None if settings.vlm_url else profile.vlm)
        self._announce(name, "a server" if settings.vlm_url else profile.device)
        return load_vlm(
            name,
            device=profile.device,
            url=settings.vlm_url,
            adapter=settings.answer_adapter,
            trust_remote_code=settings.trust_remote_code,
        )

    def _load_reader(self) -> ToolCaller:
        name, url, device = self._settings.reader, self._settings.reader_url, self.profile.device
        self._announce(name, "a server" if url else device)
        return load_reader(name, device=device, url=url)

    def _load_embedder(self) -> Embedder:
        settings, profile = self._settings, self.profile
        name = settings.embedder or (None if settings.embedder_url else profile.embedder)
        device = settings.embedder_device
        self._announce(name, "a server" if settings.embedder_url else device or profile.device)
        return load_embedder(
            name,
            device=device or profile.device,
            url=settings.embedder_url,
            adapter=settings.query_adapter,
            trust_remote_code=settings.trust_remote_code,
        )

    def _announce(self, name: str | None, place: str) -> None:
        log.info("Using %s on %s (profile %s).", name or "the model", place, self.profile.name)
