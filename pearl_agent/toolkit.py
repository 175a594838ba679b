"""The models that a set of settings asks for, each loaded when it is first needed."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar, cast

from pearl_agent.config import Settings
from pearl_agent.models.apart import Apart
from pearl_agent.models.hub import BUILDING
from pearl_agent.models.interface import Embedder, ToolCaller, Transcriber, VisionLanguageModel
from pearl_agent.models.loading import (
    load_embedder,
    load_reader,
    load_sentences,
    load_transcriber,
    load_vlm,
)
from pearl_agent.models.profiles import Profile, choose_profile
from pearl_agent.models.sharing import RightOfWay
from pearl_agent.models.small.siglip import SiglipEmbedder
from pearl_agent.perception.perceiver import Perceiver, load_perceiver

if TYPE_CHECKING:
    from pearl_agent.models.local.sentences import SentenceEmbedder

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
        self._loading: dict[str, Future[Any]] = {}
        self._lock = threading.Lock()
        self._will_answer = False
        self._standby: list[Apart] = []
        self._failures: dict[str, BaseException] = {}
        self.right_of_way = RightOfWay()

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
        return self._once("reader", self._load_reader) if self._has_reader else None

    @property
    def embedder(self) -> Embedder:
        return self._once("embedder", self._load_embedder)

    @property
    def perceiver(self) -> Perceiver:
        """Finds and describes the subjects of a picture, for the grounded method."""
        return self._once("perceiver", self._load_perceiver)

    @property
    def transcriber(self) -> Transcriber:
        return self._once("transcriber", self._load_transcriber)

    @property
    def sentences(self) -> "SentenceEmbedder":
        """Searches speech by meaning. Only such a search loads it."""
        return self._once("sentences", self._load_sentences)

    def load(self, *, vlm: bool = True) -> None:
        """Load side by side, so that a failure comes before any work. Indexing needs no `vlm`."""
        is_grounded, answers = self._settings.method == "grounded", vlm or self._will_answer
        roles: list[tuple[str, Callable[[], object], bool]] = [
            ("embedder", self._load_embedder, True),
            ("perceiver", self._load_perceiver, is_grounded),
            ("vlm", self._load_vlm, answers),
            ("reader", self._load_reader, answers and self._has_reader),
        ]
        wanted = {role: load for role, load, is_on in roles if is_on and role not in self._loaded}
        begun = {role: self._future(role, load) for role, load in wanted.items()}
        awaited = [role for role in wanted if vlm or role in ("embedder", "perceiver")]
        wait([begun[role] for role in awaited], return_when=FIRST_EXCEPTION)
        for role in sorted(awaited, key=lambda role: not begun[role].done()):
            self._once(role, wanted[role])

    def expect_answers(self) -> Self:
        """Have the models that answer load behind the others: on a CPU, in their own processes."""
        self._will_answer = True
        if not self._settings.vlm_url and self.profile.device == "cpu":
            self._standby.append(Apart("pearl_agent.models.local.vlm"))
        return self

    @property
    def failure(self) -> BaseException | None:
        """Why one could not be loaded, if so. This waits for none."""
        failures = self._failures.copy()
        failures.pop("transcriber", None)  # The picture goes on without it.
        failures.pop("sentences", None)  # So does the search for exact words.
        return next(iter(failures.values()), None)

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
            try:
                self._loaded[role] = self._future(role, load).result()
            except Exception:
                self._loading.pop(role, None)  # A server may be back by the next time.
                raise
        model: T = self._loaded[role]
        return model

    def _future(self, role: str, load: Callable[[], T]) -> Future[T]:
        with self._lock:
            if role not in self._loading:
                future = self._loading[role] = Future()
                # Not a pool's thread, which would keep the program alive to the end of a download.
                threading.Thread(
                    target=self._settle, args=(role, future, load), daemon=True
                ).start()
            return self._loading[role]

    def _settle(self, role: str, future: Future[T], load: Callable[[], T]) -> None:
        self._failures.pop(role, None)
        try:
            future.set_result(load())
        except BaseException as error:
            self._failures[role] = error
            future.set_exception(error)

    @property
    def _has_reader(self) -> bool:
        return bool(self._settings.reader or self._settings.reader_url)

    def _load_vlm(self) -> VisionLanguageModel:
        settings, profile = self._settings, self.profile
        name = settings.vlm or (None if settings.vlm_url else profile.vlm)
        self._announce(name, "a server" if settings.vlm_url else profile.device)
        load = partial(
            load_vlm,
            name,
            device=profile.device,
            url=settings.vlm_url,
            adapter=settings.answer_adapter,
            trust_remote_code=settings.trust_remote_code,
        )
        return self._in_its_place(load, settings.vlm_url)

    def _load_reader(self) -> ToolCaller:
        name, url, device = self._settings.reader, self._settings.reader_url, self.profile.device
        self._announce(name, "a server" if url else device)
        load = partial(load_reader, name, device=device, url=url)
        return self._in_its_place(load, url)

    def _in_its_place(self, load: Callable[[], T], url: str | None) -> T:
        if url:
            return load()
        if not self._will_answer or self.profile.device != "cpu":
            with BUILDING:
                return load()
        with self._lock:
            apart = self._standby.pop() if self._standby else Apart()
        return cast(T, apart.load(load))

    def _load_transcriber(self) -> Transcriber:
        name, device = self._settings.speech_model or self.profile.speech, self.profile.device
        self._announce(name, device)
        load = partial(load_transcriber, name, device=device)
        return Apart().load(load) if device == "cpu" else load()

    def _load_sentences(self) -> "SentenceEmbedder":
        device = self._settings.embedder_device or self.profile.device
        load = partial(load_sentences, device)
        is_apart = self._will_answer and device == "cpu"
        return cast("SentenceEmbedder", Apart().load(load)) if is_apart else load()

    def _load_perceiver(self) -> Perceiver:
        device = self._settings.embedder_device or self.profile.device
        return load_perceiver(device, self._settings.face_model)

    def _load_embedder(self) -> Embedder:
        settings, profile = self._settings, self.profile
        name = settings.embedder or (None if settings.embedder_url else profile.embedder)
        device = settings.embedder_device
        self._announce(name, "a server" if settings.embedder_url else device or profile.device)
        embedder = load_embedder(
            name,
            device=device or profile.device,
            url=settings.embedder_url,
            adapter=settings.query_adapter,
            trust_remote_code=settings.trust_remote_code,
        )
        if self._will_answer and isinstance(embedder, SiglipEmbedder):
            embedder.embed_text("")  # Opens its text tower, which the first naming would wait for.
        return embedder

    def _announce(self, name: str | None, place: str) -> None:
        log.info("Using %s on %s (profile %s).", name or "the model", place, self.profile.name)
