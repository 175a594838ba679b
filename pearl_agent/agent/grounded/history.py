"""What the sightings alone answer: when, how long, how often, with whom and in what order."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from pearl_agent.agent.context import Context
from pearl_agent.agent.grounded.focus import Focus
from pearl_agent.agent.grounded.wording import at, be, capitalised, strangers, whereabouts
from pearl_agent.agent.state import Finding
from pearl_agent.english.names import names_in
from pearl_agent.english.questions import Clause, Question
from pearl_agent.english.statements import joined, length_in_words, times_in_words
from pearl_agent.recognition.seen import CERTAIN, Appearance, Seen, appearances
from pearl_agent.types import Evidence

_CITED = 8
_PER_INVERSION = 3.0


def recount(context: Context, question: Question) -> tuple[str, Finding]:
    span = context.span(question.period.text) if question.period else None
    frames, names = list(context.sight.past(span)), question.main.names
    if anchor := question.anchor:
        if question.asks == "whether" and not anchor.pick:
            anchor = replace(anchor, pick="first")
        if not (pivot := chosen_appearance(frames, anchor)):
            return _unseen(question, anchor.names)
        index = frames.index(pivot.frames[-1] if anchor.leaving else pivot.frames[0])
        if question.asks == "who" and not names:
            return _next_in_line(context, question, frames, index)
        frames = frames[index + 1 :] if question.relation == "after" else frames[:index]
    if question.asks == "order" or (question.asks == "who" and question.main.pick):
        return _order(context, question, frames)
    if not (runs := list(appearances(frames, names))):
        return _unseen(question, names)
    if question.asks == "who":
        return _company(context, question, [seen for run in runs for seen in run.frames])
    return _times(context, question, runs)


def chosen_appearance(frames: Sequence[Seen], clause: Clause) -> Appearance | None:
    """The first if the clause says so, or else the latest."""
    runs = list(appearances(frames, clause.names))
    if clause.leaving and runs[1:] and runs[-1].frames[-1] is frames[-1]:
        runs.pop()
    return runs[0 if clause.pick == "first" else -1] if runs else None


def _finding(focus: Focus, evidence: Sequence[Evidence], names: Sequence[str] = ()) -> Finding:
    return Finding(tuple(evidence[:_CITED]), tuple(names), searched=True, detail=focus)


def _unseen(question: Question, names: Sequence[str]) -> tuple[str, Finding]:
    who = joined(names) + " together" * (len(names) > 1) if names else "anyone"
    when = question.period.text if question.period else "then" if question.anchor else "yet"
    verdict = "No. " if question.asks == "whether" else ""
    verb = "have not seen" if when == "yet" else "did not see"
    return f"{verdict}I {verb} {who} {when}.", _finding(Focus(question, None, {}), [])


def _times(context: Context, question: Question, runs: list[Appearance]) -> tuple[str, Finding]:
    main, moment = question.main, context.moment
    who, together = be(main.names or ["Someone"], past=True), " together" * (len(main.names) > 1)
    seen_word = together or " in view"
    is_first = main.pick == "first" or question.relation == "after"
    run = runs[0 if is_first else -1]
    cited = [each.evidence(moment) for each in (runs if is_first else reversed(runs))]
    ongoing = run.stream == moment.view.stream.name and run.end > moment.time
    seen = max(run.frames, key=lambda each: sum(map(each.odds, main.names)))
    if question.asks == "how long" and main.leaving:
        gone = length_in_words(moment.time - run.end)
        text = (
            f"{be(main.names)} here now." if ongoing else f"{who} last seen{together} {gone} ago."
        )
    elif question.asks == "how long":
        counted = cited[:1] if main.pick else cited
        length = length_in_words(sum(each.end - each.start for each in counted))
        text = f"{who}{seen_word} for {length}{' in all' * (len(counted) > 1)}."
    elif question.asks == "how often":
        text = f"{who}{seen_word} {times_in_words(len(runs))}."
    elif question.asks == "where" and main.names:
        seen = run.frames[0 if is_first else -1]
        text = f"{main.names[0]} was {whereabouts(seen, main.names[0])}, {at(context, seen)}."
    elif ongoing and not is_first:
        names = main.names or ["Someone"]
        text = f"{be(names)} here now, since {moment.when(run.start)}."
    elif main.pick or main.leaving or main.arriving:
        edge = run.frames[0 if (is_first or main.arriving) and not main.leaving else -1]
        verb = "first seen" if is_first else "last seen"
        text = f"{who} {verb}{together} {at(context, edge)}."
        if main.arriving and not is_first:
            text = f"{joined(main.names) or 'Someone'} came into view {at(context, edge)}."
    else:
        spans = [moment.cite(each.evidence(moment)) for each in runs[-4:]]
        lead = f" {times_in_words(len(runs))}, most recently" if runs[4:] else ""
        text = f"{who}{seen_word}{lead} at {joined(spans)}."
    verdict = "Yes. " if question.asks == "whether" else ""
    focus = Focus.on(question, seen)
    if not main.pick:
        focus = replace(focus, odds=_best_odds([each for run in runs for each in run.frames]))
    return verdict + text, _finding(focus, cited)


def _best_odds(frames: Sequence[Seen]) -> dict[str, float]:
    """For each name with a convincing appearance among the frames, its best sighting's odds."""
    names = dict.fromkeys(name for seen in frames for name in seen.visible)
    return {
        name: max(seen.odds(name) for seen in frames)
        for name in names
        if next(appearances(frames, [name]), None)
    }


def _company(context: Context, question: Question, frames: list[Seen]) -> tuple[str, Finding]:
    odds, besides = _best_odds(frames), question.main.names
    names = [name for name in odds if name not in besides]
    unknown = [seen for seen in frames if seen.strangers]
    who = names + [strangers(1)] * (len(unknown) > 1)
    where = f"with {joined(besides)}" if besides else "in view"
    text = f"{capitalised(be(who or ['Nobody I know'], past=True))} {where}."
    runs = [list(appearances(frames, [name]))[-1] for name in names] or appearances(frames, besides)
    focus = Focus(question, frames[-1], odds, max(seen.stranger_odds for seen in frames))
    return text, _finding(focus, [run.evidence(context.moment) for run in runs], names)


def _next_in_line(
    context: Context, question: Question, frames: list[Seen], index: int
) -> tuple[str, Finding]:
    """Who is first seen, going from the anchor in the question's direction, but for those in it."""
    assert question.anchor
    anchor, is_after = frames[index], question.relation == "after"
    known = set(anchor.visible if is_after else question.anchor.names)

    def is_new(seen: Seen) -> bool:
        has_stranger = seen.strangers and not (is_after and anchor.strangers)
        return bool(has_stranger or set(seen.visible) - known)

    ahead = frames[index + 1 :] if is_after else frames[:index][::-1]
    if not (seen := next(filter(is_new, ahead), None)):
        return _unseen(question, ["anyone else"])
    names = [name for name in seen.visible if name not in known]
    text = f"{capitalised(be(names or [strangers(1)], past=True))} in view {at(context, seen)}."
    if not names and (named := next((s for s in ahead if set(s.visible) - known), None)):
        others = [name for name in named.visible if name not in known]
        text += f" {be(others, past=True)} in view {at(context, named)}."
    odds = {name: seen.odds(name) for name in seen.found if name not in known}
    focus = Focus(question, seen, odds, seen.stranger_odds)
    cited = [Appearance((each,)).evidence(context.moment) for each in (seen, anchor)]
    return text, _finding(focus, cited, names)


def _order(context: Context, question: Question, frames: list[Seen]) -> tuple[str, Finding]:
    main, options, known = question.main, context.request.options, list(context.sight.galleries)
    offered = names_in("\n".join(options), known)
    is_last = main.pick == "last"
    edges = {
        name: runs[-1 if is_last else 0]
        for name in offered or (main.names if main.names[1:] else known)
        if (runs := list(appearances(frames, [name])))
    }
    if not edges:
        return _unseen(question, [])
    edge = -1 if main.leaving or (is_last and not main.arriving) else 0
    names = sorted(edges, key=lambda name: frames.index(edges[name].frames[edge]))
    fits = {}
    if question.asks == "who":
        names = names[-1:] if is_last else names[:1]
    else:
        rank = {name: place for place, name in enumerate(names)}
        for option in options:
            pairs = combinations([rank.get(name, math.inf) for name in names_in(option, known)], 2)
            fits[option] = -_PER_INVERSION * sum(a > b for a, b in pairs)
    text = ", then ".join(f"{name} {at(context, edges[name].frames[edge])}" for name in names)
    focus = Focus(question, None, dict.fromkeys(names, CERTAIN), fits=fits)
    return f"{text}.", _finding(focus, [edges[n].evidence(context.moment) for n in names], names)
