"""Model files: a folder of the user's, or a download from the Hugging Face Hub made once."""

import logging
import threading
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import huggingface_hub
from huggingface_hub.errors import HfHubHTTPError, HFValidationError
from huggingface_hub.utils import tqdm

from pearl_agent import files
from pearl_agent.errors import InputError

logger = logging.getLogger(__name__)

BUILDING = threading.RLock()
"""Held while transformers builds a model, for which it changes torch's defaults for all threads."""

_SETTINGS = ("*.json", "*.jinja", "*.txt", "*.model", "*.py")
_WEIGHTS = ("*.safetensors", "*.bin")  # In order of preference; many repositories hold both.


def fetch(name_or_path: str) -> Path:
    """The folder that holds a model. The network is used only if it is not yet on this machine."""
    return _fetch(name_or_path, with_weights=True)


def fetch_settings(name_or_path: str) -> Path:
    """The same folder, perhaps with only the small files: enough to tell if the model can work."""
    return _fetch(name_or_path, with_weights=False)


def is_fetched(name: str) -> bool:
    """Whether a hub model is on this machine."""
    return _find_cached(name) is not None


def read_config(name_or_path: str, folder: Path) -> dict[str, Any]:
    if not (folder / "config.json").exists():
        raise InputError(f"{name_or_path} has no config.json. Name a transformers model.")
    config = files.read_json(folder / "config.json", files.MODEL_SETTINGS)
    if not isinstance(config, dict):
        raise _unloadable(name_or_path, folder, "config.json holds no settings")
    return config


def has_weights(folder: Path) -> bool:
    if any(all((folder / shard).exists() for shard in shards) for shards in _shards(folder)):
        return True
    weights = (path for pattern in _WEIGHTS for path in folder.glob(pattern))
    return any("-of-" not in path.name for path in weights)


def revision(folder: Path) -> str | None:
    """The hub commit of a fetched model; None for a folder of the user's."""
    return folder.name if folder.parent.name == "snapshots" else None


def load(loader: Any, name_or_path: str, **options: Any) -> Any:
    """`loader.from_pretrained` on the fetched folder, quietly, failing in one line."""
    return load_from(fetch(name_or_path), loader, name_or_path, **options)


def load_from(folder: Path, loader: Any, name_or_path: str, **options: Any) -> Any:
    """`load`, with whatever of the model the folder holds."""
    from transformers.utils import logging as transformers_logging

    transformers_logging.set_verbosity_error()
    transformers_logging.set_tqdm_hook(_hidden_bar)
    try:
        with BUILDING:
            return loader.from_pretrained(folder, **{"trust_remote_code": False, **options})
    except Exception as error:  # Each file format and model class has errors of its own.
        if "trust_remote_code" in str(error):
            raise InputError(
                f"The model {name_or_path} runs code of its own. If you trust it, "
                "pass --trust-remote-code."
            ) from error
        raise _unloadable(name_or_path, folder, first_line(error)) from error


def first_line(error: BaseException) -> str:
    """A library's error, short enough to quote in one of ours."""
    return (str(error).strip().splitlines() or [type(error).__name__])[0][:200].rstrip(".")


def _unloadable(name: str, folder: Path, cause: str) -> InputError:
    return InputError(f"Cannot load {name}: {cause}. Check the files in {folder}.")


def _fetch(name_or_path: str, *, with_weights: bool) -> Path:
    folder = Path(name_or_path).expanduser()
    if folder.is_dir():
        return folder
    try:
        return _find_cached(name_or_path) or _download(name_or_path, with_weights)
    except HFValidationError:
        raise InputError(
            f"There is no model folder {name_or_path!r}. Give a folder or a hub name, OWNER/MODEL."
        ) from None


def _hidden_bar(factory: Any, args: Any, options: Any) -> Any:
    # Transformers' own switch would also hide the hub's download bars.
    return factory(*args, **{**options, "disable": True})


def _find_cached(name: str) -> Path | None:
    for settings in ("config.json", "adapter_config.json"):
        found = huggingface_hub.try_to_load_from_cache(name, settings)
        if isinstance(found, str) and has_weights(Path(found).parent):
            return Path(found).parent
    return None


def _shards(folder: Path) -> list[list[str]]:
    """The files that each index of weights lists."""
    shards = []
    for path in sorted(folder.glob("*.index.json")):
        match files.read_json(path, files.MODEL_SETTINGS):
            case {"weight_map": dict(weights)}:
                shards.append(sorted(set(map(str, weights.values()))))
            case _:
                raise InputError(f"{path} lists no weights. Download the model again.")
    return shards


def _download(name: str, with_weights: bool) -> Path:
    try:
        sizes = {
            entry.path: entry.size
            for entry in huggingface_hub.HfApi().list_repo_tree(name)
            if isinstance(entry, huggingface_hub.RepoFile)
        }
        settings = [file for file in sizes if any(fnmatch(file, kind) for kind in _SETTINGS)]
        formats = ([file for file in sizes if fnmatch(file, kind)] for kind in _WEIGHTS)
        weights = next(filter(None, formats), None)
        if weights is None and any(file.endswith(".gguf") for file in sizes):
            raise InputError(f"{name} holds GGUF files. Serve it with llama.cpp or Ollama.")
        if weights is None or not settings:
            raise InputError(f"{name} holds no PyTorch weights. Name a transformers model.")
        # Weights come last, so that their presence shows that a download ran to its end.
        paths = [huggingface_hub.hf_hub_download(name, f, tqdm_class=_NoBar) for f in settings]
        folder = Path(paths[0]).parent
        if with_weights:
            # Some repositories also hold the same weights in one file, for another library.
            weights = next((s for s in _shards(folder) if set(s) <= set(weights)), weights)
            size = sum(sizes[file] for file in settings + weights)
            logger.info("Downloading %s (%.2f GB). This happens once.", name, size / 1e9)
            for file in weights:
                huggingface_hub.hf_hub_download(name, file)
        return folder
    except (InputError, HFValidationError):
        raise
    except Exception as error:  # The hub passes on the errors of whichever HTTP library it uses.
        if isinstance(error, HfHubHTTPError) and error.response.status_code in (401, 403, 404):
            raise InputError(
                f"{name} is neither a folder nor a model that the hub offers you. "
                "Check the name; for a gated model, run `hf auth login`."
            ) from error
        raise InputError(
            f"Cannot download {name}: {first_line(error)}. "
            "Check the connection and the free disk space, or give a folder that holds the model."
        ) from error


class _NoBar(tqdm):  # type: ignore[misc]
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **{**options, "disable": True})
