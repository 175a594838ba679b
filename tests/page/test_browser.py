"""The page in Chromium, used by its labels as a person would, against the real service."""

import csv
import re
import threading
import time

import av
from playwright.sync_api import expect

from pearl_agent.video.pictures import decode_jpeg
from tests.fakes import colour_of
from tests.page.conftest import PHONE

MARKUP = "<img src=x onerror=alert(1)>"


def button(within, name):
    return within.get_by_role("button", name=name, exact=isinstance(name, str))


def section(page, name):
    return page.get_by_role("region", name=name, exact=True)


def names_in(page):
    return section(page, "Names").get_by_role("heading", level=3)


def say(page, text):
    page.get_by_label("Message").fill(text)
    page.keyboard.press("Enter")


def answers(page):
    return page.locator("#log li:not([aria-busy]) .answer")


def tab_to(page, target):
    expect(target).to_be_visible()
    for _ in range(60):
        if target.evaluate("node => node === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError("The Tab key does not reach it.")


def flick(page, *spots):
    """A finger's quick stroke through spots of the picture."""
    area, finger = page.locator("#picture").bounding_box(), page.context.new_cdp_session(page)
    kinds, began = ["touchStart", *["touchMove"] * (len(spots) - 1), "touchEnd"], time.time()
    points = [
        [{"x": area["x"] + x * area["width"], "y": area["y"] + y * area["height"]}]
        for x, y in spots
    ]
    for at, (kind, touching) in enumerate(zip(kinds, [*points, []], strict=True)):
        event = {"type": kind, "touchPoints": touching, "timestamp": began + at / 100}
        finger.send("Input.dispatchTouchEvent", event)


def pictured(served, name):
    reply = served.client.get("/api/names/picture", params={"name": name})
    return colour_of(decode_jpeg(reply.content))


def played(page):
    video = page.get_by_role("dialog").locator("video")
    expect(video).to_have_js_property("paused", False)
    expect(video).to_have_js_property("videoWidth", 256)
    return video.evaluate("video => video.duration")


def downloaded(page, link):
    with page.expect_download() as download:
        link.click()
    return download.value.path()


def test_from_signing_in_to_naming_by_the_keyboard_alone(visit, serve, camera):
    served = serve(f"yard={camera.url}")
    page = visit(served, signed_in=False)
    keys = page.keyboard
    expect(page.get_by_label("Token")).to_be_focused()
    keys.type("wrong\n")
    expect(page.get_by_role("alert")).to_contain_text("not the token")
    keys.type(f" {served.token}\n")
    expect(section(page, "Who was there when")).to_contain_text("Once you name someone")
    assert served.token not in page.evaluate("document.cookie + JSON.stringify(localStorage)")

    expect(button(page, "Name someone")).to_be_enabled()
    tab_to(page, button(page, "Name someone"))
    keys.press("Enter")
    expect(page.get_by_role("application")).to_be_focused()
    keys.press("Escape")
    expect(button(page, "Name someone")).to_be_focused()
    keys.press("Enter")
    expect(page.get_by_role("application")).to_be_focused()
    for key in "ArrowLeft", "Shift+ArrowRight", "Shift+ArrowDown", "Enter":
        keys.press(key)
    with page.expect_request("**/api/ask") as asked:
        keys.type("Mira\n")
    assert [round(edge, 2) for edge in asked.value.post_data_json["box"]] == [0.34, 0.2, 0.64, 0.82]
    expect(button(page, "Mira: name again")).to_be_visible()

    tab_to(page, page.get_by_role("link", name="Names"))
    keys.press("Enter")
    tab_to(page, button(page, "Rename Mira"))
    keys.press("Enter")
    keys.type("Myra\n")
    expect(names_in(page)).to_have_text(["Myra"])
    tab_to(page, page.get_by_label("Message"))
    keys.type("Who is here?\n")
    expect(page.locator("#announcer")).to_contain_text("Myra")

    tab_to(page, button(page, "Sign out"))
    keys.press("Enter")
    expect(page.get_by_label("Token")).to_be_focused()


def test_a_clicked_box_is_named_on_the_frame_that_was_seen(visit, serve, camera):
    served = serve(f"yard={camera.url}")
    page = visit(served)
    button(page, re.compile(": give a name")).click()
    camera.show("blue")
    served.wait_until(lambda: colour_of(served.service.assistant().moment().now.image) == "blue")
    page.get_by_label("Who or what is this?").fill("Mira")
    button(page, "Remember").click()
    expect(answers(page)).to_contain_text("I'll remember Mira")
    assert pictured(served, "Mira") == "red"


def test_an_answer_streams_and_its_evidence_plays(visit, served, fake_models):
    page = visit(served)
    say(page, "When did you first see Tom?")
    answers(page).get_by_role("button", name="Play stage, 0:04").click()
    assert played(page) == 7
    button(page, "Name someone here").click()
    expect(button(page, "Tom: name again")).to_be_visible()
    page.keyboard.press("Escape")

    go_on = threading.Event()

    def generate(*_, **__):
        yield from ("Quite", " a", " grey", " room", " with")
        go_on.wait()
        yield " nobody."

    fake_models.vlm.generate = generate
    say(page, "What do you see?")
    try:
        expect(page.locator("#log li[aria-busy] .answer")).to_contain_text("grey")
        button(page, "Stop the answer").click()
        expect(answers(page).last).to_contain_text("Stopped.")
    finally:
        go_on.set()

    say(page, "Save from 0:04 to 0:06")
    with av.open(str(downloaded(page, answers(page).get_by_role("link")))) as saved:
        assert round(saved.duration / av.time_base) == 2
    page.reload()
    expect(page.locator("#log .said").first).to_have_text("When did you first see Tom?")
    assert downloaded(page, answers(page).get_by_role("link")).stat().st_size
    say(page, "Who was there when?")
    expect(answers(page).locator("td:first-child")).to_have_text(
        ["Mira", "Tom", "Stranger 3", "Mira"]
    )
    button(page, "New chat").click()
    expect(answers(page)).to_have_count(0)


def test_the_timeline_plays_a_visit_and_gives_the_report(visit, served):
    page = visit(served)
    visits = page.get_by_role("toolbar", name="Mira in stage").get_by_role("button")
    expect(visits).to_have_count(2)
    visits.first.focus()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog", name="stage, 0:19–0:23")).to_be_visible()
    assert played(page) == 4
    page.keyboard.press("Escape")
    expect(visits.last).to_be_focused()
    visits.first.click()
    assert played(page) == 8
    button(page, "Later").click()
    expect(page.get_by_role("dialog").locator("video")).to_have_js_property("duration", 10)
    page.keyboard.press("Escape")
    with downloaded(page, page.get_by_role("link", name="CSV")).open(encoding="utf-8-sig") as file:
        assert [row[0] for row in csv.reader(file)][1:] == ["Mira", "Tom", "Stranger 3", "Mira"]
    report = downloaded(page, page.get_by_role("link", name="Report on Tom")).read_text("utf-8")
    assert "Tom" in report and "Mira" not in report


def test_names_are_merged_after_asking_undone_and_forgotten(visit, served, tmp_path):
    page = visit(served, "names")
    dialog = page.get_by_role("dialog")
    button(page, "Rename Tom").click()
    dialog.get_by_role("combobox").fill("Mira")
    button(dialog, "Rename").click()
    expect(dialog).to_contain_text("Merge Tom into Mira?")
    assert len(served.get("/api/names")) == 2
    button(dialog, "Merge").click()
    expect(names_in(page)).to_have_text(["Mira"])
    button(page, "Undo the last change to names").click()
    expect(names_in(page)).to_have_text(["Mira", "Tom"])

    button(page, "Give a name to Stranger 3").click()
    page.keyboard.type("Pete\n")
    expect(names_in(page)).to_have_text(["Mira", "Tom", "Pete"])
    expect(section(page, "Strangers")).to_contain_text("Nobody without a name")

    photo = served.client.get("/api/frame", params={"time": 13}).content
    for data, reply in (b"no picture", "not a picture"), (photo, "added a view of Pete"):
        with page.expect_file_chooser() as chooser:
            button(page, "Add photo of Pete").click()
        chooser.value.set_files({"name": "pete.jpg", "mimeType": "image/jpeg", "buffer": data})
        expect(page.locator("#toasts")).to_contain_text(reply)

    button(page, "Forget Tom").click()
    expect(dialog).to_contain_text(served.get("/api/names/forgetting", name="Tom")["message"])
    page.keyboard.press("Enter")  # It is Cancel that has the focus.
    expect(dialog).to_be_hidden()
    button(page, "Forget Tom").click()
    button(dialog, "Forget for good").click()
    expect(names_in(page)).to_have_text(["Mira", "Pete"])


def test_an_earlier_recording_is_dropped_after_asking(visit, served, serve, camera):
    served.close()
    page = visit(serve(f"yard={camera.url}"))
    expect(page.get_by_role("toolbar", name="Tom in stage")).to_be_visible()
    button(page, "Drop stage").click()
    button(page, "Drop for good").click()
    expect(section(page, "Earlier recordings")).to_be_hidden()
    expect(page.get_by_role("toolbar", name="Tom in stage")).to_be_hidden()


def test_a_section_that_fails_says_so_and_tries_again(visit, served):
    page = visit(served)
    page.route("**/api/watches", lambda route: route.fulfill(status=500, json={"error": "Full."}))
    page.get_by_role("link", name="Notices").click()
    expect(section(page, "Watches")).to_contain_text("Full.")
    page.unroute("**/api/watches")
    button(page, "Try again").click()
    expect(section(page, "Watches")).to_contain_text("Nothing is being watched for.")


def test_a_restart_misses_and_doubles_no_notice(visit, serve, camera):
    served = serve(f"yard={camera.url}", cooldown=0)
    served.ask("This is Mira.")
    page = visit(served, "notices")
    notices, stage = section(page, "Notices").get_by_role("listitem"), page.locator("#stage")
    page.get_by_label("Tell me when", exact=True).fill("Mira leaves\n")
    button(page, "Watch").click()
    expect(section(page, "Watches").get_by_role("listitem")).to_contain_text("Mira leaves")
    expect(button(page, "Mira: name again")).to_be_visible()
    camera.show()
    expect(notices).to_have_count(1)
    expect(notices.locator("img")).to_have_js_property("naturalWidth", 256)

    served.close()
    expect(page.locator("#link")).to_contain_text("Cannot reach the service")
    expect(stage).to_contain_text("This picture is from")
    expect(stage).not_to_contain_text("Live")
    say(page, "Who is here?")
    expect(button(page, "Send again")).to_be_visible()

    # On another port, so that this notice is raised while the page hears nothing.
    camera.show("red")
    unheard = serve(f"yard={camera.url}", cooldown=0)
    unheard.wait_until(lambda: unheard.get("/api/streams")[0]["visible"])
    camera.show()
    unheard.wait_until(lambda: len(unheard.get("/api/notices")) == 2)
    unheard.close()

    serve(f"yard={camera.url}", port=served.port)
    expect(stage).to_contain_text("Live")
    expect(notices).to_have_count(2)
    button(page, "Send again").click()
    expect(page.locator("#log li")).to_have_attribute("data-kind", "answer")
    button(page, "Cancel: Mira leaves").click()
    expect(section(page, "Watches")).to_contain_text("Nothing is being watched for.")

    camera.dead = True
    expect(stage).to_contain_text("Down")
    expect(stage).to_contain_text("This picture is from")
    expect(notices).to_have_count(2)


def test_a_picture_that_stops_coming_does_not_pass_for_live(visit, serve, camera):
    page = visit(serve(f"yard={camera.url}"))
    box = button(page, re.compile(": give a name"))
    expect(box).to_be_visible()
    page.route("**/api/frame?*", lambda route: route.abort())
    expect(page.locator("#stage")).to_contain_text("Stalled")
    expect(box).to_be_hidden()
    page.unroute("**/api/frame?*")
    expect(page.locator("#stage")).to_contain_text("Live")


def test_on_a_phone_with_markup_in_every_name(visit, serve, camera):
    name, stream = MARKUP + "W" * 60, "<b>" + "W" * 50
    served = serve(f"{stream}={camera.url}")
    page = visit(served, device=PHONE)
    expect(button(page, "Name someone")).to_be_enabled()
    flick(page, (0.7, 0.95), (0.5, 0.5), (0.3, 0.1))
    page.get_by_label("Who or what is this?").fill(name)
    with page.expect_request("**/api/ask") as asked:
        button(page, "Remember").tap()
    assert [round(edge, 1) for edge in asked.value.post_data_json["box"][:3]] == [0.3, 0.1, 0.7]
    expect(button(page, f"{name}: name again")).to_be_visible()
    served.client.post("/api/watches", json={"text": f"{name} leaves"})
    served.wait_until(lambda: served.get("/api/timeline")["names"][0]["visits"])
    camera.show()
    expect(page.get_by_role("link", name="1 unread")).to_be_visible()

    for view in "Chat", "Timeline", "Names", "Notices", "Live":
        page.get_by_role("navigation").get_by_role("link", name=view).tap()
        shown = page.locator("#live" if view == "Live" else f"#view-{view.lower()}")
        expect(shown).to_contain_text(stream if view == "Live" else name, use_inner_text=True)
        assert page.evaluate("document.documentElement.scrollWidth") == 360, view
    expect(page.locator("img[src=x], b")).to_have_count(0)
    expect(page).to_have_title("PEARL")
