import pytest

from pearl_agent.english.replies import asks_to_undo, read_reply

REPLIES = {
    "yes": ["yes", "Y", "Yes, please.", "ok", "sure, go ahead", "yeah do it"],
    "no": ["no", "No thanks", "never mind", "oops", "No, that's Mira.", "keep Mira", "don't"],
    "same": ["rename", "Yes, rename her", "a rename", "same person", "merge them", "it's the same"],
    "other": [
        *("correct it", "a correction", "No, it's someone else", "different person"),
        *("That's not Mira", "No, that's Tom", "no, that isn't Mira, it's Tom", "you're wrong"),
    ],
    None: ["Who is here?", "Is that Mira?", "No, that's Pete", "rename Mira to Pete", "Mira left"],
}


@pytest.mark.parametrize("choice", REPLIES)
def test_replies_to_whether_mira_is_to_be_tom(choice):
    read = {text: read_reply(text, "Mira", "Tom") for text in REPLIES[choice]}
    assert read == dict.fromkeys(read, choice)


def test_undoing():
    asked = [
        "undo",
        "Oops, undo that!",
        "take that back",
        "Can you undo the merge?",
        "scratch that",
    ]
    assert [text for text in asked if not asks_to_undo(text)] == []
    others = ["Did Mira undo her coat?", "take that", "don't undo that", "go back", "reverse"]
    assert [text for text in others if asks_to_undo(text)] == []
