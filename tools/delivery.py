"""Where a tool's files go: into a folder or, for a remote caller, among the downloads."""

from collections.abc import Sequence
from dataclasses import dataclass
from os.path import isdir
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from pearl_agent.agent.context import Context
from pearl_agent.english.filenames import FileName
from pearl_agent.errors import InputError
from pearl_agent.exports import files
from pearl_agent.memory.downloads import Download, Downloads, Draft


class Delivered(NamedTuple):
    places: list[str]
    """Each file's path, or its name and address."""
    downloads: tuple[Download, ...] = ()


@dataclass(frozen=True)
class Destination:
    """It is settled before anything is looked up, so that a bad one costs no work."""

    name: str
    """The user's, or empty."""
    folder: Path | None = None
    downloads: Downloads | None = None
    clearings: int = 0

    @classmethod
    def of(cls, context: Context, file: FileName, ending: str) -> "Destination":
        typed = file.typed
        if context.request.remote:
            if not context.memory.downloads.can_be_fetched:
                raise InputError("Nothing can be downloaded from here. Ask `pearl serve` for it.")
            name = "" if typed.endswith("/") else PureWindowsPath(typed).name
            name += f".{ending}" * bool(name and not file.ending)
            downloads = context.memory.downloads
            return cls(name, downloads=downloads, clearings=downloads.clearings)
        path = files.path_of(typed or ".")
        if not isdir(path):  # noqa: PTH112 (never raises)
            path = path if file.ending else files.path_of(f"{typed}.{ending}")
            return cls(path.name, path.parent)
        if file.ending:
            raise InputError(f"{path} is a folder. Save under another name.")
        return cls("", path)

    def deliver(self, drafts: Sequence[Draft]) -> Delivered:
        if self.name:
            path = Path(self.name)
            numbered = (f"{path.stem}_{n}{path.suffix}" for n in range(1, len(drafts) + 1))
            names = numbered if drafts[1:] else [self.name]
            drafts = [Draft(name, each.write) for name, each in zip(names, drafts, strict=True)]
        if self.downloads:
            made = self.downloads.add(drafts, self.clearings)
            return Delivered([f"{each.name} ({each.url})" for each in made], tuple(made))
        assert self.folder
        return Delivered([*map(str, files.save(drafts, self.folder, may_number=not self.name))])
