import threading
import time
from contextlib import closing
from itertools import islice, pairwise

import pytest

from pearl_agent.errors import InputError
from pearl_agent.video import live, network
from pearl_agent.video.address import Address
from pearl_agent.video.opening import open_source
from tests.video.footage import encode, steady
from tests.video.servers import PASSWORD, wait_until


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(live, "STALL_SECONDS", 1.5)
    monkeypatch.setattr(network, "STALL_SECONDS", 1.5)
    monkeypatch.setattr(live, "_RETRY_SECONDS", 0.1)


def watch(source):
    shots = []
    thread = threading.Thread(target=lambda: shots.extend(source.shots()), daemon=True)
    thread.start()
    wait_until(lambda: len(shots) > 2)
    return shots, thread


@pytest.mark.parametrize("failure", ["kill", "stall"])
@pytest.mark.parametrize("kind", ["rtsp", "web", "camera"])
def test_a_lost_stream_is_noticed_and_comes_back(kind, failure, impatient, request, caplog):
    server = request.getfixturevalue(kind)
    with closing(open_source(server.url)) as source:
        shots, _ = watch(source)
        assert source.connected
        getattr(server, failure)()
        wait_until(lambda: not source.connected, seconds=5)
        time.sleep(0.3)
        before = len(shots)
        assert not source.connected
        server.recover()
        wait_until(lambda: len(shots) > before + 2)
        assert source.connected
    assert shots[before].after_gap and not shots[before + 1].after_gap
    assert all(first.time < second.time for first, second in pairwise(shots))
    assert PASSWORD not in caplog.text


@pytest.mark.parametrize("kind", ["rtsp", "web"])
def test_closing_does_not_wait_for_a_stalled_stream(kind, request):
    server = request.getfixturevalue(kind)
    source = open_source(server.url)
    _, thread = watch(source)
    server.stall()
    time.sleep(0.2)
    source.close()
    thread.join(1)
    assert not thread.is_alive() and not source.connected


def test_a_slow_reader_gets_the_newest_picture_on_the_given_clock(camera):
    with closing(open_source(0)) as source:
        source.epoch -= 3600
        shots = source.shots()
        first = next(shots)
        wait_until(lambda: source.dropped >= 5)
        assert 3600 < first.time < next(shots).time - 0.2 < time.time() - source.epoch
    wait_until(lambda: camera.released)


def test_a_bug_in_the_reader_reaches_the_caller(camera):
    camera.read = lambda: 1 / 0
    with pytest.raises(ZeroDivisionError):
        next(open_source(0).shots())


@pytest.mark.parametrize("number", ["0", -1, 700])
def test_a_missing_camera_is_refused(number, camera):
    camera.kill()
    with pytest.raises(InputError, match=f"camera {number}"):
        open_source(number)


# Padding makes a file larger than FFmpeg's buffer, so that going back needs the server's help.
PADDED = {"x264-params": "nal-hrd=cbr:bitrate=800:vbv-maxrate=800:vbv-bufsize=800"}


@pytest.mark.parametrize(
    ("name", "ranges"), [("a.mp4", True), ("a.mkv", True), ("a.mkv", False), ("a.ts", False)]
)
def test_a_finite_url_plays_as_a_file(name, ranges, web, tmp_path, caplog):
    encode(tmp_path / name, steady(6), options=PADDED)
    web.ranges = ranges
    source = open_source(f"{web.root}/{name}")
    assert not source.live
    assert [shot.time for shot in source.shots(3.05)] == pytest.approx(steady(3, start=3))
    assert not caplog.records


def test_a_live_playlist_is_played_at_its_own_pace(web, tmp_path):
    encode(tmp_path / "a.m3u8", steady(6), muxing={"hls_flags": "omit_endlist"})
    with closing(open_source(f"{web.root}/a.m3u8")) as source:
        first, *_, last = islice(source.shots(), 8)
    assert source.live and last.time - first.time > 0.4


def refusal(spec):
    with pytest.raises(InputError) as raised:
        open_source(spec)
    assert raised.value.__context__ is None
    assert "hunter" not in str(raised.value)
    return str(raised.value)


def test_refusals_give_the_cause_and_no_password(web, tmp_path):
    (tmp_path / "page").write_text("<html>Camera</html>")
    assert "user name and password" in refusal(web.url.replace(PASSWORD, "hunter3"))
    assert "404" in refusal(f"{web.root}/missing?pwd={PASSWORD}")
    assert "not a video" in refusal(f"{web.root}/page")
    assert "neither a file nor a URL" in refusal(web.url.replace("://", ":/"))
    assert "not supported" in refusal(web.url.replace("http", "gopher"))
    assert "%2F" in refusal(web.url.replace(PASSWORD, "hunter/2"))
    encode(tmp_path / "index_last.mp4", steady(6), options=PADDED)
    web.ranges = False
    assert "Download it first" in refusal(f"{web.root}/index_last.mp4")
    web.kill()
    assert "Check the address" in refusal(web.url)


def test_a_wrong_rtsp_password_is_named_as_the_cause(rtsp):
    assert "user name and password" in refusal(rtsp.url.replace(PASSWORD, "hunter3"))


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        (" RTSP://me:hun@ter2@cam.test:554/a \n", "rtsp://cam.test:554/a"),
        ("http://cam.test/v?usr=me&x=hunter2&channel=2#hunter2", "http://cam.test/v"),
        ("http://cam.test/v?channel=2&hunter2", "http://cam.test/v?channel=2"),
        (
            "rtsp://cam.test/user=me&password=hunter2&ch=1",
            "rtsp://cam.test/user=me&password=***&ch=1",
        ),
        ("rtsp://me:1234/hunter2@cam.test/a", "rtsp://***"),
        ("rtsp://me:hunter2@[::1]:8554", "rtsp://[::1]:8554"),
    ],
)
def test_secrets_are_left_out_of_an_address(url, shown):
    address = Address.parse(url)
    assert address.shown == shown
    assert "hunter2" not in repr(address)


@pytest.mark.parametrize(
    "url",
    [
        "rtsp://me:{secret}@cam.test/v?id={number}&token={secret}",
        "rtsp://cam.test/user=me_password={secret}_channel={number}_stream=0.sdp",
    ],
)
def test_a_stream_keeps_its_fingerprint_under_a_new_password(url):
    first, renewed, other = (
        Address.parse(url.format(number=number, secret=secret)).fingerprint
        for number, secret in [(1, "old"), (1, "new_one"), (2, "old")]
    )
    assert first == renewed != other


@pytest.mark.parametrize(
    ("url", "released"),
    [
        ("http://cam.test/snap.cgi?chn=1&u=me&p=x", "6ddede9a9f0a20c59ce246b4c9068eba"),
        ("rtsp://me:x@cam.test:554/h264?channel=1&token=y", "98d5763c50316153e57c46e78e632c57"),
        (
            "rtsp://cam.test/user=me_password=x_channel=1_stream=0.sdp",
            "8019e5d9040d3760b67452e21ea41a19",
        ),
    ],
)
def test_a_camera_has_the_fingerprint_that_a_release_stored(url, released):
    assert Address.parse(url).fingerprint == released
