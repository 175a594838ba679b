"""The present frame in words: who is here, where, and which move they make. Also the watches."""

from collections.abc import Sequence
from dataclasses import replace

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
from pearl_agent.query import ANY_MOVE, Scene, candidates
from pearl_agent.result import Result, Seen


def sentence(*parts: str | None) -> str:
    return spaced(*parts) + "."


def be(names: Sequence[str], *, past: bool = False) -> str:
    """ "Mira is" or "Mira and Tom were"."""
    verbs = ("was", "were") if past else ("is", "are")
    return f"{joined(names)} {verbs[len(names) > 1]}"


def worded_now(result: Result, here: str = "") -> str:
    """`here` names the stream, as in "in yard", unless that goes without saying."""
    query, seen = result.query, result.frame
    assert seen
    if result.unmet and not result.unmet.move:
        there = [name for name in query.who if name in seen.visible]
        absent = [name for name in query.who if name not in there and name not in seen.unsure]
        told = [
            sentence(be(names), state, here or "here")
            for names, state in ((there, ""), (absent, "not"))
            if names
        ]
        unsure = [name for name in query.who if name in seen.unsure]
        return spaced(*told, *whereabouts(seen, unsure=unsure, here=here))
    if query.move and not query.question:
        return _moves(result, seen, here)
    if query.asks_for_names:
        count = f"{result.value:g}." if query.asks == "how_many" and result.names else ""
        return spaced(count, _names(result, seen, here))
    if query.asks == "what" or query.nobody:
        return roster(seen, here=here)
    named = query.who + query.without
    absent = [name for name in named if name not in seen.visible]
    present = [name for name in named if name not in absent]
    placed = whereabouts(seen, present, strangers=query.alone, here=here)
    return spaced(*placed, sentence(be(absent), "not", here or "here") if absent else "")


def worded_across(result: Result, verdict: str) -> str:
    """For an answer from the present frames of several streams, with its yes or no."""
    query, seen, pictures = result.query, result.frame, result.pictures
    assert seen
    anywhere = f"in {joined([each.stream for each in pictures], 'or')}"
    if result.unmet and not result.unmet.move:
        told = [text for name in query.who for text in _in_each(name, pictures)]
        if absent := [n for n in query.who if all(n not in each.visible for each in pictures)]:
            return spaced(verdict, *told, sentence(be(absent), "not", anywhere))
        return spaced("Not in one picture." * bool(verdict), *told)
    if result.parts and query.at_most != 0:
        found = [(part, part.frame) for part in result.parts if part.names and part.frame]
        is_rough = sum(None in part.names for part, _ in found) > 1
        count = (
            f"{'About ' * is_rough}{result.value:g}." if found and query.asks == "how_many" else ""
        )
        told = [_names(part, frame, f"in {frame.stream}") for part, frame in found]
        if found or query.who:
            return spaced(verdict, count, *told or [_names(result, seen, f"in {seen.stream}")])
    is_found = result.hits if query.move else set(query.who + query.without) & set(seen.visible)
    if not (is_found or query.who or (query.nobody and not result.value)):
        nobody = replace(seen, found={}, beings=()) if not query.move else seen
        return spaced(verdict, worded_now(replace(result, frame=nobody), anywhere))
    also = [
        s.stream
        for s in pictures
        if s.stream != seen.stream and query.who and set(query.who) <= {*s.visible}
    ]
    return spaced(
        verdict,
        worded_now(result, f"in {seen.stream}"),
        sentence(be(query.who), "also in", joined(also)) if also else "",
    )


def _in_each(name: str, pictures: Sequence[Seen]) -> list[str]:
    showing = (seen for seen in pictures if name in seen.visible)
    return [
        text for seen in showing for text in whereabouts(seen, [name], here=f"in {seen.stream}")
    ]


def roster(seen: Seen, names: Sequence[str | None] | None = None, here: str = "") -> str:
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
        text = sentence(be(placed + unknown), here or "here")
    elif count:
        only = "only" if not seen.visible else ""
        text = sentence("I see", only, unknown[0].replace("others", "people"), here)
    else:
        text = sentence("I see nobody", "else" if seen.visible else "I know", here)
    maybe = (f"The one {place_of(seen.found[name].box)} may be {name}." for name in seen.unsure)
    return spaced(text, *maybe)


def whereabouts(
    seen: Seen,
    names: Sequence[str] = (),
    *,
    unsure: Sequence[str] = (),
    strangers: bool = False,
    past: bool = False,
    here: str = "",
) -> list[str]:
    """ "Mira is on the left, with Tom." """
    told = [
        spaced(be([name], past=past), here and f"{here},", place_of(seen.found[name].box))
        for name in names
    ]
    company = [name for name in seen.visible if name not in names] if len(names) == 1 else []
    if strangers and seen.strangers:
        company.append(STRANGER)
    sentences = (
        [joined(told) + (f", with {joined(company)}" if company else "") + "."] if told else []
    )
    return sentences + [
        sentence("I'm not sure whether the one", place_of(seen.found[name].box), here, "is", name)
        for name in unsure
    ]


def _names(result: Result, seen: Seen, here: str) -> str:
    query, names = result.query, [name or STRANGER for name in result.names]
    state = spaced(state_of(query, of_others=True), here)
    if query.at_most == 0:
        return sentence(
            be(names) if names else "Everyone I know is", "not" if names else "", state or "here"
        )
    if query.place or query.alone or query.without:
        subject = be(names or ["Nobody"])
        return sentence(subject if result.names[:1] != (None,) else capitalised(subject), state)
    if not names and (query.among or query.strangers):
        return spaced(
            sentence("I do not see", joined(query.among, "or") or "anyone unnamed", here),
            roster(seen, here=here) if seen.visible else "",
        )
    return roster(seen, result.names, here)


def _moves(result: Result, seen: Seen, here: str) -> str:
    query = result.query
    if not result.hits:
        who = f"{be(query.who)} not" if query.who else "Nobody is"
        move = "a move that I know" if query.move == ANY_MOVE else query.move
        return sentence(who, "doing", move, here)

    def doing(name: str | None, move: str) -> str:
        unnamed = f"the one {place_of(seen.found[move].box)}" if seen.beings[1:] else "someone"
        return f"{name or unnamed} is doing {move}"

    text = joined([doing(hit.name, hit.move or "") for hit in result.hits])
    return sentence(text if result.hits[0].name else capitalised(text), here)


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
    allowed = candidates(watch, seen.visible)
    there = [name for name in allowed if name]
    state = state_of(watch)
    count = len(seen.strangers) if None in allowed else 0
    if not names and not state and len(there) + count > 1:
        # One frame of a group is too little to count on.
        unknown = ["others I don't know"] if count > 1 else [STRANGER] * count
        return sentence(be(there + unknown) if there else "More than one stranger is", "here")
    return sentence(
        be(names or there or [capitalised(subject_of(watch))]),
        state if state not in {"", "together"} else "here",
    )
