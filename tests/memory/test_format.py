"""A memory stored in each format, which every later version must open. `sample.py` makes them."""

import itertools
import json
import multiprocessing
import os
import shutil
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from pearl_agent.cli import main
from pearl_agent.lookup.timeline import visits_of
from pearl_agent.memory import Memory
from pearl_agent.memory.catalogue import FORMAT
from pearl_agent.memory.folder import CATALOGUE
from pearl_agent.memory.moment import Moment
from pearl_agent.perception.motion import Motion
from pearl_agent.recognition.impressions import Impressions
from pearl_agent.recognition.looks import Looks
from pearl_agent.recognition.sight import Sight
from pearl_agent.recognition.upkeep import Upkeep
from tests.fakes import colour_of
from tests.memory.building import all_bytes, forget, names


@pytest.fixture(params=range(1, FORMAT + 1))
def folder(request, tmp_path):
    folder = tmp_path / str(request.param)
    shutil.unpack_archive(Path(__file__).with_name(f"format_{request.param}.zip"), folder)
    return folder


def test_all_that_it_holds_is_read(folder):
    with Memory(folder) as memory:
        stream = memory.stream()
        view = memory.view(stream, 9)
        mira, flap, zoe = view.concepts()
        clips, looks = view.clips(), view.looks()

        assert (stream.name, [clip.start for clip in clips]) == ("stage", [0, 3, 6])
        assert colour_of(memory.frame_near(stream, 4).image) == "blue"
        assert view.search(view.frame_vectors(clips[1])[0], 1)[0][0] == clips[1]
        assert names(memory.view(stream, 4)) == ["Mira", "Flap", "Tom"]
        assert (zoe.name, zoe.description, zoe.views[0].label) == ("Zoë", "a blue thing", "person")
        assert [each.time for each in mira.rejected] == [5.5]
        assert (
            colour_of(mira.views[0].box.crop(memory.view_frames(mira.views[0])[0].image)) == "red"
        )
        assert [look.time for look in looks] == list(range(9))
        assert looks[0].subjects[0].features @ mira.views[0].features == pytest.approx(1, abs=1e-2)
        assert [len(Motion.from_bytes(each)) for each in view.motion(0, 9)] == [21, 1, 0]
        assert flap.kind == "action"
        assert len(Motion.from_bytes(flap.views[0].motion)) > 10
        last = memory.conversation()[-1]
        assert (last.input, last.answer, last.evidence[0].end) == (
            "Who is here?",
            "Mira is here.",
            8.5,
        )
        assert memory.verify().problems == ()


def test_its_speech_is_read_if_it_has_any(folder):
    for write in False, True:
        with Memory(folder, write=write) as memory:
            stream, has_speech = memory.stream(), memory.info().utterances > 0
            texts = [said.text for said in memory.view(stream, 9).speech()]
            assert texts == ["Good morning.", "さようなら"] * has_speech
            assert memory.heard(stream) == [(0, 9)] * has_speech
            assert has_speech == (folder.name == "2")


def test_what_format_1_had_pruned_is_never_listened_to(tmp_path, no_index):
    shutil.unpack_archive(Path(__file__).with_name("format_1.zip"), tmp_path)
    with closing(sqlite3.connect(tmp_path / CATALOGUE)) as old:
        old.executescript("PRAGMA foreign_keys = ON; DELETE FROM clips WHERE start < 6")
    with Memory(tmp_path) as memory:
        assert memory.heard(memory.stream()) == [(0, 6)]


def test_it_answers_once_converted_to_todays_models(folder, fake_models, no_index, capsys):
    fake_models.perceiver.name = "a later one"
    assert main(["memory", "reindex", "--memory", str(folder)]) == 0
    capsys.readouterr()
    assert main(["ask", "Who is here?", "--at", "5", "--json", "--memory", str(folder)]) == 0
    assert json.loads(capsys.readouterr().out)["visible"] == ["Zoë"]


def visits_of_mira(folder):
    with Memory(folder, write=False) as reader:
        sight = Sight(Looks(Moment(reader.everything()), reader, None, Impressions()))
        return [(visit.start, visit.end) for visit in visits_of(sight, "Mira")]


def test_a_reader_answers_from_it_and_leaves_it_as_it_is(folder):
    before = (folder / CATALOGUE).read_bytes()
    assert visits_of_mira(folder) == [(0, 3), (6, 9)]
    assert (folder / CATALOGUE).read_bytes() == before


def test_features_that_it_stored_can_be_forgotten(folder, no_index):
    with Memory(folder) as memory:
        seen = memory.everything().looks(4, 4)[0].subjects[0].features.astype("<f2").tobytes()
        assert seen[:300] in all_bytes(folder)
        assert forget(memory, "Zoë").sightings
        assert seen[:300] not in all_bytes(folder)


def migrate_until_killed(folder, statements):
    connect, count = sqlite3.connect, itertools.count(1)

    def doomed(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_trace_callback(
            lambda _: next(count) == statements and os.kill(os.getpid(), signal.SIGKILL)
        )
        return connection

    sqlite3.connect = doomed
    with Memory(folder) as memory:
        Upkeep(memory, Impressions()).finish()


@pytest.mark.skipif(os.name != "posix", reason="needs fork and SIGKILL")
def test_a_kill_during_the_migration_loses_nothing(tmp_path, no_index):
    processes, formats = multiprocessing.get_context("forkserver"), []
    processes.set_forkserver_preload(["chromadb", "pearl_agent.memory", "pytest"])
    for statements in (8, 14, 28, 33, 38, 63, 73):
        folder = tmp_path / str(statements)
        shutil.unpack_archive(Path(__file__).with_name("format_1.zip"), folder)
        writer = processes.Process(target=migrate_until_killed, args=(folder, statements))
        writer.start()
        writer.join()
        assert writer.exitcode == -signal.SIGKILL
        with Memory(folder, write=False) as reader:
            formats.append(reader.info().format)
        assert visits_of_mira(folder) == [(0, 3), (6, 9)]
        with Memory(folder) as memory:
            Upkeep(memory, Impressions()).finish()
            assert (memory.info().format, memory.verify().problems) == (FORMAT, ())
        assert visits_of_mira(folder) == [(0, 3), (6, 9)]
    assert set(formats) == {1, 2}
