"""Questions about the present frame."""

from dataclasses import replace

import numpy as np

from pearl_agent.agent.context import Context
from pearl_agent.agent.grounded.focus import Focus
from pearl_agent.agent.grounded.ranking import rank_subjects
from pearl_agent.agent.grounded.wording import at, be, capitalised, strangers, whereabouts
from pearl_agent.agent.state import Finding
from pearl_agent.english.content import content_words
from pearl_agent.english.places import (
    NEAR_ENOUGH,
    PLACE_WORDS,
    fit_among,
    fit_in_picture,
    place_of,
)
from pearl_agent.english.questions import Question
from pearl_agent.english.statements import joined
from pearl_agent.recognition.seen import Seen, bounded
from pearl_agent.types import Box


def look(context: Context, question: Question, seen: Seen) -> tuple[str, Finding]:
    main, visible = question.main, tuple(context.sight.now.visible)
    seen = _pointed_at(seen, context.request.box)
    focus, evidence = Focus.on(question, seen), [context.moment.current_clip]
    brought_up = main.names
    if missing := [name for name in main.names if name not in seen.visible]:
        text = _verdict(question, seen, holds=False) + _absence(seen, main.names, missing)
        if last := context.sight.last_appearance(missing[:1]):
            text += f" I last saw {missing[0]} {at(context, last.frames[-1])}."
            evidence.append(last.evidence(context.moment))
    elif question.asks == "who" and main.has_content:
        text = roster(seen, main.names)
        if ranked := rank_subjects(context, question, [seen], np.zeros(1)):
            best, focus = ranked
            text = f"Most likely {best.name or strangers(1)}."
            brought_up = (best.name,) if best.name else ()
    elif question.asks == "whether" and (holds := _is_placed(context, question, seen)) is not None:
        text = ("Yes. " if holds > 0 else "No. ") + _placing(question, seen)
        focus = replace(focus, holds=holds)
    elif main.has_content or question.asks not in {"who", "whether", "where"}:
        text, focus = roster(seen), replace(focus, settled=False)
    elif question.asks == "who" or not main.names:
        anyone = bool(seen.visible or seen.strangers)
        text = _verdict(question, seen, holds=anyone) + roster(seen, main.names)
        brought_up = tuple(name for name in seen.visible if name not in main.names)
    else:
        text = _verdict(question, seen, holds=True) + _placing(question, seen)
    return text, Finding(tuple(evidence), brought_up, visible, detail=focus)


def roster(seen: Seen, besides: tuple[str, ...] = ()) -> str:
    """Who is in the frame, in sentences."""
    names = [name for name in seen.visible if name not in besides]
    unknown = [strangers(len(seen.strangers))] if seen.strangers else []
    if len(names) > 1:
        placed = [f"{name} ({place_of(seen.visible[name])})" for name in names]
        text = f"{be(placed + unknown)} here."
    elif names:
        text = f"{be(names + unknown)} here."
    elif unknown:
        text = f"I see only {unknown[0]}." if not besides else f"{capitalised(unknown[0])}."
    else:
        text = "I see nobody else." if besides else "I see nobody I know."
    return text + "".join(
        f" The one {place_of(seen.found[name].box)} may be {name}." for name in seen.unsure
    )


def _is_placed(context: Context, question: Question, seen: Seen) -> float | None:
    """Log odds that "Is Mira on the left?" holds. None if it asks for more than a place."""
    main = question.main
    if not main.names or not set(content_words(main.text, context.names())) <= PLACE_WORDS:
        return None
    box, *others = (seen.visible[name] for name in main.names)
    fits = [fit_in_picture(main.text, box), fit_among(main.text, box, others)]
    stated = [fit for fit in fits if fit is not None]
    return bounded(4 * (sum(stated) + NEAR_ENOUGH)) if stated else None


def _pointed_at(seen: Seen, box: Box | None) -> Seen:
    if box is None:
        return seen
    found = {name: each for name, each in seen.found.items() if _is_in(each.box, box)}
    return replace(seen, found=found, beings=tuple(b for b in seen.beings if _is_in(b.box, box)))


def _is_in(box: Box, drawn: Box) -> bool:
    return box.intersection(drawn) > min(box.area, drawn.area) / 2


def _verdict(question: Question, seen: Seen, *, holds: bool) -> str:
    if question.asks != "whether" or set(question.main.names) & set(seen.unsure):
        return ""
    if question.alone and holds:
        holds = not seen.strangers and set(seen.visible) == set(question.main.names)
    return "Yes. " if holds != question.of_absence else "No. "


def _absence(seen: Seen, names: tuple[str, ...], missing: list[str]) -> str:
    unsure = [name for name in missing if name in seen.unsure]
    absent = [name for name in missing if name not in unsure]
    here = [name for name in names if name not in missing]
    sentences = [f"{be(here)} here."] if here else []
    sentences += [f"{be(absent)} not here."] if absent else []
    sentences += [
        f"I'm not sure whether the one {place_of(seen.found[name].box)} is {name}."
        for name in unsure
    ]
    return " ".join(sentences)


def _placing(question: Question, seen: Seen) -> str:
    first, *others = question.main.names
    if others:
        return (
            joined([f"{name} is {place_of(seen.visible[name])}" for name in (first, *others)]) + "."
        )
    company = f", and there is {strangers(1)}" if question.alone and seen.strangers else ""
    return f"{first} is {whereabouts(seen, first)}{company}."
