"""Settings: arguments first, then `PEARL_*` variables, then `pearl.toml` in the working folder."""

import difflib
import os
import re
import reprlib
import tomllib
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, Literal

from platformdirs import user_data_path
from pydantic import ByteSize, Field, ValidationError, field_validator
from pydantic_settings import (
    BaseSettings,
    InitSettingsSource,
    NoDecode,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
)

from pearl_agent import files
from pearl_agent.errors import InputError
from pearl_agent.times import parse_age

SETTINGS_FILE = Path("pearl.toml")
_DEEP_KEY = re.compile(r"""(?:\.[ \t]*(?:[\w-]+|"(?:\\.|[^"\\\n])*"|'[^'\n]*')[ \t]*){32}""")
"""`tomllib` takes time and memory by the square of the parts of a dotted key."""
_SHORT = reprlib.Repr()
_SHORT.maxstring = 200


class Settings(BaseSettings):
    """Every setting. `None` leaves the choice to the profile or the method."""

    model_config = SettingsConfigDict(
        env_prefix="PEARL_", env_ignore_empty=True, extra="forbid", frozen=True
    )

    memory: Path | None = None
    stream: str | None = None
    streams: Annotated[dict[str, str], NoDecode] = Field(default={}, repr=False)
    """For `pearl serve`: each source by its name."""
    notify: Annotated[tuple[str, ...], NoDecode] = Field(default=(), repr=False)
    """Where notices are sent, as Apprise's URLs."""
    max_size: ByteSize | None = None
    max_age: timedelta | None = Field(default=None, gt=timedelta(0))

    method: Literal["grounded", "paper"] = "grounded"
    planner: Literal["auto", "fixed", "model"] = "auto"
    top_k: int = Field(default=4, ge=0, le=100)
    neighbours: int | None = Field(default=None, ge=0, le=100)
    max_frames: int | None = Field(default=None, ge=1, le=1024)
    cooldown: float = Field(default=5.0, ge=0, allow_inf_nan=False)
    """Seconds of absence after which a watch takes an appearance for a new one."""
    prompts: Path | None = None
    tools: Path | None = None

    profile: str | None = None
    device: str | None = None
    vlm: str | None = None
    vlm_url: str | None = Field(default=None, repr=False)
    answer_adapter: str | None = None
    reader: str | None = None
    reader_url: str | None = Field(default=None, repr=False)
    embedder: str | None = None
    embedder_url: str | None = Field(default=None, repr=False)
    embedder_device: str | None = None
    query_adapter: str | None = None
    face_model: str | None = None
    speech_model: str | None = None
    subtitles: Path | None = None
    listen: bool = False
    trust_remote_code: bool = False

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise InputError(_explain(error)) from None

    @field_validator("memory", "prompts", "tools", "subtitles")
    @classmethod
    def _expand_home(cls, path: Path | None) -> Path | None:
        return path and Path(os.path.expanduser(path))  # noqa: PTH111 (Path's fails on ~nobody.)

    @field_validator("streams", mode="before")
    @classmethod
    def _take_camera_numbers(cls, streams: object) -> object:
        if not isinstance(streams, dict):
            return streams
        return {name: str(it) if type(it) is int else it for name, it in streams.items()}

    @field_validator("notify", mode="before")
    @classmethod
    def _split_addresses(cls, addresses: object) -> object:
        if not isinstance(addresses, str):
            return addresses
        return [address for each in addresses.split() if (address := each.rstrip(",;"))]

    @field_validator("max_age", mode="before")
    @classmethod
    def _read_age(cls, age: object) -> object:
        return age if age is None or isinstance(age, timedelta) else parse_age(str(age))

    @field_validator("method", "planner", "profile", "device", "embedder_device", mode="before")
    @classmethod
    def _ignore_case(cls, value: object) -> object:
        return value.strip().lower() if isinstance(value, str) else value

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return init_settings, env_settings, InitSettingsSource(settings_cls, _read_file())


def default_memory(name: str, fingerprint: str) -> Path:
    """Where a source is remembered when no memory is named."""
    readable = re.sub(r"\W+", "-", name).strip("-")[:40]
    return _memories() / f"{readable}-{re.sub(r'[^0-9A-Za-z]', '', fingerprint)[-12:]}"


def latest_memory() -> Path:
    """The default memory that was used last."""
    folders = [folder for folder in _memories().glob("*") if folder.is_dir()]
    if not folders:
        raise InputError("There is no memory yet. Run `pearl index VIDEO`, or pass --memory DIR.")
    return max(folders, key=lambda folder: folder.stat().st_mtime)


def _memories() -> Path:
    return user_data_path("pearl-agent", appauthor=False) / "memories"


def _read_file() -> dict[str, Any]:
    if not SETTINGS_FILE.exists():
        return {}
    text = files.read_text(SETTINGS_FILE, files.SETTINGS)
    if _DEEP_KEY.search(text):
        raise files.outsize(SETTINGS_FILE, RecursionError())
    try:
        table = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{SETTINGS_FILE} cannot be read: {error}. Write each setting as name = 'value'."
        ) from None
    except (RecursionError, ValueError) as error:
        raise files.outsize(SETTINGS_FILE, error) from None
    settings: dict[str, Any] = {}
    for key, value in table.items():
        if (name := _setting_called(key)) in settings:
            raise InputError(f"{SETTINGS_FILE} sets {name} twice. Take one out.")
        settings[name] = value
        for each in value.values() if isinstance(value, dict) else [value]:
            if name != "notify" and isinstance(each, str) and re.search("[\0-\x1f]", each):
                raise InputError(
                    f"{SETTINGS_FILE} has a backslash in {name[:40]} that is read as an escape. "
                    "Put a Windows path in single quotes."
                )
    _check_streams(settings.get("streams"))
    return settings


def _setting_called(key: str) -> str:
    return key.strip().lower().replace("-", "_")


def _check_streams(streams: object) -> None:
    """In TOML, every line after a table's heading belongs to that table."""
    for name in streams if isinstance(streams, dict) else ():
        if _setting_called(name) in Settings.model_fields.keys() - {"stream"}:
            raise InputError(
                f"{SETTINGS_FILE} has the setting {name} under [streams], where it would be a "
                "camera. Move it above [streams], or give the camera another name."
            )


def _explain(error: ValidationError) -> str:
    problem = error.errors()[0]
    name = str(problem["loc"][0])
    if problem["type"] != "extra_forbidden":
        given = "that"
        if Settings.model_fields[name].repr:  # Any other may be a secret.
            with suppress(ValueError):  # A number can be too long to write.
                given = _SHORT.repr(problem["input"])
        return f"The setting {name} cannot be {given}. {problem['msg']}."
    close = difflib.get_close_matches(name[:100], Settings.model_fields, n=1)
    remedy = f"Did you mean {close[0]}?" if close else f"Known: {', '.join(Settings.model_fields)}."
    return f"There is no setting called {_SHORT.repr(name)}. {remedy}"
