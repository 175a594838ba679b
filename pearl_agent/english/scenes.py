"""The phrases of a clause as the fields of a scene. Each phrase is taken out as it is used."""

from typing import Any

from pearl_agent.english.places import places_in
from pearl_agent.english.setting import Setting, Unread
from pearl_agent.english.tokens import Token, Tokens, name_in, spoken
from pearl_agent.english.words import listed
from pearl_agent.query import ANY_MOVE, Scene

Fields = dict[str, Any]
ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "fifth": 5, "last": -1}
PRESENCE = listed("seen appears arrives leaves away again with without alone nobody place")
_SILENT = listed("filler aside seen anyone person else ever just , pronoun")
_ROLES = {"without": "without", "except": "besides", "but": "besides", "than": "rivals"}


class Phrases:
    """What is left of a clause. A reading stands only if it ends with nothing that matters left."""

    def __init__(self, tokens: Tokens) -> None:
        self.said = list(tokens)
        self.left = list(tokens)

    @property
    def words(self) -> list[str]:
        return spoken(token for token in self.said if token.tag not in {"aside", ","})

    @property
    def points(self) -> bool:
        """ "Is that Mira?"."""
        return bool({"this", "that", "it"} & set(self.words[:3]))

    def has(self, *tags: str) -> bool:
        """Whether the clause had one of these, used up or not."""
        return any(token.tag in tags for token in self.said)

    def take(self, *tags: str) -> list[Token]:
        taken = [token for token in self.left if token.tag in tags]
        self.left = [token for token in self.left if token.tag not in tags]
        return taken

    def ordinals(self) -> list[int]:
        found = [ORDINALS[token.tag] for token in self.take(*ORDINALS)]
        # "The second to last" counts from the end.
        return [-found[0]] if found[1:] == [-1] and found[0] > 1 else found

    def finish(self) -> None:
        if any(token.tag not in _SILENT for token in self.left):
            raise Unread


def cast_of(phrases: Phrases, setting: Setting) -> Fields:
    """Who is, and is not, in the scene. `rivals` are the names after "than"."""
    roles: dict[str, list[str]] = {"who": [], "among": [], **{r: [] for r in _ROLES.values()}}
    role, said, move = "who", phrases.said, None
    for at, token in enumerate(said):
        name, ahead = name_in(token.text), [t.tag for t in said[at + 1 : at + 3]]
        if token.tag == "name" and name in setting.moves:
            move = _one(move, name)
        elif token.tag == "name":
            is_choice = "or" in [t.tag for t in said[max(0, at - 1) : at + 2]]
            roles["among" if is_choice and role == "who" else role].append(name)
        elif token.tag in _ROLES and ahead[:1] == ["name"]:
            role = _ROLES[token.tag]
            phrases.left.remove(token)
        elif token.tag == "or" and token.text not in {"or", "nor", "versus"}:
            role = "among"
        elif token.tag == ",":
            is_listed = ahead[:1] == ["name"] and spoken(said[at + 2 : at + 3]) in (
                [],
                [","],
                ["and"],
                ["or"],
            )
            role = role if is_listed else "who"
        elif token.text not in {"and", "or", "nor", "of"}:
            role = "who"
    phrases.take("name")
    if roles["among"]:
        phrases.take("or")
    if phrases.take("moves"):
        move = move or ANY_MOVE
    if phrases.has("person") and not roles["among"] and not roles["who"]:
        roles["besides"] += setting.kinds
    strangers = None
    if phrases.take("whoever"):
        phrases.take("named", "stranger")
    elif kinds := {token.tag for token in phrases.take("stranger", "named")}:
        strangers = _one(*({"stranger": True, "named": False}[kind] for kind in kinds))
    cast = {role: tuple(dict.fromkeys(names)) for role, names in roles.items()}
    return {**cast, "move": move, "strangers": strangers}


def doings_of(phrases: Phrases) -> Fields:
    """Coming and going, being alone, and where in the picture."""
    again, arrives, leaves = (bool(phrases.take(tag)) for tag in ("again", "arrives", "leaves"))
    if again and leaves and phrases.has("not"):
        raise Unread
    edge = "arrives" if again or arrives else "leaves" if leaves else None
    if leaves and not again and (arrives or phrases.has("appears")):
        raise Unread
    if phrases.take("appears") or edge:
        phrases.take("visit")
    phrases.take("with")
    nobody = phrases.take("nobody")
    if nobody and edge:  # "The room went empty" is a state; "nobody came" asks whether anyone did.
        edge, nobody = (edge, []) if nobody[0].text.startswith("no") else (None, nobody)
    return {
        "edge": edge,
        "again": again,
        "alone": bool(phrases.take("alone")),
        "nobody": bool(nobody),
        "place": places_in(" ".join(spoken(phrases.take("place")))),
    }


def anchor_of(tokens: Tokens, setting: Setting, *, may_be_anyone: bool = False) -> Scene:
    """What "after", "before" or "while" refers to, if that takes no look at the picture."""
    phrases = Phrases(tokens)
    fields = cast_of(phrases, setting) | doings_of(phrases)
    if fields.pop("rivals") or len(ordinals := phrases.ordinals()) > 1:
        raise Unread
    phrases.take("time", "visit", "everyone" if may_be_anyone and not fields["who"] else "")
    if phrases.take("not", "away"):
        fields |= {"who": (), "without": fields["who"]}
    if phrases.has("appears"):
        fields["edge"] = fields["edge"] or "arrives"
    phrases.finish()
    scene = Scene(**fields, nth=ordinals[0] if ordinals else None)
    if not (
        scene.names
        or scene.strangers
        or scene.nobody
        or scene.move
        or (may_be_anyone and phrases.has("anyone", "person", "everyone"))
    ):
        raise Unread
    return scene


def _one(*values: Any) -> Any:
    """The one value that was said. Two different ones cannot both be kept."""
    if len(said := set(values) - {None}) > 1:
        raise Unread
    return said.pop()
