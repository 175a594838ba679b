"""The real command in a process of its own, with a real RTSP server."""

import shutil
import sys
from pathlib import Path

import pytest

from pearl_agent.eval.speed.service_cameras import Cameras
from pearl_agent.eval.speed.service_kills import kills
from tests.figures import actor, stage_frames

pytestmark = pytest.mark.skipif(not shutil.which("mediamtx"), reason="needs mediamtx")


def stage(camera, visit):
    return next(stage_frames([(1, [] if visit is None else [actor("red")])])).image


def test_nothing_is_lost_or_doubled_by_a_kill_or_a_drop(tmp_path, monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])
    with Cameras(1, tmp_path, stage) as cameras:
        figure = kills(cameras, tmp_path, 1, [sys.executable, "-m", "tests.service.faked"])
    assert figure.value == 0, figure.parts
