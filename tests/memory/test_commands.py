import io
import json
import time

import numpy as np
import PIL.Image
import pytest

from pearl_agent.cli import main
from pearl_agent.errors import InputError
from pearl_agent.memory import Memory
from pearl_agent.video.pictures import decode_jpeg
from tests.fakes import ColourEmbedder
from tests.memory.building import add_clip, all_bytes, define, jpeg, open_stream

ODD_NAME = "[bold]O'Neil\x1b[2J"


@pytest.fixture
def folder(memory):
    memory.bind("embedder", "first")
    camera = open_stream(memory, "camera", epoch=time.time() - 3 * 86_400)
    add_clip(memory, camera, 0, 2)
    define(memory, camera, 1, "Mira Lee", features=None, description="a red coat")
    stream = open_stream(memory)
    add_clip(memory, stream, 4, 6.5)
    define(memory, stream, 5, ODD_NAME, "action", features=None)
    memory.close()
    return memory.path


@pytest.fixture
def pearl(folder, capsys):
    def run(*arguments, status=0):
        assert main(["memory", *map(str, arguments), "--memory", str(folder)]) == status
        printed = capsys.readouterr()
        if status == 2:
            assert (printed.out, printed.err.count("\n")) == ("", 1)
            return printed.err
        return json.loads(printed.out) if "--json" in arguments else printed.out

    return run


def test_listing_works_beside_a_writer(pearl, folder):
    with Memory(folder) as memory:
        add_clip(memory, memory.stream(), 6.5, 8, indexed=False)
        info = pearl("info", "--json")
        assert (info["format"], info["embedder"], info["clips"], info["pending"]) == (
            2,
            "first",
            3,
            1,
        )
        assert info["streams"][1]["covered"] == [[4, 8]]
        assert "1 not searchable yet" in pearl("info")
        assert len(pearl("clips", "--json")) == len(pearl("clips").splitlines()) == 3
        assert pearl("verify", "--json")["ok"]
        assert "being written by" in pearl("forget", "Mira Lee", status=2)


def test_one_stream_can_be_chosen(pearl):
    assert pearl("clips", "--stream", "camera", "--json") == [
        {"stream": "camera", "start": 0, "end": 2}
    ]
    mira, _ = pearl("concepts", "--stream", "camera", "--json")
    released = {"name": "Mira Lee", "kind": "entity", "views": 1, "description": "a red coat"}
    assert mira == released | {"last_seen": None, "was": []}
    assert "'camera', 'a.mp4'" in pearl("clips", "--stream", "b.mp4", status=2)


def test_names_are_shown_as_text(pearl):
    assert pearl("concepts", "--json")[1]["name"] == ODD_NAME
    assert "[bold]O'Neil" in pearl("concepts")
    assert "\x1b" not in pearl("concepts")


def test_the_nearest_frame_is_saved(pearl, tmp_path):
    assert pearl("frame", "0:05.2", "--out", tmp_path / "a.png", "--json")["time"] == 5
    np.testing.assert_array_equal(PIL.Image.open(tmp_path / "a.png"), decode_jpeg(jpeg(5)))
    pearl("frame", "0", "--out", tmp_path / "a.jpg")
    assert decode_jpeg((tmp_path / "a.jpg").read_bytes()).shape == (18, 32, 3)
    for bad in ("absent/a.jpg", "a.what"):
        assert "Cannot write" in pearl("frame", "0", "--out", tmp_path / bad, status=2)


def test_verify_fails_until_a_lost_frame_is_repaired(pearl, folder):
    assert "has been rebuilt" in pearl("verify")
    next(folder.rglob("*.jpg")).unlink()
    assert "missing or damaged frame" in pearl("verify", status=1)
    assert "Dropped 1 clip" in pearl("verify", "--repair")
    assert pearl("verify", "--json")["ok"]


def test_forget(pearl, folder):
    assert "Known names: 'Mira Lee'" in pearl("forget", "Tom", status=2)
    assert "footage stays" in pearl("forget", "mira", "lee")
    assert b"Mira" not in all_bytes(folder)


@pytest.mark.parametrize(("typed", "left"), [("y\n", 1), ("\n", 2), ("", 2)])
def test_a_terminal_is_asked_first(pearl, monkeypatch, typed, left):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    commands = {"concepts": ["forget", "Mira Lee"], "clips": ["prune", "--older-than", "2d"]}
    for listing, command in commands.items():
        monkeypatch.setattr("sys.stdin", Terminal(typed))
        pearl(*command, status=left - 1)
        assert len(pearl(listing, "--json")) == left


@pytest.mark.parametrize(
    ("arguments", "erased"),
    [
        (["--older-than", "1w"], 0),
        (["--older-than", "2 Days"], 1),
        (["--older-than", "1:00:00"], 1),
        (["--older-than", "0"], 2),
        (["--max-size", "1GB"], 0),
        (["--max-size", "1kB"], 2),
    ],
)
def test_prune(pearl, arguments, erased):
    assert pearl("prune", *arguments, "--json")["erased"] == erased
    assert len(pearl("concepts", "--json")) == 2


@pytest.mark.parametrize("arguments", [[], ["--older-than", "30"], ["--older-than", "3 months"]])
def test_prune_refuses_what_is_unclear(pearl, arguments):
    assert "30d" in pearl("prune", *arguments, status=2)


def test_reindex_converts_to_another_embedder(pearl, folder, fake_models):
    fake_models.embedder = embedder = ColourEmbedder("second")
    assert pearl("reindex", "--json") == {"embedder": "second", "clips": 2}
    with Memory(folder) as memory:
        with pytest.raises(InputError, match="second, not first"):
            memory.bind("embedder", "first")
        view = memory.view(memory.stream(), 9)
        assert len(view.search(embedder.embed_text("red"), 9)) == 2
        assert view.concepts_like(embedder.embed_text("red"), 1)[0].name == "Mira Lee"


def test_a_missing_memory_is_not_created(tmp_path, capsys):
    for action in ("info", "verify", "reindex"):
        assert main(["memory", action, "--memory", str(tmp_path / "absent")]) == 2
        assert "no memory" in capsys.readouterr().err
    assert not (tmp_path / "absent").exists()
