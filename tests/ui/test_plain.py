import re

import pytest

from pearl_agent import InputError, toolkit
from pearl_agent.memory import Memory
from tests.videos import make_video

NAMING = ["/pause", "/seek 4", "This is Mira."]


def test_piped_lines_are_answered_in_order_and_the_chat_then_ends(chat):
    status, out, _ = chat([*NAMING, "", "/seek 0:07", "What colour is it now?", "/concepts"])
    assert status == 0
    assert re.search(r"0:04  This is Mira\..*0:07  What colour.*blue thing.*Mira  ", out, re.S)


def test_start_sets_the_moment_of_the_first_line(chat):
    _, out, _ = chat(["What colour is it?"], "--start", "0:13", "--speed", "0.1", "--plain")
    assert "0:13  What colour" in out
    assert "purple" in out


def test_lines_saved_on_windows_give_the_same_result(chat):
    _, out, _ = chat("\ufeff/pause\r\n/SEEK\t4\r\nThis is Zoë.\r\n/concepts".encode())
    assert "Now at 0:04" in out
    assert re.search(r"^Zoë  ", out, re.M)


def test_nothing_after_quit_is_read(chat, fake_models):
    assert chat(["/quit", "What is there?"])[0] == 0
    assert not fake_models.vlm.prompts


def test_a_rewind_hides_later_names(chat):
    _, out, _ = chat([*NAMING, "/seek 1", "/concepts", "/seek +5", "/concepts"])
    assert re.search(r"No names by this time.*Now at 0:06.*Mira  ", out, re.S)


def test_coming_back_restores_the_position_and_the_names(chat):
    chat([*NAMING, "/seek 10"])
    _, out, err = chat(["/concepts"])
    assert "from 0:10" in err
    assert "Mira" in out


def test_a_name_from_one_video_is_known_in_the_next(chat, tmp_path):
    chat(NAMING)
    second = make_video(tmp_path / "episode 2.mp4", [("white", 2)])
    _, out, _ = chat(["/pause", "When did you see Mira?"], source=second)
    assert "in colours" in " ".join(out.split())


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("/seek", "Usage: /seek TIME"),
        ("/seek soon", "is not a time"),
        ("/seek 5:00", "ends at 0:18"),
        ("/speed fast", "/speed 2"),
        ("/speed nan", "from 0.1 to 16"),
        ("/forget Tom", "Nothing is called 'Tom'"),
        ("/nonsense", "There is no command"),
    ],
)
def test_a_bad_command_is_explained_and_the_chat_goes_on(chat, line, remedy):
    status, out, _ = chat([line, "/help"])
    assert status == 0
    assert remedy in out
    assert "/Search_Stream" in out


@pytest.mark.parametrize("flags", [["--start", "9:00"], ["--start", "x"], ["--speed", "0"]])
def test_a_bad_flag_is_one_line_and_leaves_no_memory(chat, flags, tmp_path):
    status, _, err = chat([], *flags)
    assert (status, err.count("\n")) == (2, 1)
    assert not (tmp_path / "memory").exists()


def test_a_model_that_cannot_load_is_one_line_and_leaves_no_memory(chat, monkeypatch, tmp_path):
    def refuse(*_, **__):
        raise InputError("Cannot load it. Check the name.")

    monkeypatch.setattr(toolkit, "load_vlm", refuse)
    status, _, err = chat(["Hello"])
    assert status == 2
    assert err.splitlines()[-1] == "pearl: Cannot load it. Check the name."
    assert not (tmp_path / "memory").exists()


@pytest.mark.parametrize(("reply", "left"), [("yes", 0), ("no", 1), ("What is there?", 1)])
def test_forget_erases_only_after_a_yes(chat, tmp_path, reply, left):
    _, out, _ = chat([*NAMING, "/forget mira", reply])
    assert ("Forgotten" in out) == (not left)
    with Memory(tmp_path / "memory") as memory:
        assert len(memory.concepts()) == left


def test_text_is_never_markup_or_a_terminal_escape(chat, fake_models):
    fake_models.vlm.reply = lambda _: "[red]It[/red] \x1b[2J is."
    _, out, _ = chat(["/pause", "What is [/bold] \x1b]0;x\x07 this?"])
    assert "\x1b" not in out
    assert "[/bold]" in out
    assert "[red]It[/red]" in out


def test_save_writes_markdown_whose_pictures_exist_and_whose_text_stays_text(chat, tmp_path):
    path = tmp_path / "my notes" / "day (1).md"
    chat([*NAMING, "/seek 8", "Is <b>this</b> ![a](b) *blue*?", f'/save "{path}"'])
    text = path.read_text(encoding="utf-8")
    assert r"Is \<b\>this\</b\> !\[a\](b) \*blue\*?" in text
    links = re.findall(r"^!\[.*\]\(day%20%281%29-pictures/(.+)\)$", text, re.M)
    assert len(links) >= 2
    assert all((path.parent / "day (1)-pictures" / name).exists() for name in links)


def test_save_overwrites_nothing(chat, tmp_path):
    path = tmp_path / "notes.md"
    path.write_text("mine")
    _, out, _ = chat([f"/save {path}", f"/save {path}/below.md"])
    assert "exists already" in out
    assert "Cannot write" in out
    assert path.read_text() == "mine"
