"""What macOS and Windows do differently, as far as Linux can imitate it."""

import ast
import os
import sys
from contextlib import closing
from pathlib import Path

import pytest

from pearl_agent.errors import InputError
from pearl_agent.video import camera as numbered
from pearl_agent.video.duplicates import import_quietly
from pearl_agent.video.opening import open_source

ROOT = Path(__file__).parents[2]
POSIX_ONLY = {"curses", "fcntl", "grp", "pty", "pwd", "readline", "resource", "termios", "tty"}


def test_no_module_needs_posix_to_be_imported():
    imported = set()
    for folder in ("pearl_agent", "eval", "tools", "prompts"):
        for file in (ROOT / folder).rglob("*.py"):
            for node in ast.parse(file.read_bytes()).body:
                if isinstance(node, ast.Import):
                    imported |= {alias.name for alias in node.names}
                elif isinstance(node, ast.ImportFrom):
                    imported.add(node.module)
    assert "os" in imported and not imported & POSIX_ONLY


def test_macos_is_given_time_to_ask_for_the_camera(camera, monkeypatch, caplog):
    caplog.set_level("INFO", "pearl_agent")
    monkeypatch.setattr(numbered, "_PERMISSION_PAUSE", 0)
    monkeypatch.setattr(sys, "platform", "darwin")
    answers = iter([False, False, True])
    camera.isOpened = lambda: next(answers, False)
    with closing(open_source(0)) as source:
        assert next(source.shots()).image(96).shape == (64, 96, 3)
    assert caplog.text.count("allow this terminal") == 1
    with pytest.raises(InputError, match="Cannot open camera 0"):
        open_source(0)


def test_only_the_warning_of_duplicate_classes_is_hidden(tmp_path, monkeypatch, capfd):
    warning = "objc[7]: Class AVFFrameReceiver is implemented in both a.dylib and b.dylib."
    (tmp_path / "loud.py").write_text(f"import os; os.write(2, b'{warning}\\nother\\n')")
    monkeypatch.syspath_prepend(tmp_path)
    import_quietly("loud")
    os.write(2, b"later\n")
    assert capfd.readouterr().err == "other\nlater\n"
