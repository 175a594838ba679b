"""The grounded method's final step: a result's own words, or a look at the right picture."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

from pearl_agent.agent.compose.answering import answer, choose, chosen, say, scored, tell
from pearl_agent.agent.compose.paper import compose_paper, paper_prompt, question_prompt
from pearl_agent.agent.compose.transcript import transcript_of
from pearl_agent.agent.context import Context
from pearl_agent.agent.state import Reply, Step, evidence_of
from pearl_agent.agent.turns import Kind
from pearl_agent.english.mentions import replace_names
from pearl_agent.english.paraphrase import capitalised
from pearl_agent.english.presence import roster
from pearl_agent.english.statements import opening_of_answer, vetted
from pearl_agent.english.wording import at, lead_in, only_a_guess
from pearl_agent.lookup.options import Options
from pearl_agent.lookup.portraits import (
    MARGIN,
    SURROUNDINGS,
    Portrait,
    is_of_surroundings,
    with_names_on,
)
from pearl_agent.models.interface import Part, Picture
from pearl_agent.names import filled, marked
from pearl_agent.result import Result, Seen
from pearl_agent.types import Evidence, Frame

_MODEL_WEIGHT = 1.0
_CROP_WEIGHT = 50.0
_SURE_ENOUGH = -1.3
"""A small model's answer with a token of a lower log-probability is wrong about half the time."""
_UNPICKED = -3.0
"""For the options that a model without probabilities did not choose."""


def compose_grounded(context: Context, steps: list[Step]) -> Reply:
    found = [(step.text, step.finding.result) for step in steps if step.finding.result]
    if not found:  # Only a user's tools were called.
        if not context.models.vlm.info.capable:
            return compose_paper(context, steps)
        cited = [*evidence_of(steps), context.moment.current_clip]
        prompt, heard = _full_prompt(context, steps)
        return replace(answer(context, prompt, list(dict.fromkeys(cited))), heard=heard)
    evidence = tuple(dict.fromkeys(found[0][1].evidence + evidence_of(steps)))
    if context.request.orders and found[-1][1].query.says:
        speech, _ = transcript_of(context, found[-1][1].heard)
        return answer(context, [speech, question_prompt(context, [])], evidence)
    if context.request.orders:
        return _choose(context, steps, found[-1][1], evidence)
    is_streamed, parts = not all(result.settled for _, result in found), list[Reply]()
    for text, result in found:
        if is_streamed and parts:
            tell(" ")
        if result.frame and not result.settled:
            parts.append(_describe(context, steps, result, result.frame))
        else:
            if is_streamed:
                tell(text)
            parts.append(Reply(text, kind="declined" if result.doubt else "answer"))
    told = (s for s in steps if s.finding.tell and not (s.finding.ends_as or s.finding.result))
    parts += [Reply(step.text) for step in told]
    kind: Kind = "declined" if all(part.kind == "declined" for part in parts) else "answer"
    heard = tuple(each for part in parts for each in part.heard)
    return Reply(" ".join(part.answer for part in parts), evidence, kind, heard=heard)


def _full_prompt(
    context: Context, steps: list[Step], result: Result | None = None
) -> tuple[list[Part], tuple[Evidence, ...]]:
    """The paper's context, with names marked on the present frame and on the one that was found.

    The speech of the clips goes with them, and is returned too.
    """
    if result and (stream := result.query.stream or (result.frame and result.frame.stream)):
        context = context.of(stream) if result.query.now or result.query.stream else context
    now = context.sight.now
    parts, shown = paper_prompt(
        context, steps, Frame(now.time, with_names_on(context.now.image, now))
    )
    if result and (seen := result.frame) and (seen.stream, seen.time) != (now.stream, now.time):
        label = context.prompts("found", when=at(context.moment, seen.stream, seen.time))
        parts += [label, Picture(with_names_on(context.sources.image_of(seen), seen)), "\n"]
    notes = [context.prompts("marks", roster=roster(now))]
    question = result.query.question if result and not result.query.options else None
    found = [hit.evidence for hit in result.hits[-1:]] if result and not result.query.now else []
    speech, heard = transcript_of(context, [*found, context.moment.current_clip, *shown])
    asked = question_prompt(context, steps, notes, question or "")
    return [*parts, *filter(None, [speech]), asked], heard


def _portrait(context: Context, result: Result, seen: Seen) -> Portrait:
    query = result.query
    names = [name for name in query.who if name in seen.found]
    names += [name for name in query.offered if name in seen.visible and name not in names]
    is_wide = query.asks in {"who", "where"} or (query.question or "").startswith("where")
    margin = SURROUNDINGS if is_wide or is_of_surroundings(query) else MARGIN
    return Portrait(context.sources, seen, names, margin)


def _describe(context: Context, steps: list[Step], result: Result, seen: Seen) -> Reply:
    """A small model sees one crop and no name, and is started off on its sentence."""
    query, lead = result.query, tell(lead_in(result, context.moment))
    if context.models.vlm.info.capable:
        full, heard = _full_prompt(context, steps, result)
        return Reply(lead + say(context, full, edit=partial(vetted, {})).text, heard=heard)
    portrait, question = _portrait(context, result, seen), query.question or ""
    prompt: list[Part] = [Picture(portrait.image), capitalised(portrait.worded(question)) + "?"]
    edit = partial(vetted, {portrait.called(name): name for name in portrait.names})
    name = portrait.names[0] if len(portrait.names) == 1 else None
    if name and (opening := opening_of_answer(question, name)):
        lead += tell(name + opening)
        said = say(context, prompt, capitalised(portrait.called(name)) + opening, edit)
    else:
        said = say(context, prompt, edit=edit)
    if said.log_probability >= _SURE_ENOUGH:
        return Reply(lead + said.text)
    return Reply(
        lead + said.text + tell(f" {only_a_guess(result, context.moment)}"), kind="declined"
    )


def _choose(
    context: Context, steps: list[Step], result: Result, evidence: Sequence[Evidence]
) -> Reply:
    """One pass for each order. The model is shown only the options that take a look."""
    is_capable, seen, known = context.models.vlm.info.capable, result.frame, context.names()
    options = Options(result, trusts_ranking=not is_capable)
    worded = {option.text: filled(option.text, known) for option in options.descriptive}
    is_of_the_picture = result.query.shows or result.query.asks in {
        "what",
        "where",
        "who",
        "whether",
    }
    is_worth_asking = len(worded) > 1 and is_of_the_picture
    looks: list[dict[str, float]] = []
    prompt: list[Part] = []
    if is_worth_asking and is_capable:
        prompt, _ = _full_prompt(context, steps, result)
    elif is_worth_asking and seen:
        portrait = _portrait(context, result, seen)
        worded = {option: portrait.worded(option) for option in worded}
        asked = result.query.question or replace_names(context.request.text, known, marked)
        question = capitalised(portrait.worded(asked)).removesuffix("?") + "?"
        image = portrait.image
        if result.box:
            image = result.box.grown(MARGIN).crop(context.sources.image_of(seen))
        prompt = [
            Picture(image),
            context.prompts("question", notes=[], history=[], question=question),
        ]
        vector = context.sources.embed_image(image)
        looks = [
            {o: _CROP_WEIGHT * float(vector @ context.embed(text)) for o, text in worded.items()}
        ]

    @cache
    def ask(shown: tuple[str, ...]) -> dict[str, float]:
        made = choose(context, prompt, [worded[option] for option in shown])
        unscored = [0.0 if slot == made.choice else _UNPICKED for slot in range(len(shown))]
        return {o: _MODEL_WEIGHT * s for o, s in zip(shown, made.scores or unscored, strict=True)}

    texts = dict(zip(context.request.options, (o.text for o in result.query.options), strict=True))
    passes = []
    for order in ([texts[option] for option in each] for each in context.request.orders):
        shown = tuple(option for option in order if option in worded)
        scores = options.scores([*looks, ask(shown)] if prompt else looks)
        passes.append(scored([scores[option] for option in order]))
    return chosen(context, passes, evidence)
