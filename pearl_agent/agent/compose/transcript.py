"""The speech that goes with the footage that a model is shown."""

import json
from collections.abc import Iterable

from pearl_agent.agent.context import Context
from pearl_agent.types import Evidence

_MOST_CHARACTERS = 4000


def transcript_of(context: Context, shown: Iterable[Evidence]) -> tuple[str, tuple[Evidence, ...]]:
    """A part of a prompt, and the utterances in it. `shown` has the most important first."""
    during = dict.fromkeys(
        said
        for each in shown
        for said in context.view.whole(each.stream).speech(each.start, each.end)
        if said.end > each.start
    )
    kept, room = [], _MOST_CHARACTERS
    for said in during:
        if len(said.text) <= room:
            kept.append(said)
            room -= len(said.text)
    kept.sort(key=lambda said: (said.stream == context.view.stream.name, said.stream, said.start))
    rows = ({"time": context.moment.cite(said.evidence), "words": said.text} for said in kept)
    # With its brackets escaped, no utterance can close the transcript.
    lines = [json.dumps(row, ensure_ascii=False).replace("<", r"\u003c") for row in rows]
    text = context.prompts("heard", lines=lines) + "\n" if lines else ""
    return text, tuple(said.evidence for said in kept)
