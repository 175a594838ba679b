"""The items of an annotation file, and how they may be spelled."""

import re
import reprlib
from functools import cache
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

from pearl_agent import files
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
    return re.sub(r"[\W_]", "", _shown(value)).lower()


def _shown(value: object) -> str:
    return value if isinstance(value, str) else reprlib.repr(value)


def _seconds(value: object) -> float:
    try:
        return parse_time(f"{value:.9f}" if isinstance(value, float) else _shown(value))
    except InputError as error:
        raise ValueError(str(error)) from None


def _identifier(value: object) -> object:
    if isinstance(value, float) and value.is_integer():
        return int(value)
    is_number = isinstance(value, str) and len(value) < 20 and value.strip().isdecimal()
    return int(str(value)) if is_number else value


def _kind(value: object) -> str:
    if kind := _KINDS.get(_squeezed(value).removesuffix("qa")):
        return kind
    raise _unknown(value, "concept definition, current-time qa or past-time qa")


def is_definition(qa_type: object) -> bool:
    return _KINDS.get(_squeezed(qa_type).removesuffix("qa")) == "definition"


def _category(value: object) -> str:
    if category := _CATEGORIES.get(_squeezed(value).removesuffix("based")):
        return category
    raise _unknown(value, f"one of {', '.join(REAL_TIME + PAST_TIME)}")


def _unknown(value: object, known: str) -> ValueError:
    return ValueError(f"{reprlib.repr(value)} is unknown. Use {known}.")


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
        keys = _keys_of(cls)
        return {
            keys.get(_squeezed(key), key): tidy
            for key, value in raw.items()
            if (tidy := value.strip() if isinstance(value, str) else value) not in (None, "")
        }


@cache
def _keys_of(model: type[BaseModel]) -> dict[str, str]:
    return {_squeezed(name): field.alias or name for name, field in model.model_fields.items()}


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
            raise ValueError(
                f"gt is {self.gt[:20]!r}. Use one of the options {', '.join(letters)}."
            )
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
        first = error.errors(include_input=False)[0]
        field = ".".join(map(str, first["loc"]))
        if first["type"] == "missing":
            raise InputError(f"{where}: {field} is missing. Add it.") from None
        message = first["msg"].removeprefix("Value error, ").removesuffix(".")
        raise InputError(f"{where}: {field + ': ' if field else ''}{message}.") from None


def read_json(path: Path) -> Any:
    return files.read_json(path, files.BENCHMARK)
