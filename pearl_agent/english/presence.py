"""The present frame in words: who is here, where, and which move they make. Also the watches."""

from collections.abc import Sequence

from pearl_agent.english.paraphrase import (
    STRANGER,
    capitalised,
    joined,
    labels_of,
    spaced,
    speaking,
    state_of,
    subject_of,
)
from pearl_agent.english.places import place_of
from pearl_agent.query import ANY_MOVE, Scene
from pearl_agent.result import Result, Seen


def sentence(*parts: str | None) -> str:
    return spaced(*parts) + "."


def be(names: Sequence[str], *, past: bool = False) -> str:
    """ "Mira is" or "Mira and Tom were"."""
    verbs = ("was", "were") if past else ("is", "are")
    return f"{joined(names)} {verbs[len(names) > 1]}"


def worded_now(result: Result) -> str:
    query, seen = result.query, result.frame
    assert seen
    if result.unmet and not result.unmet.move:
        here = [name for name in query.who if name in seen.visible]
        absent = [name for name in query.who if name not in here and name not in seen.unsure]
        told = [
            f"{be(names)} {state}."
            for names, state in ((here, "here"), (absent, "not here"))
            if names
        ]
        return spaced(*told, *whereabouts(seen, unsure=[n for n in query.who if n in seen.unsure]))
    if query.move and not query.question:
        return _moves(result, seen)
    if query.asks_for_names:
        count = f"{result.value:g}." if query.asks == "how_many" and result.names else ""
        return spaced(count, _names(result, seen))
    if query.asks == "what" or query.nobody:
        return roster(seen)
    named = query.who + query.without
    absent = [name for name in named if name not in seen.visible]
    placed = whereabouts(
        seen, [name for name in named if name not in absent], strangers=query.alone
    )
    return spaced(*placed, (absent and f"{be(absent)} not here.") or "")


def roster(seen: Seen, names: Sequence[str | None] | None = None) -> str:
    """Who is in the frame, or those of them that are given."""
    named = [name for name in seen.visible if names is None or name in names]
    count = len(seen.strangers) if names is None or None in names else 0
    unknown = [f"{count} others I don't know"] if count > 1 else [STRANGER] * count
    numbers = [being.stranger or 0 for being in seen.unnamed]
    unknown = [spaced(each, labels_of(numbers) * all(numbers)) for each in unknown]
    if named:
        placed = (
            [f"{name} ({place_of(seen.visible[name])})" for name in named] if named[1:] else named
        )
        text = f"{be(placed + unknown)} here."
    elif count:
        text = sentence(
            "I see", "only" if not seen.visible else "", unknown[0].replace("others", "people")
        )
    else:
        text = "I see nobody else." if seen.visible else "I see nobody I know."
    maybe = (f"The one {place_of(seen.found[name].box)} may be {name}." for name in seen.unsure)
    return spaced(text, *maybe)


def whereabouts(
    seen: Seen,
    names: Sequence[str] = (),
    *,
    unsure: Sequence[str] = (),
    strangers: bool = False,
    past: bool = False,
) -> list[str]:
    """ "Mira is on the left, with Tom." """
    told = [f"{be([name], past=past)} {place_of(seen.found[name].box)}" for name in names]
    company = [name for name in seen.visible if name not in names] if len(names) == 1 else []
    if strangers and seen.strangers:
        company.append(STRANGER)
    sentences = (
        [joined(told) + (f", with {joined(company)}" if company else "") + "."] if told else []
    )
    return sentences + [
        f"I'm not sure whether the one {place_of(seen.found[name].box)} is {name}."
        for name in unsure
    ]


def _names(result: Result, seen: Seen) -> str:
    query, names = result.query, [name or STRANGER for name in result.names]
    state = state_of(query, of_others=True)
    if query.at_most == 0:
        return sentence(
            be(names) if names else "Everyone I know is", "not" if names else "", state or "here"
        )
    if query.place or query.alone or query.without:
        subject = be(names or ["Nobody"])
        return sentence(subject if result.names[:1] != (None,) else capitalised(subject), state)
    if not names and (query.among or query.strangers):
        return spaced(
            f"I do not see {joined(query.among, 'or') or 'anyone unnamed'}.",
            roster(seen) if seen.visible else "",
        )
    return roster(seen, result.names)


def _moves(result: Result, seen: Seen) -> str:
    query = result.query
    if not result.hits:
        who = f"{be(query.who)} not" if query.who else "Nobody is"
        return sentence(
            who, "doing", "a move that I know" if query.move == ANY_MOVE else query.move
        )

    def doing(name: str | None, move: str) -> str:
        unnamed = f"the one {place_of(seen.found[move].box)}" if seen.beings[1:] else "someone"
        return f"{name or unnamed} is doing {move}"

    text = joined([doing(hit.name, hit.move or "") for hit in result.hits])
    return sentence(text if result.hits[0].name else capitalised(text))


def awaited(watch: Scene) -> str:
    """ "Mira appears", "Mira and Tom leave", "someone does Windmill"."""
    if watch.says:
        deed = speaking(watch, "says", "mentions", "speaks")
        return spaced(joined(watch.speakers, "or") or "someone", deed)
    ending = "" if watch.who[1:] and not watch.needs_anyone else "s"
    move = "a move" if watch.move == ANY_MOVE else watch.move
    deed = (
        f"do{ending and 'es'} {move}"
        if move
        else ("leave" if watch.edge == "leaves" else "appear") + ending
    )
    state = state_of(watch)
    return spaced(subject_of(watch), deed, state * (state != "together"))


def noticed(watch: Scene, seen: Seen, deed: tuple[str | None, str] | None) -> str:
    """What a watch says as it goes off. `deed` is the performer and the move."""
    if deed:
        return f"{deed[0] or 'Someone'} is doing {deed[1]}."
    names = list(watch.who) if not watch.needs_anyone else []
    if watch.edge == "leaves":
        return sentence(
            joined(names)
            or ("Everyone" if watch == Scene(edge="leaves") else capitalised(subject_of(watch))),
            "have" if names[1:] else "has",
            "left",
        )
    there = [
        n
        for n in seen.visible
        if n not in watch.besides + watch.who and n in (watch.among or [n]) and not watch.strangers
    ]
    state = state_of(watch)
    return sentence(
        be(names or there or [capitalised(subject_of(watch))]),
        state if state not in {"", "together"} else "here",
    )
