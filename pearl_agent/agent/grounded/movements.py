"""Questions about named movements: which one, by whom, when and how many times."""

from dataclasses import replace

from pearl_agent.agent.context import Context
from pearl_agent.agent.grounded.focus import Focus
from pearl_agent.agent.grounded.wording import be, capitalised
from pearl_agent.agent.state import Finding
from pearl_agent.english.places import place_of
from pearl_agent.english.questions import Question
from pearl_agent.english.statements import joined, length_in_words, times_in_words
from pearl_agent.recognition.moves import Deed, Moves, with_deeds
from pearl_agent.recognition.seen import CERTAIN

_SEARCHED = 600.0
"""Seconds of the past that are searched for moves, unless the question names a period."""
_CITED = 8


def match_moves(context: Context, question: Question) -> tuple[str, Finding]:
    moves = Moves(context.sight)
    if not moves.examples:
        return 'I know no moves yet. Say "Call this move Windmill" to add one.', Finding(tell=False)
    return _then(context, question, moves) if question.past else _now(context, question, moves)


def _split(question: Question, moves: Moves) -> tuple[list[str], list[str]]:
    """The moves that the question names, and the performers."""
    names = question.main.names
    return [n for n in names if n in moves.examples], [n for n in names if n not in moves.examples]


def _now(context: Context, question: Question, moves: Moves) -> tuple[str, Finding]:
    asked, performers = _split(question, moves)
    now = context.sight.now
    if not set(performers) <= set(now.visible):
        return "The performer is not recognised here.", Finding(tell=False)
    deeds = [deed for deed in moves.now() if not performers or deed.by in performers]
    done = [deed for deed in deeds if deed.odds > 0]
    wanted = [deed for deed in done if not asked or deed.move in asked]
    offered = context.concepts_in("\n".join(context.request.options))
    if not (done or asked or question.names_a_move or any(c.kind == "action" for c in offered)):
        return "No named move is being made.", Finding(tell=False)

    def doing(deed: Deed) -> str:
        unnamed = f"the one {place_of(deed.box)}" if now.beings[1:] else "someone"
        return f"{deed.by or unnamed} is doing {deed.move}"

    if shown := wanted or done:
        sentence = joined([doing(deed) for deed in shown])
        text = (sentence if shown[0].by else capitalised(sentence)) + "."
    elif asked:
        who = f"{be(performers)} not" if performers else "Nobody is"
        text = f"{who} doing {joined(asked, 'or')}."
    else:
        text = f"That is none of these: {joined(list(moves.examples), 'or')}."
    verdict = ("Yes. " if wanted else "No. ") if question.asks == "whether" else ""
    focus = Focus.on(
        question, with_deeds(now, deeds), settled=not (wanted and question.main.has_content)
    )
    focus = replace(focus, stranger=-max((deed.odds for deed in deeds), default=-CERTAIN))
    if question.asks == "who":
        odds = {d.by: d.odds for d in reversed(deeds) if d.by and (not asked or d.move in asked)}
        unnamed = max((deed.odds for deed in wanted if not deed.by), default=-1.0)
        focus = replace(focus, odds={**odds, **dict.fromkeys(asked, 1.0)}, stranger=unnamed)
    evidence = [context.evidence(deed.start, context.time) for deed in shown]
    names = [name for deed in shown for name in (deed.by, deed.move) if name]
    return verdict + text, Finding(
        tuple(evidence or [context.moment.current_clip]),
        tuple(names),
        tuple(now.visible),
        detail=focus,
    )


def _then(context: Context, question: Question, moves: Moves) -> tuple[str, Finding]:
    asked, performers = _split(question, moves)
    period, when = question.period, context.moment.when
    span = (
        context.span(period.text) if period else (max(0.0, context.time - _SEARCHED), context.time)
    )
    deeds = [deed for deed in moves.within(span) if not performers or deed.by in performers]
    if question.anchor:
        deeds = _beside(deeds, question)
    deeds = [deed for deed in deeds if not asked or deed.move in asked]
    if question.main.pick and question.asks != "how often":
        deeds = deeds[:1] if question.main.pick == "first" else deeds[-1:]
    within = (
        f" {period.text}"
        if period
        else f" in the last {length_in_words(_SEARCHED)}" * (span[0] > 0)
    )
    verdict = ("Yes. " if deeds else "No. ") if question.asks == "whether" else ""
    if not deeds:
        what = joined(asked, "or") or "a move that I know"
        text = f"I have not seen {joined(performers) or 'anyone'} do {what}{within}."
    elif question.asks == "how often":
        counts = {name: sum(deed.move == name for deed in deeds) for name in moves.examples}
        told = [f"{name} {times_in_words(count)}" for name, count in counts.items() if count]
        text = f"I saw {joined(performers) + ' do ' if performers else ''}{joined(told)}{within}."
    else:
        told = [f"{d.by or 'someone'} did {d.move} at {when(d.start)}" for d in deeds[-4:]]
        lead = f"Of {len(deeds)} in all, " if deeds[4:] else ""
        text = f"{lead}{joined(told)}." if lead or deeds[0].by else f"{capitalised(joined(told))}."
    odds = {
        name: d.odds for d in sorted(deeds, key=lambda d: d.odds) for name in (d.by, d.move) if name
    }
    unnamed = max((deed.odds for deed in deeds if not deed.by), default=-1.0)
    evidence = tuple(context.evidence(deed.start, deed.end) for deed in deeds[::-1][:_CITED])
    focus = Focus(question, None, odds, unnamed)
    return verdict + text, Finding(evidence, tuple(odds), searched=True, detail=focus)


def _beside(deeds: list[Deed], question: Question) -> list[Deed]:
    """Those after or before the anchor's move; only the nearest unless they are to be counted."""
    anchor = question.anchor
    pivots = [index for index, deed in enumerate(deeds) if anchor and deed.move in anchor.names]
    if not anchor or not pivots:
        return []
    pivot = pivots[0 if anchor.pick == "first" else -1]
    side = deeds[pivot + 1 :] if question.relation == "after" else deeds[:pivot][::-1]
    return side if question.asks == "how often" else side[:1]
