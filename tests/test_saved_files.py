"""Files as editors and terminals leave them give what clean ones do."""

import pytest

from pearl_agent.eval.log import Log, Looked
from pearl_agent.prompts import Prompts
from pearl_agent.session.script import read_script

SAVED = {
    "notepad": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "unended": str.rstrip,
    "trailing spaces": lambda text: text.replace("\n", " \n") + "\n",
}
PASTED = {
    "from a page": lambda text: text.replace(" ", "\N{NO-BREAK SPACE}"),
    "from a terminal": lambda text: "\x1b[32m" + text.replace("\n", "\x1b[0m\0\n"),
    "two joined": lambda text: text.replace("\n", "\n\ufeff"),
}


@pytest.mark.parametrize("saved", SAVED | PASTED)
def test_a_script(tmp_path, saved):
    text = (SAVED | PASTED)[saved]("# mine\n0:01 This is Zoé.\n1:02 Who is here?\n")
    (path := tmp_path / "script.txt").write_bytes(text.encode())
    assert read_script(path) == [(1, "This is Zoé."), (62, "Who is here?")]


@pytest.mark.parametrize("saved", SAVED)
def test_a_prompt(tmp_path, saved):
    text = SAVED[saved]("Pick.\n{% for each in options %}\n{{ each }}\n{% endfor %}\nNow.\n")
    (tmp_path / "choose.md").write_bytes(text.encode())
    (tmp_path / "._choose.md").write_bytes(b"\0\5\xff")
    assert Prompts(tmp_path)("choose", options="AB") == "Pick.\nA\nB\nNow."


@pytest.mark.parametrize("saved", SAVED)
def test_a_log_from_which_a_line_was_deleted(tmp_path, saved):
    first, second, third = (Looked(time=time, visible=["Zoé"]) for time in (1, 2, 3))
    text = SAVED[saved](f"{first.model_dump_json()}\n{second.model_dump_json()}\n")
    (path := tmp_path / "a.jsonl").write_bytes(text.encode())
    Log(path).append(third)
    assert Log(path).looks == {1: first, 2: second, 3: third}
