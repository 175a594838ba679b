"""What a browser or VLC plays from a camera."""

import base64
import hashlib
import io
import itertools
import logging
import time
from contextlib import ExitStack, closing
from itertools import islice, pairwise
from urllib.request import parse_http_list, parse_keqv_list

import numpy as np
import PIL.Image
import pytest

from pearl_agent.errors import InputError
from pearl_agent.video import live, mjpeg, stills, web
from pearl_agent.video.opening import open_source
from tests.video.cameras import (
    MULTIPART,
    RawCamera,
    endless,
    jpeg,
    part,
    stream,
    with_thumbnail,
    without_tables,
)
from tests.video.footage import COLOURS, encode, picture, steady
from tests.video.servers import PASSWORD, wait_until

OK = b"HTTP/1.1 200 OK\r\n"


@pytest.fixture
def serve(monkeypatch):
    monkeypatch.setattr(live, "_RETRY_SECONDS", 0.05)
    monkeypatch.setattr(stills, "POLL_SECONDS", 0.02)
    with ExitStack() as stack:
        yield lambda answer: stack.enter_context(closing(RawCamera(answer)))


def scene(shot):
    """Which of the scenes it shows from top to bottom, or None."""
    colours = shot.image(96)[[8, 40], -20]
    return next((n for n, it in enumerate(COLOURS) if np.allclose(colours, it, atol=12)), None)


def watch(url):
    """Shots until both scenes have been seen, and no other."""
    shots = []
    with closing(open_source(url)) as source:
        assert source.live
        for shot in islice(source.shots(), 500):
            shots.append(shot)
            if len(shots) > 3 and {0, 1} <= set(map(scene, shots)):
                break
    assert set(map(scene, shots)) == {0, 1}
    return shots


def typed(kind):
    return OK + b"Content-Type: " + kind + b"\r\n\r\n"


def chunked(data):
    return b"".join(b"%x\r\n%s\r\n" % (len(each), each) for each in (data[:301], data[301:]))


def converted(data, kind):
    buffer = io.BytesIO()
    PIL.Image.open(io.BytesIO(data)).save(buffer, kind)
    return buffer.getvalue()


SLOPPY = {
    "no first boundary": (MULTIPART, lambda data: part(data)[9:] + b"--frame\r\n"),
    "another boundary": (typed(b"multipart/x-mixed-replace; boundary=other"), part),
    "quoted boundary": (typed(b'multipart/x-mixed-replace; boundary="--frame"'), part),
    "unnamed boundary": (typed(b"multipart/mixed"), part),
    "no boundaries": (MULTIPART, bytes),
    "no lengths": (MULTIPART, lambda data: b"--frame\r\n\r\n" + data),
    "short lengths": (MULTIPART, lambda data: part(data, 100)),
    "long lengths": (MULTIPART, lambda data: part(data, 10**9)),
    "a length for the whole": (MULTIPART[:-2] + b"Content-Length: 0\r\n\r\n", part),
    "bare LF": (MULTIPART.replace(b"\r", b""), lambda data: b"--frame\nA: b\n\n" + data + b"\n"),
    "bad header": (MULTIPART[:-2] + b"Pragma : no-cache\r\nnonsense\r\n\r\n", part),
    "no content type": (OK + b"\r\n", part),
    "wrong content type": (typed(b"text/html"), part),
    "called a still": (typed(b"image/jpeg"), bytes),
    "junk": (OK + b"\r\n", lambda data: b"\0\xff\xd9junk\xff\xd8\xff\xe0" + part(data)),
    "thumbnails": (MULTIPART, lambda data: part(with_thumbnail(data))),
    "no Huffman tables": (MULTIPART, lambda data: part(without_tables(data))),
    "no end markers": (MULTIPART, lambda data: part(data[:-2])),
    "half pictures": (MULTIPART, lambda data: part(jpeg(2)[:-150]) + part(data)),
    "chunked": (
        OK + b"Transfer-Encoding: chunked\r\n" + MULTIPART[17:],
        lambda data: chunked(part(data)),
    ),
    "PNG": (MULTIPART, lambda data: part(converted(data, "PNG"))),
}


@pytest.mark.parametrize("fault", SLOPPY)
def test_a_sloppy_stream_plays_over_one_connection(fault, serve):
    camera = serve(lambda *_: stream(*SLOPPY[fault]))
    shots = watch(camera.url)
    assert {shot.image(500).shape for shot in shots} == {(64, 96, 3)}
    assert len(camera.requests) == 1
    wait_until(lambda: not camera.clients)


def test_the_size_may_change(serve):
    camera = serve(lambda *_: stream(wrap=lambda it: jpeg(1, (160, 120)) if it != jpeg() else it))
    shapes = {(scene(shot), shot.image(500).shape[:2]) for shot in watch(camera.url)}
    assert shapes == {(0, (64, 96)), (1, (120, 160))}


def test_other_video_is_also_read_from_the_first_connection(serve, tmp_path):
    data = encode(tmp_path / "a.ts", steady(4)).read_bytes()

    def answer(*_):
        yield typed(b"video/mp2t")
        for at in itertools.cycle(range(0, len(data), 376)):
            yield data[at : at + 376]
            time.sleep(0.005)

    camera = serve(answer)
    watch(camera.url)
    assert len(camera.requests) == 1
    wait_until(lambda: not camera.clients)


STILLS = {
    "no length": lambda data: typed(b"image/jpeg") + data,
    "length": lambda data: OK + b"Content-Length: %d\r\n" % len(data) + b"\r\n" + data,
    "long length": lambda data: OK + b"Content-Length: 99999\r\n\r\n" + data,
    "one part": lambda data: MULTIPART + part(data),
    "PNG": lambda data: typed(b"image/png") + converted(data, "PNG"),
    "WebP": lambda data: typed(b"image/webp") + converted(data, "WEBP"),
}


@pytest.mark.parametrize("kind", STILLS)
def test_an_address_of_one_still_is_polled(kind, serve, caplog):
    scenes = itertools.cycle([0, 1])
    camera = serve(lambda *_: [STILLS[kind](jpeg(next(scenes)))])
    started = time.monotonic()
    watch(camera.url)
    assert len(camera.requests) <= 2 + (time.monotonic() - started) / stills.POLL_SECONDS
    assert not caplog.records


def test_a_busy_still_camera_is_not_down_but_a_dead_one_is(serve, monkeypatch, caplog):
    good = [STILLS["no length"](jpeg(scene)) for scene in (0, 1)]
    replies = itertools.cycle([*good, b"HTTP/1.1 503 Busy\r\n\r\n", good[0][:-150], b""])
    camera = serve(lambda *_: [next(replies)])
    with closing(open_source(camera.url)) as source:
        shots = source.shots()
        assert set(map(scene, islice(shots, 6))) <= {0, 1} and not caplog.records
        with monkeypatch.context() as dead:
            dead.setattr(live, "STALL_SECONDS", 0.1)
            dead.setattr(camera, "answer", lambda *_: [])
            wait_until(lambda: "disconnected" in caplog.text)
        assert next(shots).after_gap


def test_a_finished_mjpeg_file_is_no_camera(web, tmp_path):
    (tmp_path / "a.mjpeg").write_bytes(jpeg() * 25)
    source = open_source(f"{web.root}/a.mjpeg")
    times = [shot.time for shot in source.shots()]
    assert not source.live and len(times) == 25 and all(a < b for a, b in pairwise(times))


def is_digest_of(password, path, header, algorithm):
    def hashed(*parts):
        name = algorithm.replace("-", "")
        return hashlib.new(name, ":".join(parts).encode()).hexdigest()

    sent = parse_keqv_list(parse_http_list(header.removeprefix("Digest ")))
    counters = [sent[name] for name in ("nc", "cnonce", "qop") if name in sent]
    expected = hashed(hashed("me", "cam", password), "n", *counters, hashed("GET", path))
    return sent["response"] == expected


@pytest.mark.parametrize(
    "ways",
    [
        ['Basic realm="cam"'],
        [],
        ['Digest realm="cam", nonce="n"'],
        ['Basic realm="cam"', 'Digest realm="cam", nonce="n", qop="auth,auth-int"'],
        ['Digest realm="cam", nonce="n", qop="auth", algorithm=SHA-256'],
    ],
    ids=range(5),
)
def test_the_password_is_sent_as_asked_and_never_shown(ways, serve, caplog):
    caplog.set_level(logging.DEBUG)
    password, scenes = f"{PASSWORD}@[é/ +", itertools.cycle([0, 1])
    wants_digest = "Digest" in "".join(ways)

    def answer(path, headers):
        given = headers.get("authorization", "")
        if wants_digest:
            algorithm = "SHA-256" if "SHA" in ways[0] else "MD5"
            is_right = given and is_digest_of(password, path, given, algorithm)
        else:
            is_right = given == "Basic " + base64.b64encode(f"me:{password}".encode()).decode()
        if is_right:
            return [STILLS["no length"](jpeg(next(scenes)))]
        lines = "".join(f"WWW-Authenticate: {way}\r\n" for way in ways)
        return [f"HTTP/1.1 401 No\r\n{lines}\r\n".encode()]

    camera = serve(answer)
    watch(f"http://me:{password.replace('/', '%2F')}@{camera.host}/a b?pwd={PASSWORD}")
    assert ["authorization" in each for each in camera.requests[:4]] == [False, True, True, True]
    with pytest.raises(InputError, match="user name and password") as raised:
        open_source(f"http://me:{PASSWORD}@{camera.host}/a")
    assert PASSWORD not in caplog.text + str(raised.value) and not raised.value.__context__


def redirect(target):
    return [f"HTTP/1.1 302 Found\r\nSet-Cookie: a=b\r\nLocation: {target}\r\n\r\n".encode()]


def test_a_redirect_is_followed_but_takes_no_password_to_another_host(serve):
    def answer(path, headers):
        if path != "/cam":
            return redirect("/cam" if path == "/here" else f"http://{elsewhere}/cam")
        is_known = "authorization" in headers and headers.get("cookie") == "a=b"
        return stream() if is_known else [b"HTTP/1.1 401 No\r\n\r\n"]

    camera = serve(answer)
    elsewhere = camera.host.replace("127.0.0.1", "localhost")
    watch(f"http://me:{PASSWORD}@{camera.host}/here")
    camera.requests.clear()
    with pytest.raises(InputError, match="refused"):
        open_source(f"http://me:{PASSWORD}@{camera.host}/away")
    assert not any("authorization" in each for each in camera.requests)


@pytest.mark.parametrize(
    ("pieces", "cause"),
    [
        (lambda: redirect("/cam"), "answered 302"),
        (lambda: redirect("file:///picture.jpg"), "Check the address"),
        (lambda: [b"Hello\r\n"], "not HTTP"),
        (lambda: [typed(b"image/jpeg"), jpeg()[:-150]], "no picture"),
        (lambda: [typed(b"image/jpeg"), jpeg(0, (8200, 16))], "8192 pixels"),
        (lambda: [MULTIPART, jpeg()[:-2], bytes(mjpeg.MAX_PICTURE_BYTES + 10**6)], "32 MB"),
    ],
)
def test_what_is_no_camera_is_refused_in_one_line(pieces, cause, serve):
    camera = serve(lambda *_: pieces())
    with pytest.raises(InputError, match=cause) as raised:
        open_source(f"{camera.url}?pwd={PASSWORD}")
    assert PASSWORD not in str(raised.value) and not raised.value.__context__


@pytest.mark.parametrize("head", [MULTIPART, typed(b"text/event-stream")], ids=range(2))
def test_an_endless_trickle_is_given_up(head, serve, monkeypatch):
    monkeypatch.setattr(web, "_PICTURE_SECONDS", 0.2)
    camera = serve(lambda *_: itertools.chain([head], endless(b"data: 1\n")))
    with pytest.raises(InputError, match=r"no picture|not a video"):
        open_source(camera.url)
    wait_until(lambda: not camera.clients)


def test_a_stream_cannot_name_a_file_on_this_machine(serve, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    encode(tmp_path / "private.ts", steady(1))
    camera = serve(lambda *_: [OK + b"\r\nffconcat version 1.0\nfile private.ts\n"])
    with pytest.raises(InputError):
        open_source(camera.url)


def test_a_proxy_is_used_only_for_a_distant_host(serve, web, tmp_path, monkeypatch):
    proxy, camera = serve(lambda *_: stream()), serve(lambda *_: stream())
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", f"http://{proxy.host}")
    encode(tmp_path / "a.m3u8", steady(4))
    watch(camera.url)
    assert len(list(open_source(f"{web.root}/a.m3u8").shots())) == 40
    assert not proxy.requests
    monkeypatch.setattr("pearl_agent.video.web.is_nearby", lambda host: False)
    watch(camera.url)
    assert len(proxy.requests) == len(camera.requests) == 1


def test_which_hosts_are_nearby(monkeypatch):
    known = {"door.example": "192.168.1.9", "far.example": "8.8.8.8"}
    monkeypatch.setattr("socket.getaddrinfo", lambda host, _: [(0, 0, 0, "", (known[host], 0))])
    near = ["10.0.0.2", "100.64.0.1", "fe80::1", "::1", "door", "door.local", "door.example"]
    assert all(map(web.is_nearby, near))
    assert not any(map(web.is_nearby, ["8.8.8.8", "far.example"]))


def test_a_camera_that_is_mounted_sideways_may_say_so(serve):
    exif, buffer = PIL.Image.Exif(), io.BytesIO()
    exif[0x0112] = 6
    PIL.Image.fromarray(np.rot90(picture())).save(buffer, "JPEG", exif=exif)
    camera = serve(lambda *_: stream(wrap=lambda _: part(buffer.getvalue())))
    with closing(open_source(camera.url)) as source:
        assert np.abs(next(source.shots()).image(96).astype(int) - picture()).mean() < 6
