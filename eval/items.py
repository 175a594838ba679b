"""The items of an annotation file, and how they may be spelled."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)
from pydantic_core import from_json

from pearl_agent.errors import InputError
from pearl_agent.times import parse_time

LETTERS = "ABCD"
REAL_TIME = ("Presence", "Behavior", "Appearance", "Location", "Relation", "Action")
PAST_TIME = ("Event-based", "Time-based")

_KINDS = {
    "conceptdefinition": "definition",
    "definition": "definition",
    "currenttime": "real_time",
    "realtime": "real_time",
    "pasttime": "past_time",
}
_CATEGORIES = {name.lower().removesuffix("-based"): name for name in REAL_TIME + PAST_TIME} | {
    "behaviour": "Behavior"
}


def _squeezed(value: object) -> str:
    return re.sub(r"[\W_]", "", str(value)).lower()


def _seconds(value: object) -> float:
    try:
        return parse_time(str(value))
    except InputError as error:
        raise ValueError(str(error)) from None


def _identifier(value: object) -> object:
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return int(value) if isinstance(value, str) and value.strip().isdecimal() else value


def _kind(value: object) -> str:
    if kind := _KINDS.get(_squeezed(value).removesuffix("qa")):
        return kind
    raise ValueError(
        f"{value!r} is unknown. Use concept definition, current-time qa or past-time qa."
    )


def _category(value: object) -> str:
    if category := _CATEGORIES.get(_squeezed(value).removesuffix("based")):
        return category
    raise ValueError(f"{value!r} is unknown. Use one of {', '.join(REAL_TIME + PAST_TIME)}.")


Seconds = Annotated[float, BeforeValidator(_seconds)]
Text = Annotated[str, AfterValidator(lambda text: " ".join(text.split()))]
Identifier = Annotated[int | str, BeforeValidator(_identifier)]


class Entry(BaseModel):
    """A JSON object whose keys may be in any letter case, and whose blank fields are absent."""

    model_config = ConfigDict(frozen=True, str_strip_whitespace=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _tidy_keys(cls, raw: Any) -> Any:
        if not isinstance(raw, dict):
            raise ValueError("this is not a JSON object. See docs/benchmark.md for the format.")
        keys = {_squeezed(name): field.alias or name for name, field in cls.model_fields.items()}
        return {
            keys.get(_squeezed(key), key): tidy
            for key, value in raw.items()
            if (tidy := value.strip() if isinstance(value, str) else value) not in (None, "")
        }


class Item(Entry):
    """What every item has. Its `qa_type` says whether it is a definition or a question."""

    id: Identifier
    qa_type: Annotated[Literal["definition", "real_time", "past_time"], BeforeValidator(_kind)]
    question: Text
    end_time: Seconds | None = None
    time: Seconds = Field(validation_alias=AliasChoices("time", "end_time"))


class Definition(Item):
    start_time: Seconds | None = None

    @model_validator(mode="after")
    def _check_span(self) -> Self:
        if self.start_time is not None and self.start_time > (self.end_time or self.time):
            raise ValueError("start_time is after end_time. Swap them.")
        return self

    @property
    def span(self) -> tuple[float, float] | None:
        """The stretch that shows an action. It never reaches past the definition's own time."""
        if self.start_time is None or self.start_time >= self.time:
            return None
        return self.start_time, min(self.time, self.end_time or self.time)


class Question(Item):
    option_a: Text = Field(alias="optionA")
    option_b: Text = Field(alias="optionB")
    option_c: Text | None = Field(None, alias="optionC")
    option_d: Text | None = Field(None, alias="optionD")
    gt: str
    category: Annotated[str, BeforeValidator(_category)] | None = None
    evidence_time: Seconds | None = None

    @model_validator(mode="after")
    def _check_labels(self) -> Self:
        if self.option_d is not None and self.option_c is None:
            raise ValueError("optionC is missing but optionD is not. Fill the options in order.")
        letters = list(LETTERS[: len(self.options)])
        if self.gt.upper() not in letters:
            raise ValueError(f"gt is {self.gt!r}. Use one of the options {', '.join(letters)}.")
        if self.category and (self.category in PAST_TIME) != (self.qa_type == "past_time"):
            raise ValueError(f"category {self.category} contradicts qa_type. Correct one of them.")
        return self

    @property
    def options(self) -> tuple[str, ...]:
        options = self.option_a, self.option_b, self.option_c, self.option_d
        return tuple(option for option in options if option is not None)

    @property
    def right(self) -> int:
        """The index of the right option."""
        return LETTERS.index(self.gt.upper())


class Moment(Entry):
    """Who is clearly in the frame at one time."""

    time: Seconds
    visible: tuple[Text, ...]


Parsed = TypeVar("Parsed", bound=BaseModel)


def parse(model: type[Parsed], raw: object, where: str) -> Parsed:
    """`raw` as a `model`, or an error that names the place and the field."""
    try:
        return model.model_validate(raw)
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"]))
        if first["type"] == "missing":
            raise InputError(f"{where}: {field} is missing. Add it.") from None
        message = first["msg"].removeprefix("Value error, ").removesuffix(".")
        raise InputError(f"{where}: {field + ': ' if field else ''}{message}.") from None


MAX_FILE_BYTES = 100_000_000


def read_json(path: Path) -> Any:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(
                f"{path} is over 100 MB, too large for annotations. Split it by video."
            )
        return from_json(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except ValueError as error:
        raise InputError(f"{path} is not JSON: {error}. Correct it there.") from None
