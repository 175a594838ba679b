"""--notify, against servers on loopback."""

import base64
import logging
import time

import pytest

from pearl_agent.cli import main
from pearl_agent.ingest import courier
from pearl_agent.ingest.addresses import Address
from pearl_agent.memory import deliveries
from pearl_agent.memory.notices import Notice
from pearl_agent.types import Evidence
from tests.video.servers import wait_until
from tests.watches.servers import MailServer, Webhook

PATIENCE = 120
MARKUP = Notice(1, 3, "", "<b>Zoë</b> *[x](y)* is here.", Evidence("yard", 3, 3), id=7)


@pytest.fixture(autouse=True)
def direct(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(courier, "FIRST_PAUSE", 0.05)


def url_of(hook):
    return f"http://me:p%40ss@127.0.0.1:{hook.port}/hook/s3cret?format=a%20b&key=k3y"


def raise_notices(house, *places):
    for place in places:
        house.say(f"Tell me when a stranger comes into the {place}")
        house.show(1, **{place: ["green"]})


def test_a_web_address_gets_json_with_the_picture(house):
    with Webhook() as hook:
        house.restart(notify=[url_of(hook)] * 2)
        raise_notices(house, "yard", "kitchen")
        wait_until(lambda: hook.got[1:], PATIENCE)
    assert [body["notice"]["id"] for _, _, body in hook.got] == [1, 2]
    path, headers, body = hook.got[0]
    assert path == "/hook/s3cret?format=a%20b&key=k3y"
    assert base64.b64decode(headers["Authorization"].split()[1]) == b"me:p@ss"
    assert body["notice"] == house.memory.notices.get(1).to_json()
    assert body["message"].startswith("Someone I don't know is in yard.\nyard, ")
    assert base64.b64decode(body["attachments"][0]["base64"]) == house.memory.notices.picture(1)


def test_retries_outlast_a_restart_and_no_secret_is_kept(house, caplog):
    caplog.set_level(logging.INFO)
    with Webhook(status=500) as hook:
        house.restart(notify=[url_of(hook)])
        raise_notices(house, "yard", "kitchen")
        wait_until(lambda: hook.calls >= 3, PATIENCE)
        house.restart()
        hook.status = 200
        house.restart(notify=[url_of(hook)])
        digest = Address(url_of(hook), 1).digest
        wait_until(lambda: not house.memory.deliveries.waiting(digest), PATIENCE)
    assert [body["notice"]["id"] for _, _, body in hook.got] == [1, 2]
    assert caplog.text.count("did not reach address 1") == 1
    kept = b"".join(path.read_bytes() for path in house.folder.rglob("*") if path.is_file())
    assert not [each for each in ("s3cret", "k3y", "p%40ss") if each.encode() in kept]
    assert "s3cret" not in caplog.text


def test_an_address_that_hangs_holds_up_no_other_and_no_closing(house):
    with Webhook() as stuck, Webhook() as hook:
        stuck.free.clear()
        house.restart(notify=[f"json://127.0.0.1:{stuck.port}/?rto=600", url_of(hook)])
        raise_notices(house, "yard", "kitchen")
        wait_until(lambda: hook.got[1:] and stuck.calls, PATIENCE)
        house.restart()
        assert stuck.got == []
        stuck.free.set()


def test_the_queue_has_its_limits(house, monkeypatch):
    monkeypatch.setattr(deliveries, "MOST_WAITING", 1)
    house.library.watches.addresses = ["digest"]
    raise_notices(house, "yard", "kitchen")
    assert [each.notice for each in house.memory.deliveries.waiting("digest")] == [2]
    tomorrow = time.time() + deliveries.LONGEST_WAIT
    monkeypatch.setattr(deliveries.time, "time", lambda: tomorrow)
    assert house.memory.deliveries.waiting("digest") == []


@pytest.mark.parametrize("form", ["", "&format=html"])
def test_a_mail_has_the_picture_and_names_stay_text(form):
    with MailServer() as server:
        url = f"mailto://127.0.0.1:{server.port}?from=pearl@example.org&to=me@example.org{form}"
        assert Address(url, 1).send(MARKUP, "0:03", b"jpeg")
    (mail,) = server.got
    assert [part.get_content() for part in mail.iter_attachments()] == [b"jpeg"]
    assert MARKUP.answer in mail.get_body(("plain",)).get_content()
    if html := mail.get_body(("html",)):
        assert "&lt;b&gt;Zoë" in html.get_content()
    assert html or not form


def test_names_stay_text_in_markdown():
    with Webhook() as hook:
        assert Address(f"json://127.0.0.1:{hook.port}/?format=markdown", 1).send(MARKUP, "", None)
    assert r"\*\[x\]" in hook.got[0][2]["message"]


@pytest.mark.parametrize("command", ["chat", "serve"])
@pytest.mark.parametrize("url", ["nope://me:s3cret@host/", "s3cret", "http://me:s3cret@:x/"])
def test_a_bad_address_is_refused_at_the_start(command, url, stage, capsys, caplog, fake_models):
    assert main([command, str(stage), "--notify", url]) == 2
    said = capsys.readouterr()
    assert "address 1" in said.err
    assert "s3cret" not in said.out + said.err + caplog.text
