"""The grounded method's final step: the tool's own sentence, or a look at the right picture."""

from collections.abc import Sequence
from functools import cache

from pearl_agent.agent.answering import answer, choose, chosen, say, scored, tell
from pearl_agent.agent.composers import compose_paper, paper_prompt, question_prompt
from pearl_agent.agent.context import Context
from pearl_agent.agent.grounded.focus import Focus
from pearl_agent.agent.grounded.options import Options
from pearl_agent.agent.grounded.portraits import MARGIN, Portrait, image_of, marked, vector_of
from pearl_agent.agent.grounded.present import roster
from pearl_agent.agent.grounded.wording import at, capitalised
from pearl_agent.agent.state import Reply, Step, evidence_of
from pearl_agent.english.names import names_in, unmarked
from pearl_agent.english.statements import opening_of_answer
from pearl_agent.models.interface import Part, Picture
from pearl_agent.recognition.seen import Seen
from pearl_agent.types import Evidence, Frame

_MODEL_WEIGHT = 1.0
_CROP_WEIGHT = 50.0
_SURROUNDINGS = 0.6
"""The margin around a subject when the question is where it is, or with whom."""
_UNPICKED = -3.0
"""For the options that a model without probabilities did not choose."""


def compose_grounded(context: Context, steps: list[Step]) -> Reply:
    step = next((s for s in reversed(steps) if isinstance(s.finding.detail, Focus)), None)
    focus = step and step.finding.detail
    if not step or not isinstance(focus, Focus):  # Only a user's tools were called, or none.
        if not context.models.vlm.info.capable:
            return compose_paper(context, steps)
        cited = [*evidence_of(steps), context.moment.current_clip]
        return answer(context, _full_prompt(context, steps), list(dict.fromkeys(cited)))
    evidence = tuple(dict.fromkeys(step.finding.evidence + evidence_of(steps)))
    if context.request.orders:
        return _choose(context, steps, Options(context, focus, step.text), focus, evidence)
    others = [s for s in steps if s.finding.tell and not s.finding.ends_as and s is not step]
    if focus.settled and not others:
        return Reply(step.text, evidence)
    if context.models.vlm.info.capable:
        return answer(context, _full_prompt(context, steps), evidence)
    if focus.settled or not focus.seen:
        return Reply(step.text, evidence)
    return Reply(_describe(context, focus, focus.seen), evidence)


def _full_prompt(context: Context, steps: list[Step]) -> list[Part]:
    """The paper's context, with names marked on the present frame and on the one that was found."""
    now = context.sight.now
    parts, _ = paper_prompt(context, steps, Frame(now.time, marked(context.now.image, now)))
    found = [step.finding.detail for step in steps if isinstance(step.finding.detail, Focus)]
    for seen in [focus.seen for focus in found if focus.seen and focus.question.past][-1:]:
        label = context.prompts("found", when=at(context, seen))
        parts += [label, Picture(marked(image_of(context, seen), seen)), "\n"]
    notes = [context.prompts("marks", roster=roster(now))]
    return [*parts, question_prompt(context, steps, notes)]


def _portrait(context: Context, focus: Focus, seen: Seen) -> Portrait:
    question = focus.question
    names = [name for name in question.main.names if name in seen.found]
    for option in context.request.options:
        names += [name for name in names_in(option, seen.visible) if name not in names]
    margin = _SURROUNDINGS if question.asks in {"who", "where"} else MARGIN
    return Portrait(context, seen, names, margin)


def _describe(context: Context, focus: Focus, seen: Seen) -> str:
    """A small model's answer. It sees one crop and no name, and is started off on its sentence."""
    portrait, question = _portrait(context, focus, seen), focus.question
    prompt: list[Part] = [Picture(portrait.image), portrait.worded(question.main.text)]
    lead = f"{capitalised(at(context, seen))}: " if question.past else ""
    name = portrait.names[0] if len(portrait.names) == 1 else None
    if name and (opening := opening_of_answer(question.main.text, name)):
        begun = tell(f"{lead}{name}{opening}")
        return begun + say(context, prompt, capitalised(portrait.called(name)) + opening)
    names = {portrait.called(name): name for name in portrait.names}
    return tell(lead) + say(context, prompt, names=names)


def _choose(
    context: Context,
    steps: list[Step],
    options: Options,
    focus: Focus,
    evidence: Sequence[Evidence],
) -> Reply:
    """One pass for each order. The model is shown only the options that take a look."""
    seen, is_worth_asking = focus.seen, len(options.descriptive) > 1
    looks: list[dict[str, float]] = []
    prompt: list[Part] = []
    worded = {option: unmarked(option, context.names()) for option in options.descriptive}
    if is_worth_asking and context.models.vlm.info.capable:
        prompt = _full_prompt(context, steps)
    elif is_worth_asking and seen:
        portrait = _portrait(context, focus, seen)
        worded = {option: portrait.worded(option) for option in options.descriptive}
        question = portrait.worded(focus.question.main.text)
        image = portrait.image
        if focus.answer:
            image = focus.answer.grown(MARGIN).crop(image_of(context, seen))
        prompt = [
            Picture(image),
            context.prompts("question", notes=[], history=[], question=question),
        ]
        vector = vector_of(context, image)
        looks = [
            {o: _CROP_WEIGHT * float(vector @ context.embed(text)) for o, text in worded.items()}
        ]

    @cache
    def ask(shown: tuple[str, ...]) -> dict[str, float]:
        made = choose(context, prompt, [worded[option] for option in shown])
        unscored = [0.0 if slot == made.choice else _UNPICKED for slot in range(len(shown))]
        return {o: _MODEL_WEIGHT * s for o, s in zip(shown, made.scores or unscored, strict=True)}

    passes = []
    for order in context.request.orders:
        shown = tuple(option for option in order if option in worded)
        scores = options.scores([*looks, ask(shown)] if prompt else looks)
        passes.append(scored([scores[option] for option in order]))
    return chosen(context, passes, evidence)
