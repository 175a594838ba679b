"""The data set as it is downloaded: in split archives, and with items that are not all regular."""

import io
import json
import random
import shutil
import tarfile

import pytest

from pearl_agent.cli import main
from pearl_agent.english.definitions import read_definitions
from pearl_agent.english.marks import definitions_by_marks
from pearl_agent.errors import InputError
from pearl_agent.eval import archives
from pearl_agent.eval.dataset import read_dataset
from tests.eval.datasets import ITEMS, annotate, definition, question
from tests.memory.building import all_bytes

ANNOTATIONS = json.dumps([{"video_path": "data/frame-level/videos/a.mp4", "timestamps": ITEMS}])
FOOTAGE = random.Random(0).randbytes(60_000)
SPLIT = {"annotations/a.json": ANNOTATIONS.encode(), "videos/a.mp4": FOOTAGE}


def packed(members, under=""):
    """A member is its bytes, or the place that it links to."""
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(under + name)
            if isinstance(content, str):
                member.type, member.linkname, content = tarfile.SYMTYPE, content, b""
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return data.getvalue()


def publish(folder, data, endings=(".partaa", ".partab", ".partac"), name="frame-level"):
    folder.mkdir(exist_ok=True)
    size = -(-len(data) // len(endings))
    parts = [folder / f"{name}.tar.gz{ending}" for ending in endings]
    for number, part in enumerate(parts):
        part.write_bytes(data[number * size :][:size])
    return parts


def test_a_download_with_irregular_items_gets_a_score_with_their_count(
    tmp_path, video, vlm, pearl, capsys
):
    odd = [question(1, gt="C"), question(8, category="Mood"), question(9, evidence_time="1-2")]
    text = annotate(tmp_path / "made", [*ITEMS, *odd], "a").read_bytes()
    split = {"annotations/a.json": text, "videos/a.mp4": video.read_bytes()}
    publish(bench := tmp_path / "bench", packed(split, "data/frame-level/"))

    scores = pearl("eval", bench, "--out", out := tmp_path / "out", "--method", "paper")

    assert (scores["real_time"], scores["left_out"]) == (100, 3)
    assert [each["id"] for each in scores["left_out_items"]] == [1, 8, 9]
    assert json.loads((out / "scores.json").read_text()) == scores
    page = (out / "report.html").read_text()
    assert "Irregular items left out: 3." in page
    assert "Mood" in page
    assert main(["score", str(out)]) == 0
    printed = capsys.readouterr()
    assert "Irregular items left out: 3" in printed.out
    assert printed.err.count("Left out: ") == 3

    assert json.loads((out / "authors/paper/a_evaluation.json").read_text())["left_out"] == 3
    (result,) = json.loads((out / "authors/paper/a_result.json").read_text())
    asked = {item["id"]: item for item in result["timestamps"] if "gt" in item}
    assert asked[1]["rotation_enabled"] is asked[1]["rotation_all_correct"] is True
    assert asked[1]["rotation_correct_flags"] == [True] * 4
    theirs = pearl("score", out / "authors/paper/a_result.json", "--annotations", bench)
    assert [theirs[key] for key in ("overall", "scoring", "left_out")] == [
        scores["overall"],
        "rotation",
        3,
    ]


@pytest.mark.parametrize("under", ["", "./frame-level/", "data/frame-level/", "Bench/frame-level/"])
@pytest.mark.parametrize(
    "endings",
    [[""], [".part-aa", ".part-ab"], [f".part{n}" for n in range(1, 13)], [".001", ".002"]],
)
def test_an_archive_opens_however_it_is_cut_and_wrapped(tmp_path, under, endings):
    publish(tmp_path, packed(SPLIT, under), endings)
    (video,) = read_dataset(tmp_path)
    assert video.path == tmp_path / "frame-level/videos/a.mp4"
    assert video.path.read_bytes() == FOOTAGE


@pytest.mark.parametrize("named", ["frame-level", "frame-level.tar.gz.partab"])
def test_one_split_can_be_named_and_is_unpacked_once(tmp_path, named):
    parts = publish(tmp_path, packed(SPLIT))
    publish(tmp_path, b"not wanted", name="video-level")
    assert len(read_dataset(tmp_path / named)) == 1
    parts[0].write_bytes(b"")
    assert len(read_dataset(tmp_path / named)) == 1


def test_what_was_unpacked_by_hand_is_used_and_a_backup_is_left_alone(tmp_path):
    annotate(tmp_path / "data/frame-level", ITEMS)
    (tmp_path / "data/frame-level/videos").mkdir()
    publish(tmp_path, b"never opened")
    publish(tmp_path, packed(SPLIT), [""], name="backup")
    publish(tmp_path, packed(SPLIT), name="video-level")
    assert [video.split.name for video in read_dataset(tmp_path)] == ["frame-level", "video-level"]


def test_videos_join_annotations_that_came_unpacked(tmp_path):
    ours = annotate(tmp_path / "frame-level", ITEMS[1:], "a").read_bytes()
    publish(tmp_path, packed(SPLIT, "frame-level/"))
    (video,) = read_dataset(tmp_path)
    assert (video.annotations.read_bytes(), video.path.read_bytes()) == (ours, FOOTAGE)


@pytest.mark.parametrize("lost", [0, 1, 2, "a byte"])
def test_an_incomplete_download_is_refused_and_leaves_nothing(tmp_path, lost):
    parts = publish(tmp_path, packed(SPLIT))
    if lost == "a byte":
        parts[1].write_bytes(bytes([parts[1].read_bytes()[0] ^ 1]) + parts[1].read_bytes()[1:])
    else:
        parts[lost].unlink()
    with pytest.raises(InputError, match="a part is missing or cut short"):
        read_dataset(tmp_path)
    assert not [path for path in tmp_path.iterdir() if path.is_dir()]


@pytest.mark.parametrize("name", ["../x", "a/../../../x", "{}/x", r"..\x", "C:/x"])
def test_nothing_is_put_outside_the_target(tmp_path, name):
    publish(tmp_path / "bench", packed(SPLIT | {name.format(tmp_path): b"out"}))
    with pytest.raises(InputError, match="outside its folder"):
        read_dataset(tmp_path / "bench")
    assert not [*tmp_path.rglob("x"), *tmp_path.rglob("a.mp4")]


def test_links_are_not_made(tmp_path, caplog):
    (outside := tmp_path / "outside").mkdir()
    publish(tmp_path / "bench", packed(SPLIT | {"link": str(outside), "link/x": b"out"}))
    read_dataset(tmp_path / "bench")
    assert (all_bytes(outside), (tmp_path / "bench/frame-level/link").is_symlink()) == (b"", False)
    assert "1 links" in caplog.text


@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [("SPARE_BYTES", 0, "over 20 times its size"), ("MOST_MEMBERS", 2, "over 2 files")],
)
def test_an_archive_has_limits(tmp_path, monkeypatch, limit, value, cause):
    monkeypatch.setattr(archives, limit, value)
    publish(tmp_path, packed(SPLIT | {"zeros": bytes(3_000_000)}))
    with pytest.raises(InputError, match=cause):
        read_dataset(tmp_path)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("Remember {Zed}, the man in red.", {"Zed": "the man in red"}),
        ("Do you see {Zed}? {Mira} is beside him.", {"Zed": ""}),
        ("The dog on the left goes by {Dr. No}.", {"Dr. No": "The dog on the left"}),
        ("Note {A}, the cat, and {B and C}, the dog.", {"A": "the cat", "B and C": "the dog"}),
        ("这是{小明}。", {"小明": ""}),
        ("The man on the left is named {Zed}. Call him {Zed}.", {"Zed": "The man on the left"}),
        ("Here comes {Mira} again.", {"Mira": ""}),
        ("This is Zed.", {}),
    ],
)
def test_a_definition_gives_each_new_name_in_braces(text, named):
    assert {each.name: each.subject for each in definitions_by_marks(text, ["Mira"])} == named


def test_the_chat_too_takes_a_marked_name_to_remember():
    (given,), _ = read_definitions("Remember {Zed}, the man in red.")
    assert (given.name, given.subject) == ("Zed", "the man in red")


@pytest.mark.parametrize("row", ["paper", "grounded"])
def test_they_are_registered_whatever_the_sentence(tmp_path, stage, vlm, pearl, row):
    first = definition(0, 2, question="Can you see {Zed}? Tell me when he says hello.")
    second = definition(1, 6, question="Keep in mind {Ada}, the one on the right, next to {Zed}.")
    annotate(tmp_path, [first, second, question(2, 7, question="Is {Ada} here?")], "a")
    (tmp_path / "videos").mkdir()
    shutil.copy(stage, tmp_path / "videos/a.mp4")
    assert pearl("eval", tmp_path, "--out", tmp_path / "out", "--rows", row)["notes"] == []
    records = map(json.loads, (tmp_path / "out/log/a.jsonl").read_text().splitlines())
    assert [each["concepts"] for each in records if each["type"] == "defined"] == [["Zed"], ["Ada"]]
