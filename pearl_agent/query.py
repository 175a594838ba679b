"""A question as data. Words are read into this once, and no layer below sees them again."""

from collections.abc import Iterable
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, model_validator

Asks = Literal[
    "who",
    "whether",
    "where",
    "when",
    "how_long",
    "how_often",
    "how_many",
    "rank",
    "gap",
    "what",
    "why",
    "said",
]
Measure = Literal["time", "visits", "earliest", "latest"]
Place = Literal[
    "left", "right", "middle", "top", "bottom",
    "left_of", "right_of", "above", "below", "nearer", "farther", "between", "beside",
]  # fmt: skip
Names = tuple[str, ...]
ANY_MOVE = ANY_WORDS = "*"


class _Value(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )

    def but(self, **changes: Any) -> Self:
        return type(self)(**{**dict(self), **changes})


class Scene(_Value):
    """What must hold in a frame. A run of such frames is a visit. A watch is a scene too."""

    who: Names = ()
    """Names that are all in the picture together."""
    without: Names = ()
    """Names that are not in the picture."""
    among: Names = ()
    """The names that "anyone", or the answer, is chosen from."""
    besides: Names = ()
    """Names that do not count as "anyone", or as the answer."""
    strangers: bool | None = None
    """True: only the unnamed count. False: only the named."""
    alone: bool = False
    """Nobody else is in the picture."""
    nobody: bool = False
    """Nobody at all is in the picture."""
    place: tuple[Place, ...] = ()
    """Where the first of `who` is, or the answer."""
    move: str | None = None
    """A named movement, or "*" for any of them."""
    shows: str | None = None
    """What is seen, or taken for granted, as a caption such as "{Mira} holding a cup"."""
    says: str | None = None
    """Spoken words, untranslated, or "*" for any. `who` is then the speaker."""
    topic: bool = False
    """`says` is a subject, not the very words."""
    speaker: str | None = None
    """What the user calls a speaker who is not in `who`, such as "the teacher"."""
    edge: Literal["arrives", "leaves"] | None = None
    """One end of a visit."""
    again: bool = False
    """Leaves out the first visit, as in coming back."""
    nth: int | None = None
    """Which visit, or which place in a rank: 1 is the first and -1 the last."""

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.nth == 0:
            raise ValueError("nth counts from 1, or back from -1")
        if set(self.who) & set(self.without) or (self.nobody and (self.who or self.needs_anyone)):
            raise ValueError("nobody can be both in the picture and out of it")
        given = {field for field in Scene.model_fields if getattr(self, field)}
        if self.says and (given - _OF_SPEECH or self.strangers is False):
            raise ValueError("`says` goes with no field of the picture; put those in `during`")
        if not self.says and given & {"topic", "speaker"}:
            raise ValueError("`topic` and `speaker` need `says`")
        return self

    @property
    def speakers(self) -> Names:
        """Who is taken to say the words."""
        return (*self.who, *filter(None, [self.speaker])) if self.says else ()

    @property
    def names(self) -> Names:
        moves = (self.move,) if self.move and self.move != ANY_MOVE else ()
        return tuple(dict.fromkeys(self.who + self.without + self.among + self.besides + moves))

    @property
    def needs_anyone(self) -> bool:
        """Whether it takes somebody who is not one of `who`."""
        is_narrowed = self.among or self.besides or self.strangers is not None
        return bool(is_narrowed or not (self.who or self.without or self.nobody))


class Option(_Value):
    """An option of a multiple-choice question, and what it claims."""

    text: str
    """With names in braces, like `shows`."""
    verdict: bool | None = None
    """An opening yes or no."""
    present: Names = ()
    """In the order in which they are said."""
    absent: Names = ()
    only: bool = False
    everybody: bool = False
    nobody: bool = False
    stranger: bool = False
    describes: bool = False
    """Whether it also says something that takes a look at the picture."""
    place: tuple[Place, ...] = ()
    numbers: tuple[float, ...] = ()
    """Its counts, and its times and lengths in seconds."""


class Query(Scene):
    """A scene, the stretch of footage to look for it in, and what is wanted of it."""

    asks: Asks
    """gap: how long someone was away, or the time from `after` to `before`. rank: who comes top
    `by` a measure. what: only the picture can tell. why: the premise is checked.
    said: what was spoken."""
    now: bool = False
    """It is about the present frame."""
    lasting: bool = False
    """It is about looks that last, so that an earlier sighting will do."""
    start: float | None = None
    end: float | None = None
    """In seconds of the stream, like `start`."""
    stream: str | None = None
    """The one video or camera to look in."""
    after: Scene | None = None
    before: Scene | None = None
    during: Scene | None = None
    nearest: bool = False
    """Right after, or right before."""
    by: Measure | None = None
    """What a rank, or a bound, goes by."""
    at_least: float | None = None
    """A number of visits or, `by` time, of seconds."""
    at_most: float | None = None
    """Likewise. 0 asks who was never seen so."""
    throughout: bool = False
    """Whether the scene held all the time."""
    guess: str | None = None
    """The name that the user expects a rank to give."""
    question: str | None = None
    """The words to put to the picture."""
    options: tuple[Option, ...] = ()

    @model_validator(mode="after")
    def _is_answerable(self) -> Self:
        if self.start is not None and self.end is not None and self.start > self.end:
            raise ValueError("start must not be after end")
        if self.now and (self.anchors or self.is_windowed or self.asks not in _OF_ONE_FRAME):
            raise ValueError("a question about now has no period, and asks for no time or rank")
        if self.asks == "said" and not self.says:
            raise ValueError('`said` needs `says`, which may be "*"')
        is_narrowed = self.now or self.by or self.throughout or self.question
        is_bounded = self.at_least is not None or self.at_most is not None
        if self.says and (self.asks not in OF_WORDS or is_narrowed or is_bounded):
            raise ValueError(f"`says` is for {', '.join(OF_WORDS)}, with a period or an anchor")
        for field, kinds in _ONLY_FOR.items():
            if (
                getattr(self, field) is not Query.model_fields[field].default
                and self.asks not in kinds.split()
            ):
                raise ValueError(f"`{field}` is only for {kinds.replace(' ', ', ')}")
        if self.now and (self.edge or self.again or self.nth or self.at_least or self.throughout):
            raise ValueError("the present frame has no comings, goings or counts of them")
        if self.nth and (self.at_least or self.at_most is not None or self.throughout):
            raise ValueError("`nth` picks one visit, so there is nothing to count")
        if self.asks == "rank" and not self.by:
            raise ValueError("a rank needs `by`")
        if self.asks == "what" and not (self.question or self.move):
            raise ValueError("`what` needs the question")
        if self.asks == "where" and not self.who:
            raise ValueError("`where` needs `who`")
        if self.asks == "gap" and not (self.who or self.after or self.before):
            raise ValueError("a gap needs `who`, `after` or `before`")
        return self

    @property
    def scene(self) -> Scene:
        return Scene(**{field: getattr(self, field) for field in Scene.model_fields})

    @property
    def anchors(self) -> tuple[Scene, ...]:
        return tuple(scene for scene in (self.after, self.before, self.during) if scene)

    @property
    def is_windowed(self) -> bool:
        return self.start is not None or self.end is not None

    @property
    def is_spoken(self) -> bool:
        """Whether any of it is about speech."""
        return any(scene.says for scene in (self, *self.anchors))

    @property
    def all_names(self) -> Names:
        return tuple(dict.fromkeys(n for scene in (self, *self.anchors) for n in scene.names))

    @property
    def offered(self) -> Names:
        """The names in the options."""
        return tuple(dict.fromkeys(n for each in self.options for n in each.present + each.absent))

    @property
    def asks_for_names(self) -> bool:
        """Whether the answer picks among everyone. "Did anyone come?" does, like "Who came?"."""
        if self.says:
            return False
        return self.asks in {"who", "how_many"} or (self.asks == "whether" and self.needs_anyone)

    def to_json(self) -> dict[str, Any]:
        options = [option.text for option in self.options]
        return self.model_dump(mode="json", exclude={"options"}) | {"options": options}


OF_WORDS = ("said", "when", "whether", "how_often", "who")
"""What can be asked of speech."""
_OF_SPEECH = {"says", "topic", "speaker", "who", "nth"}
_OF_ONE_FRAME = {"who", "whether", "where", "how_many", "what"}
_ONLY_FOR = {
    "at_least": "who whether how_many",
    "at_most": "who whether how_many",
    "throughout": "who whether how_many",
    "nobody": "whether when how_long how_often",
    "guess": "rank",
    "nth": "who whether where when how_long how_many rank gap what why said",
}
"""A field that a lookup would pass over must not seem to have been understood."""


def candidates(scene: Scene, names: Iterable[str]) -> list[str | None]:
    """Who "anyone" can be. None stands for the strangers."""
    taken = {*scene.who, *scene.without, *scene.besides}
    named = [
        n for n in names if n not in taken and n in (scene.among or [n]) and not scene.strangers
    ]
    return [*named] if scene.strangers is False or scene.among else [*named, None]
