"""Names on the picture, sightings and watches. `CAST` says who is on the stage when."""

import re

from pearl_agent.ui.thumbnail import Thumbnail
from tests.fakes import colour_of


def boxes(chat):
    return {each.label: each.box for each in chat.app.picture.shown.scene.outlines}


async def test_the_subject_in_a_dragged_box_gets_the_name_a_box_and_a_line(sit, stage):
    async with sit(stage, method="grounded") as chat:
        await chat.say("/seek 5")
        await chat.drag((0.55, 0.05), (0.95, 0.95))
        await chat.say("This is Tom.")
        await chat.until(lambda: " Tom " in chat.captions)
        assert boxes(chat)["Tom"].left > 0.5
        await chat.say("/seek 10", "/seek 13")
        await chat.until(lambda: re.search(r"Tom +━+ ", chat.text) and not boxes(chat))
        await chat.say("/rename Tom to Tim")
        await chat.until(lambda: re.search(r"Tim +━+ ", chat.text))
        assert [card.name for card in chat.app.cards.cards] == ["Tim"]
        await chat.say("/concepts")
        assert "last seen 0:04-0:11; was Tom" in chat.said
        assert colour_of(chat.app.query_one(".roster Thumbnail", Thumbnail).image) == "blue"


async def test_the_whole_reading_of_a_message_is_shown(sit, stage):
    async with sit(stage, method="grounded") as chat:
        await chat.say(
            "/seek 2", "This is Mira.", "/seek 10", "wen did mira leave, n hw long was she here"
        )
        await chat.until(lambda: "Read as: When did Mira leave?" in chat.text)
        assert "in view?" in chat.text


async def test_a_watch_raises_a_notice_with_its_frame_and_can_be_cancelled(sit, stage):
    async with sit(stage, method="grounded") as chat:
        await chat.say("/seek 2", "This is Mira.", "/seek 18.5", "Tell me when Mira comes in.")
        await chat.say("/watches", "/play")
        await chat.until(lambda: re.search(r"0:(19|2\d)  Mira is here", chat.said))
        await chat.until(lambda: chat.app.query(".notice Thumbnail"))
        await chat.until(
            lambda: chat.app.query_one(".notice Thumbnail", Thumbnail).image is not None
        )
        assert "Mira appears" in chat.said.partition("/watches")[2]
        await chat.say("/unwatch Mira", "/watches")
        assert "Mira appears" not in chat.said.rpartition("/watches")[2]
        assert chat.said.count("Mira is here") == 1
