"""Installs the project for `make`, with torch's CPU build on a Linux machine that has no GPU.

    python .ci/install.py [EXTRA]

pip's usual torch for Linux brings 4 GB of CUDA libraries.
"""

import platform
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

PIP = [sys.executable, "-m", "pip"]


def main(extra: str = "") -> None:
    if platform.system() == "Linux" and not _has_gpu():
        if vision := _cpu_build("torchvision"):
            _install(vision)  # It brings the torch that it was built for.
        elif not (torch := _cpu_build("torch")):
            _install_with_uv()
        elif not extra:
            return _install_without_torchvision(torch)
    return _install("--editable", f".[{extra}]" if extra else ".")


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


def _install_without_torchvision(torch: str) -> None:
    """Only the stock processors need it, and the usual one would replace this torch."""
    needs = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    _install(torch, *(each for each in needs if not each.startswith("torchvision")))
    _install("--no-deps", "--editable", ".")


def _install(*arguments: str) -> None:
    command = [*PIP, "install", "--no-compile", *arguments]  # Most modules are never imported.
    if status := subprocess.run(command, check=False).returncode:
        sys.exit(status)


if __name__ == "__main__":
    main(*sys.argv[1:])
