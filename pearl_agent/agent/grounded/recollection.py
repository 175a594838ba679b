"""Finding the moment that a question about the past is about, by who, what and when together."""

from dataclasses import replace

import numpy as np
from scipy.special import logsumexp

from pearl_agent.agent.context import Context
from pearl_agent.agent.grounded.focus import Focus, Weights, likelihood
from pearl_agent.agent.grounded.footage import Searched, searched
from pearl_agent.agent.grounded.history import chosen_appearance
from pearl_agent.agent.grounded.ranking import rank_subjects
from pearl_agent.agent.grounded.wording import at, described, strangers
from pearl_agent.agent.state import Finding
from pearl_agent.english.claims import read_claim
from pearl_agent.english.content import as_caption
from pearl_agent.english.questions import Clause, Question, read_question
from pearl_agent.english.statements import joined
from pearl_agent.recognition.seen import CERTAIN, appearances
from pearl_agent.types import Evidence

# Log-likelihood for each standard deviation by which a frame resembles some words.
_QUESTION_WEIGHT = 1.0
_ANCHOR_WEIGHT = 2.0
_OPTION_WEIGHT = 1.0
_PICK = 3.0
"""What the wrong end of the stream loses, for "the first" or "the last" of something."""
_SOON = 6.0
"""Seconds over which "right after" and "right before" fade."""
_RULED_OUT = -20.0


def find(context: Context, text: str) -> list[Evidence]:
    return list(recollect(context, read_question(text, context.names()))[1].evidence)


def recollect(context: Context, question: Question) -> tuple[str, Finding]:
    footage, main = searched(context, question), question.main
    weights = _weigh(footage, main, _QUESTION_WEIGHT) if footage.frames else np.zeros(0)
    if question.anchor and footage.frames:
        weights += _beside_anchor(footage, question, question.anchor)
    if question.at_naming and main.names:
        named = context.concept(main.names[0]).views[0]
        weights += [
            -abs(s.time - named.start) if s.stream == named.stream else _RULED_OUT
            for s in footage.frames
        ]
    showing = [all(name in seen.visible for name in main.names) for seen in footage.frames]
    if not any(showing) and not (context.request.options and footage.frames):
        when = question.period.text if question.period else "yet"
        who = joined(main.names) + " together" * (len(main.names) > 1) or "anything"
        text = f"I cannot tell: I have not seen {who} {when}."
        return text, Finding(searched=True, detail=Focus(question, None, {}))
    if not context.request.options:
        # With no option to weigh against it, a mere likeness must not be described.
        weights = np.where(showing, weights, weights + 10 * _RULED_OUT)

    by_option = _weigh_options(footage, question, weights)
    fits = {option: float(logsumexp(each)) for option, each in by_option.items()}
    if by_option:
        weights = logsumexp(list(by_option.values()), axis=0)
    ranked = [int(index) for index in np.argsort(-weights, kind="stable")]
    seen = footage.frames[ranked[0]]
    focus = replace(Focus.on(question, seen, settled=question.asks == "when"), fits=fits)
    text, brought_up = f"The best match is {at(context, seen)}.", main.names
    is_who = question.asks == "who" and not by_option
    if is_who and (candidate := rank_subjects(context, question, footage.frames, weights)):
        best, focus = candidate
        text = f"Most likely {best.name or strangers(1)}, {at(context, best.seen)}."
        brought_up = (best.name,) if best.name else ()
        ranked.insert(0, footage.frames.index(best.seen))
    clips = dict.fromkeys(
        footage.clips[i] for i in ranked if weights[i] > weights.max() + _RULED_OUT
    )
    cited = tuple(clips)[: max(1, context.settings.top_k)]
    return text, Finding(cited, brought_up, searched=True, detail=focus)


def _weigh(footage: Searched, clause: Clause, trust: float) -> Weights:
    """How well each frame fits a clause."""
    frames = footage.frames
    weights = np.zeros(len(frames))
    for name in clause.names:
        weights += likelihood([seen.odds(name) for seen in frames])
    if clause.has_content:
        weights += trust * footage.likeness(as_caption(described(footage.context, clause.text)))
    if clause.pick and clause.names and not clause.has_content:
        if run := chosen_appearance(frames, clause):
            weights += [0.0 if seen in run.frames else -CERTAIN for seen in frames]
    elif clause.pick:
        # The share of all good matches that come before a frame, or for "last" after it.
        shares = np.exp(weights - logsumexp(weights))
        earlier = np.cumsum(shares) - shares / 2
        weights -= _PICK * (earlier if clause.pick == "first" else 1 - earlier)
    return weights


def _beside_anchor(footage: Searched, question: Question, anchor: Clause) -> Weights:
    """How likely each frame is to come soon after, or before, what the anchor describes."""
    frames = footage.frames
    if anchor.has_content:
        weights = _weigh(footage, anchor, _ANCHOR_WEIGHT)
    else:
        runs = (
            [chosen_appearance(frames, anchor)]
            if anchor.pick
            else appearances(frames, anchor.names)
        )
        edges = [run.frames[-1 if anchor.leaving else 0] for run in runs if run]
        weights = np.array([0.0 if seen in edges else _RULED_OUT for seen in frames])
    weights -= logsumexp(weights)
    times, streams = np.array([s.time for s in frames]), np.array([s.stream for s in frames])
    delay = (times[:, None] - times) * (1 if question.relation == "after" else -1)
    follows = (delay > 0) & (streams[:, None] == streams)
    # What comes a second later is often still the same event.
    kernel = np.where(follows, np.log(np.clip(delay, 1e-3, 2) / 2) - delay / _SOON, _RULED_OUT)
    return np.asarray(logsumexp(kernel + weights, axis=1))


def _weigh_options(footage: Searched, question: Question, weights: Weights) -> dict[str, Weights]:
    """The weights as they would be if each option that describes something were the answer."""
    context, found = footage.context, {}
    for option in context.request.options:
        claim = read_claim(option, context.names(), question.main.names)
        if claim.has_content and not claim.absent:
            found[option] = weights + _OPTION_WEIGHT * footage.likeness(described(context, option))
            for name in set(claim.present) - set(question.main.names):
                found[option] += likelihood([seen.odds(name) for seen in footage.frames])
    return found if len(found) > 1 else {}
