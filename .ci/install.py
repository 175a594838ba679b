"""Installs the project for `make`, with torch's CPU build on a Linux machine that has no GPU.

    python .ci/install.py [EXTRA]

pip's usual torch for Linux brings 4 GB of CUDA libraries.
"""

import os
import platform
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

PIP = [sys.executable, "-m", "pip"]
USUAL_IMPORTS = (
    "pearl_agent.assistant, pearl_agent.cli, pearl_agent.ui.screen, chromadb, onnxruntime, "
    "pearl_agent.models.local.vlm, pearl_agent.models.small.exporting"
)


def main(extra: str = "") -> None:
    project = ["--editable", f".[{extra}]" if extra else "."]
    # pip would compile every module, 400 MB of them, though most are never imported.
    options = [] if extra else ["--no-compile"]
    if platform.system() == "Linux" and not _has_gpu():
        if vision := _cpu_build("torchvision"):
            _install(*options, vision)  # It brings the torch that it was built for.
        elif not (torch := _cpu_build("torch")):
            _install_with_uv()
        elif not extra:
            _install(*options, torch, *_all_but_torchvision())
            options.append("--no-deps")
    _install(*options, *project)
    writing = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    subprocess.run([sys.executable, "-c", f"import {USUAL_IMPORTS}"], env=writing, check=True)


def _has_gpu() -> bool:
    return bool(shutil.which("nvidia-smi")) or Path("/dev/kfd").exists()


def _cpu_build(package: str) -> str | None:
    """The newest in the sources that pip has been given."""
    listed = subprocess.run([*PIP, "index", "versions", package], capture_output=True, text=True)
    found = re.search(r"[\d.]+\+cpu", listed.stdout)
    return f"{package}=={found[0]}" if found else None


def _install_with_uv() -> None:
    """uv knows where PyTorch keeps its CPU builds. If it cannot get them, pip takes the usual."""
    _install("uv")
    uv = [sys.executable, "-m", "uv", "pip", "install", "--python", sys.executable]
    subprocess.run([*uv, "--torch-backend", "cpu", "torch", "torchvision"], check=False)
    subprocess.run([*PIP, "uninstall", "--yes", "uv"], check=True)


def _all_but_torchvision() -> list[str]:
    """Only the stock processors need it, and the usual one would replace a CPU build of torch."""
    needs = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    return [each for each in needs if not each.startswith("torchvision")]


def _install(*arguments: str) -> None:
    if status := subprocess.run([*PIP, "install", *arguments], check=False).returncode:
        sys.exit(status)


if __name__ == "__main__":
    main(*sys.argv[1:])
