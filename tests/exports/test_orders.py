import pytest

from pearl_agent.english.orders import Known, Order, read_order
from pearl_agent.english.saving import what_to_report, what_to_save
from pearl_agent.errors import InputError
from pearl_agent.memory import Stream

STREAMS = [
    Stream(n, day, f"/v/{day}.mp4", day, None, 0) for n, day in enumerate(["monday", "tuesday"])
]
KNOWN = Known(["Sam", "Greg", "Mary Jane", "Reel"], STREAMS, STREAMS[1], ["Sam"])
SAM, PICTURE = {"names": ("Sam",)}, {"form": "picture", "ending": "jpg"}
SHEET = {"form": "report", "ending": "csv"}


def read(text):
    """What the order has that an empty one has not."""
    what = what_to_save(text, KNOWN)
    if what is None and (what := what_to_report(text, KNOWN)) is None:
        return None
    order = read_order(what, KNOWN)
    told = {name: value for name, value in vars(order).items() if value != getattr(Order(), name)}
    plain = {
        "file": lambda v: v.typed,
        "stream": lambda v: v.name,
        "period": lambda v: v.bounds(60, None),
    }
    ignored = {"is_a_file", *["pick"] * (order.form == "report")}
    return {name: plain.get(name, lambda v: v)(told[name]) for name in told.keys() - ignored}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Who was there when?", SHEET),
        ("Tell me who came and went, and when", SHEET),
        ("When was each person here?", SHEET),
        ("List every visit", SHEET),
        ("Who was in monday and when?", SHEET | {"stream": "monday"}),
        ("who was here in the last 10 seconds and for how long", None),
        ("Who was here in the last 10 seconds, and when?", SHEET | {"period": (50, 60)}),
        ("Give me a CSV of Sam's visits", SHEET | SAM),
        ("Export the strangers' sightings", SHEET | {"anyone": "strangers"}),
        ("Save that as a spreadsheet", SHEET | {"pointing": "earlier"}),
        ('Save a report as "for Ann"', {"form": "report", "ending": "html", "file": "for Ann"}),
        ("Who was there when Sam left?", None),
        ("Who was with Sam, and when?", None),
        ("List Sam's visits", None),
        ("What is on the table?", None),
        ("Take a look at the picture", None),
        ("Save her as Mira", None),
        ("Save this move as Windmill", None),
        ("Save 0:13 to 0:16 as monday.mp4", {"period": (13, 16), "file": "monday.mp4"}),
        ("export 13 16 monday", {"period": (13, 16), "stream": "monday"}),
        (
            "Save 0:14-0:16 from monday.mp4 as My Clip.MP4.",
            {"period": (14, 16), "stream": "monday", "file": "My Clip.MP4"},
        ),
        ("Save all of monday", {"pointing": "whole", "stream": "monday"}),
        ("Could you save Sam's last visit, please?", SAM | {"pick": -1}),
        ("Save the last clip of Reel", {"names": ("Reel",), "pick": -1}),
        ("Save all clips of Sam to ~/clips/", SAM | {"pick": "all", "file": "~/clips/"}),
        (
            "Save all clips of Sam and Greg in one video",
            {"form": "reel", "pick": "all", "names": ("Sam", "Greg")},
        ),
        (
            "Save the clips of Sam with Greg",
            {"pick": "all", "names": ("Sam", "Greg"), "together": True},
        ),
        ("Save a video of all Sam's visits", SAM | {"form": "reel", "pick": "all"}),
        ("Save a clip of each of Sam's visits", SAM | {"pick": "all"}),
        (
            "Make a video of all the times Sam jumps",
            {"form": "reel", "pick": "all", "words": "Sam jumps", "is_clause": True},
        ),
        ("Make a reel of Mary Jane", {"form": "reel", "pick": "all", "names": ("Mary Jane",)}),
        (
            "put together a reel of Mary Jane",
            {"form": "reel", "pick": "all", "names": ("Mary Jane",)},
        ),
        ("Save a photo of him as sam.jpeg", PICTURE | SAM | {"pick": "any", "file": "sam.jpeg"}),
        ("Save Sam as a picture", PICTURE | SAM),
        (
            "Save the part where Sam left in monday",
            {"words": "Sam left", "is_clause": True, "stream": "monday"},
        ),
        (
            'Save the part where Sam said "save it as x.mp4" loudly',
            {"words": 'Sam said "save it as x.mp4" loudly', "is_clause": True},
        ),
    ],
)
def test_a_request_is_read(text, expected):
    assert read(text) == expected


@pytest.mark.parametrize(
    "what",
    [
        "the last two clips of Sam",
        "the last clips of Sam",
        "the clip before that",
        "the 5 seconds before Sam left",
        "0:01 to 0:02 and 0:05 to 0:06",
        "0:01 to 0:02 of monday and of tuesday",
        "a clip and a picture of Sam",
        "a picture of the table",
        "a clip of Sam in slow motion",
        "all clips except Sam's",
        "this clip as highlights",
        "0:10 to 0:12 from both videos",
        "the last 10 seconds for Greg",
        "this clip as Sam",
        "the conversation",
        "a clip of Sam as sam.csv",
        "the sightings as JSON to visits.csv",
        "the sightings as visits.xlsx",
    ],
)
def test_what_could_be_taken_wrongly_is_refused(what):
    with pytest.raises(InputError):
        read(f"Save {what}")
