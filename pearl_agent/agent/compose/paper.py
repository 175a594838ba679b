"""The paper's final step, and the offline baseline that it is compared with."""

from collections.abc import Sequence

from pearl_agent.agent.compose.answering import answer
from pearl_agent.agent.compose.budget import share, spread
from pearl_agent.agent.context import Context
from pearl_agent.agent.state import Reply, Step, concepts_of, evidence_of
from pearl_agent.english.mentions import unmarked
from pearl_agent.english.tense import is_about_the_past
from pearl_agent.memory import Concept, ConceptView
from pearl_agent.memory.moment import Still
from pearl_agent.models.interface import Detail, Footage, Part, Picture
from pearl_agent.times import format_span
from pearl_agent.types import Evidence, Frame

# Claims on the frame budget. A claim's nth frame competes at weight / n.
_CURRENT, _NEWEST_VIEW, _OLDER_VIEW, _BEST_CLIP, _NEIGHBOUR = 3.0, 4.0, 0.9, 3.0, 1.0


def compose_paper(context: Context, steps: list[Step], *, current: bool = True) -> Reply:
    """References, past clips in time order, the current clip, then the question as it was asked."""
    parts, shown = paper_prompt(context, steps, context.now if current else None)
    present = [context.moment.current_clip] if current else []
    cited = shown + present if is_about_the_past(context.request.text) else present + shown
    return answer(context, [*parts, question_prompt(context, steps)], cited)


def paper_prompt(
    context: Context, steps: list[Step], now: Frame | None
) -> tuple[list[Part], list[Evidence]]:
    """The pictures that fit the frame budget, and the past evidence among them, best first."""
    concepts = [context.concept(name) for name in concepts_of(steps)]
    views = [(concept, view) for concept in concepts for view in concept.views[-4:]]
    references = [context.memory.view_frames(view) for _, view in views]
    past = [item for item in evidence_of(steps) if item != context.moment.current_clip]
    clips = [context.moment.stills(item) for item in past]
    leading_up = context.moment.current[:-1] if now else ()

    best = context.settings.top_k
    claims = [(len(leading_up), _CURRENT)]
    claims += [
        (len(frames), _NEWEST_VIEW if view is concept.views[-1] else _OLDER_VIEW)
        for (concept, view), frames in zip(views, references, strict=True)
    ]
    claims += [
        (len(stills), _BEST_CLIP - rank / best if rank < best else _NEIGHBOUR)
        for rank, stills in enumerate(clips)
    ]
    recent, *counts = share(context.models.max_frames - bool(now), claims)

    parts: list[Part] = []
    for (concept, view), frames, count in zip(views, references, counts, strict=False):
        parts += _reference(context, concept, view, spread(frames, count))
    kept = {
        item: spread(stills, count)
        for item, stills, count in zip(past, clips, counts[len(views) :], strict=True)
        if count
    }
    here = context.view.stream.name
    for item in sorted(kept, key=lambda item: (item.stream == here, item.stream, item.start)):
        # A question about the past turns on the best clip, as one about now does on the present.
        is_key = item == past[0] and is_about_the_past(context.request.text)
        parts += _past(context, item, kept[item], "high" if is_key else "low")
    if now:
        if recent:
            parts += [Footage([still.frame() for still in spread(leading_up, recent)]), "\n"]
        parts += [context.prompts("present", time=context.moment.when(context.time))]
        parts += [Picture(now.image), "\n"]
    return parts, list(kept)


def compose_offline(context: Context, steps: list[Step], *, frames: int) -> Reply:
    """No memory: frames spread over all that was seen, or the last `frames` seconds for actions."""
    concepts = context.view.concepts()
    named = context.concepts_in("\n".join([context.request.text, *context.request.options]))
    is_action = bool(named) and all(concept.kind == "action" for concept in named)
    seen = context.evidence(max(0.0, context.time - frames) if is_action else 0.0, context.time)
    *earlier, now = context.moment.stills(seen)
    footage = Footage([still.frame() for still in [*spread(earlier, frames - 1), now]])
    said = dict.fromkeys(
        context.prompts("said", time=format_span(view.start, view.time), sentence=view.sentence)
        for concept in concepts
        for view in concept.views
    )
    prompt = "\n".join(["", *said, question_prompt(context, steps)])
    return answer(context, [footage, prompt], [seen])


def question_prompt(
    context: Context, steps: list[Step], notes: Sequence[str] = (), question: str = ""
) -> str:
    told = [step.text for step in steps if step.finding.tell and not step.finding.ends_as]
    return context.prompts(
        "question",
        notes=[*notes, *told],
        history=[exchange for exchange in context.history if exchange.kind == "answer"],
        question=unmarked(question or context.request.text, context.names()),
    )


def _reference(
    context: Context, concept: Concept, view: ConceptView, frames: list[Frame]
) -> list[Part]:
    if not frames:
        return []
    action = concept.kind == "action"
    label = context.prompts("reference", name=concept.name, action=action, sentence=view.sentence)
    return [label, Footage(frames) if action else Picture(frames[-1].image), "\n"]


def _past(context: Context, item: Evidence, stills: list[Still], detail: Detail) -> list[Part]:
    elsewhere = item.stream if item.stream != context.view.stream.name else ""
    label = context.prompts("past", stream=elsewhere, span=format_span(item.start, item.end))
    return [label, Footage([still.frame() for still in stills], detail), "\n"]
