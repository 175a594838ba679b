"""The one place where sentences are pinned."""

from types import SimpleNamespace

import pytest

from pearl_agent.english.reader import read_questions
from pearl_agent.english.setting import Setting
from pearl_agent.english.wording import worded
from pearl_agent.lookup.tally import tally
from pearl_agent.memory.moment import Moment
from tests.lookup.timelines import NAMES, timeline

FILM = "A A AB AB B B - - - ? ? - - - A A A - - -"
STREAM = SimpleNamespace(name="film", epoch=None)
MOMENT = Moment(SimpleNamespace(stream=STREAM, time=19.5, shifts={"film": 0}))

SENTENCES = {
    "When did you first see Bo?": "Bo was first seen at 0:02.",
    "When did you last see Ann?": "Ann was last seen at 0:16, 4 seconds ago.",
    "When was Ann here?": "Ann was in view at 0:00-0:04 and 0:14-0:17.",
    "When did Ann come back?": "Ann came back at 0:14.",
    "When did Bo leave?": "Bo left at 0:05.",
    "When did Ann come in the third time?": "Ann came into view only twice.",
    "When was Cy here?": "I have not seen Cy.",
    "Where was Bo?": "Bo was on the right, with Ann, at 0:02.",
    "Were Ann and Bo ever together?": "Yes. Ann and Bo were together at 0:02-0:04.",
    "Did Bo come back?": "No. I have not seen Bo come back.",
    "Was Bo here after 0:10?": "No. I did not see Bo from 0:10 on.",
    "Has Ann been here more than twice?": "No. Ann was in view twice.",
    "Was Ann there the whole time?": "No. Ann was in view at 0:00-0:04 and 0:14-0:17.",
    "Has there been a stranger?": "Yes. Someone I don't know was in view.",
    "Was anyone with Cy?": "No. I have not seen Cy.",
    "How long was Ann here?": "Ann was in view for 7 seconds in all.",
    "How long was Ann without Bo?": "Ann was without Bo for 5 seconds in all.",
    "How long has Bo been gone?": "Bo was last seen 14 seconds ago.",
    "What was Ann's longest gap?": "Ann was away for 10 seconds, at 0:04-0:14.",
    "How long after Bo left did Ann come back?": "8 seconds passed, at 0:06-0:14.",
    "How often was Ann here?": "Ann was in view twice.",
    "How many people have you seen?": "At least 3. Ann, Bo and someone I don't know were in view.",
    "Who was with Bo?": "Ann was with Bo.",
    "Who has never been here?": "Cy was not in view.",
    "Who was here between 0:06 and 0:08?": "Nobody was in view between 0:06 and 0:08.",
    "Who came right after Bo left?": (
        "Someone I don't know came into view at 0:09, right after Bo left the last time."
    ),
    "Who was here most often?": "Ann was in view the most often: twice.",
    "Did Bo get more time than Ann?": (
        "No. Ann was in view the longest: 7 seconds, against 4 seconds for Bo, "
        "a difference of 3 seconds."
    ),
    "In what order did they arrive?": "Ann (at 0:00), then Bo (at 0:02).",
}


@pytest.mark.parametrize("question", SENTENCES)
def test_the_timeline_in_sentences(question):
    (query,) = read_questions(question, Setting(NAMES, MOMENT.time))
    assert worded(tally(query, timeline(FILM)), MOMENT) == SENTENCES[question]
