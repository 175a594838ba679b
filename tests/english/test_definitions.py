import pytest

from pearl_agent.english.definitions import read_definitions

ENTITY_SUFFIX = (
    " Please remember this name. From now on, regardless of who this character might be in real"
    " life or in any media, you must refer to them as {Ada}."
)
ACTION_SUFFIX = (
    " Please remember this name. From now on, regardless of how this action might be typically"
    " described or what similar movements exist, whenever you see this specific pattern of motion,"
    " you must refer to it as {Ada}."
)


def read(text):
    return [(d.name, d.kind, d.subject) for d in read_definitions(text)[0]]


@pytest.mark.parametrize(
    ("text", "name", "subject"),
    [
        ("This is Mira", "Mira", ""),
        ("this is mira.", "mira", ""),
        ("THIS IS MIRA!", "MIRA", ""),
        ("This Is Mira", "Mira", ""),
        ("this is tom", "tom", ""),
        ("this is lily", "lily", ""),
        ("This is Will.", "Will", ""),
        ("this is will", "will", ""),
        ("that's my dog Biscuit", "Biscuit", "dog"),
        ("that’s my dog, Biscuit", "Biscuit", "dog"),
        ("thats my dog biscuit", "biscuit", "dog"),
        ("This is Biscuit, my dog.", "Biscuit", "dog"),
        ("This is Mira's dog Biscuit", "Biscuit", "dog"),
        ("call the one on the left Tom", "Tom", "the one on the left"),
        ("call the one on the left tom", "tom", "the one on the left"),
        ("Let's call her Mary Jane", "Mary Jane", ""),
        ("call him big ben", "big ben", ""),
        ("Can you call her Ada?", "Ada", ""),
        ("From now on, call him Tom", "Tom", ""),
        ("Her name is Ada", "Ada", ""),
        ("My cat's name is Tofu.", "Tofu", "cat"),
        ("Meet Dr. Lee.", "Dr. Lee", ""),
        ("This is Jean van Dyke", "Jean van Dyke", ""),
        ("This is O'Neil", "O'Neil", ""),
        ("this is mary jane", "mary jane", ""),
        ("This is 小明", "小明", ""),
        ("This is Мира", "Мира", ""),
        ("This is मीरा", "मीरा", ""),
        ("This is <Nuriya>.", "Nuriya", ""),
        ("This is {Salt and Pepper}.", "Salt and Pepper", ""),
        ("The man in the hat is Tom.", "Tom", "The man in the hat"),
        ("Tom is the one in the hat", "Tom", "the one in the hat"),
        ("This is Tom on the left", "Tom", "on the left"),
        ("No, that's Tofu", "Tofu", ""),
        ("I'm Ada", "Ada", ""),
        ("This is Red", "Red", ""),
        ("This is Precious", "Precious", ""),
        ("this is frank", "frank", ""),
        ("this is mohamed", "mohamed", ""),
        ("call him tiny", "tiny", ""),
        ("This is Dr.Lee", "Dr.Lee", ""),
        ("Her name is Robot 2.0", "Robot 2.0", ""),
        ("Save him as Tom", "Tom", ""),
        ("Save this mug as Muggy", "Muggy", "mug"),
        ("Save this as {Boring}", "Boring", ""),
        ("Remember this mug as Old Faithful", "Old Faithful", "mug"),
    ],
)
def test_a_person_or_thing_is_named(text, name, subject):
    assert read(text) == [(name, "entity", subject)]


@pytest.mark.parametrize("mark", ["{Ada}", "<Ada>", "Ada"])
@pytest.mark.parametrize(
    ("template", "subject"),
    [
        ("This girl is called NAME.", "girl"),
        ("This person is my friend, named NAME.", "person"),
        ("The man in the kitchen is named NAME.", "The man in the kitchen"),
        (
            "The girl with a hat and red clothes in the scene is my friend, named NAME.",
            "The girl with a hat and red clothes",
        ),
        ("The man who is doing a dance is called NAME.", "The man who is doing a dance"),
        ("The tallest one, at the back, is named NAME.", "The tallest one, at the back"),
    ],
)
def test_the_papers_templates(template, subject, mark):
    text = template.replace("NAME", mark) + ENTITY_SUFFIX
    assert read(text) == [("Ada", "entity", subject)]
    assert read_definitions(text)[1] == ""


@pytest.mark.parametrize(
    ("text", "name", "period"),
    [
        ("remember this move as Windmill", "Windmill", None),
        ("remember this move as the windmill", "windmill", None),
        ("Save this move as Windmill", "Windmill", None),
        ("call this move windmill", "windmill", None),
        ("This dance is called Rock and Roll", "Rock and Roll", None),
        ("That gesture is Action A.", "Action A", None),
        ("What I just did is called Windmill", "Windmill", None),
        (
            "The sequence of movements shown in this clip is defined as {Ada}." + ACTION_SUFFIX,
            "Ada",
            None,
        ),
        ("Remember the last 3 seconds as Windmill", "Windmill", (17, 20)),
        ("call the last two seconds Windmill", "Windmill", (18, 20)),
        ("The move from 0:12 to 0:15 is called Windmill", "Windmill", (12, 15)),
        ("Remember this move as Windmill (the last 3 seconds)", "Windmill", (17, 20)),
    ],
)
def test_an_action_is_named(text, name, period):
    (definition,), _ = read_definitions(text)
    assert (definition.name, definition.kind) == (name, "action")
    assert (definition.period and definition.period.span(now=20)) == period


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("This is Tom and that is Ann", [("Tom", ""), ("Ann", "")]),
        ("These are Tom, Ann and Bo.", [("Tom", ""), ("Ann", ""), ("Bo", "")]),
        ("this is tom and ann", [("tom", ""), ("ann", "")]),
        ("They are called Tom and Ann", [("Tom", ""), ("Ann", "")]),
        ("This is Tom and his dog Rex", [("Tom", ""), ("Rex", "dog")]),
        (
            "The one on the left is Tom, the one on the right is Ann.",
            [("Tom", "The one on the left"), ("Ann", "the one on the right")],
        ),
        ("Call the boy Tom and the girl Ann", [("Tom", "the boy"), ("Ann", "the girl")]),
        (
            "The boy is named {Tom} and the girl is named {Ann}.",
            [("Tom", "The boy"), ("Ann", "the girl")],
        ),
    ],
)
def test_several_names_in_one_sentence(text, expected):
    assert [(name, subject) for name, _, subject in read(text)] == expected


@pytest.mark.parametrize(
    "text",
    [
        "This is great",
        "This is Great!",
        "THIS IS AMAZING",
        "this is nonsense",
        "this is so cool",
        "this is sooo good",
        "That's hilarious, thanks",
        "this is fun",
        "That's it",
        "that's a dog",
        "That's a Toyota",
        "This is my coffee mug",
        "This is Mira's cup",
        "This is not Mira",
        "This is where Tom fell",
        "The cup is next to Mira",
        "The sky is blue",
        "It's Monday",
        "It is raining",
        "I am tired",
        "Is this Mira?",
        "is this mira",
        "This is Mira?",
        "What is this move called?",
        "Who is the one called Mira",
        "He is not called Tom",
        "She called Tom",
        "call it a day",
        "call the police",
        "Name the animals in the picture",
        "Tell me if this is Mira",
        "Remember when Mira fell",
        *("Save 0:13 to 0:16 as stranger.mp4", 'Save that as "my clip.MOV"', "This is IMG_4.JPG"),
        *("Call it out/clip", "This is https://example.com", "This is Mira in photo.jpg"),
        *("Save that clip as Birthday", "Save the last 5 seconds as Intro", "Save it as PDF"),
        *("Save this as Olga2", "Save all clips of Sam as best", "Save this picture as Greg"),
        *("Name the file Monday Report", "The video is called Monday", "The problem is Sam"),
        *("That's Interesting", "That is Correct", "I'm Sorry", "She is French", "This is HD"),
        *("that's awsome", "that is incorect", "it's pixelated", "she is vlogging", "this is bs"),
        *("this is test", "that's cringe", "Call me later", "call her tomorrow", "Name that move"),
        *("Remember this as important", "Label this as done", "the camera is offline"),
        "",
    ],
)
def test_other_sentences_define_nothing(text):
    assert read(text) == []


def test_a_question_may_follow():
    found, rest = read_definitions("This is Mira. What is she holding?")
    assert ([d.name for d in found], rest) == (["Mira"], "What is she holding?")
