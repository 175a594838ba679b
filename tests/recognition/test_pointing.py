import pytest

from pearl_agent.recognition.pointing import read_pointer


@pytest.mark.parametrize(
    ("phrase", "noun", "cues", "skip"),
    [
        ("the tall woman with short hair", "woman", ("tall",), 0),
        ("the second dog from the left", "dog", ("left",), 1),
        ("the one with a cup in her left hand", "", (), 0),
        ("the red mug at the back", "red mug", ("back",), 0),
    ],
)
def test_pointing_words(phrase, noun, cues, skip):
    pointer = read_pointer(phrase)
    assert (pointer.noun, pointer.cues, pointer.skip) == (noun, cues, skip)
