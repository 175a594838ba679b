"""Export_Clip: parts of the streams as MP4 files or pictures."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from langchain_core.tools import tool
from langgraph.prebuilt import ToolRuntime

from pearl_agent.agent.context import Context
from pearl_agent.agent.saving import order_of
from pearl_agent.agent.state import Finding, is_by_a_model
from pearl_agent.english.orders import Order, Unclear
from pearl_agent.english.paraphrase import joined, length_in_words, spaced
from pearl_agent.errors import InputError
from pearl_agent.exports.files import file_stem, times_in_a_name
from pearl_agent.exports.footage import Piece, piece_at, pieces_of, write_picture, write_video
from pearl_agent.lookup.visits import snapshot_of
from pearl_agent.memory.downloads import Draft
from pearl_agent.memory.moment import STORED_SIDE
from pearl_agent.tools.delivery import Delivered, Destination
from pearl_agent.tools.parts import Part, parts_of
from pearl_agent.tools.report import or_a_question, reported
from pearl_agent.types import Box, Evidence

MOST_FILES = 100
MOST_REMOTE_SECONDS = 1800
_MARGIN = 0.2
_LISTED = 10

Saving = tuple[Part, Piece]


@tool(
    "Export_Clip",
    parse_docstring=True,
    return_direct=True,
    response_format="content_and_artifact",
    extras={"examples": ["save {what}", "export {what}"], "usage": "[WHAT] [as FILE]"},
)
def export_clip(runtime: ToolRuntime[Context], what: str = "") -> tuple[str, Finding]:
    """Save clips, a reel, a picture or a report as a file. Use it only when asked to save.

    Args:
        what: Such as "the last 10 seconds", "all clips of Mira" or "a picture of Mira".
    """
    context, by_a_model = runtime.context, is_by_a_model(runtime.state)
    return or_a_question(lambda: _export(context, order_of(context, what, by_a_model=by_a_model)))


def _export(context: Context, order: Order) -> tuple[str, Finding]:
    if order.form == "report":
        return reported(context, order, is_saved=True)
    destination = Destination.of(context, order.file, order.ending)
    if order.form == "clip" and destination.name and not order.apart:
        order = replace(order, form="reel" if order.pick == "all" else "clip")  # It is one file.
    found = parts_of(context, order)
    parts = _joined(found.parts) if order.form == "reel" else found.parts
    if order.form != "reel" and len(parts) > MOST_FILES:
        raise Unclear(f"That would be {len(parts):,} files. Give a period, or ask for a reel.")
    save = _pictures if order.form == "picture" else _videos
    saved, notes, delivered = save(context, order, parts, destination)
    if lost := len(parts) - len(saved):
        notes.append(f"Of {lost} more I have no footage.")
    if kept := sum(not piece.source for _, piece in saved):
        which = "It has" if not saved[1:] else "They have" if kept == len(saved) else f"{kept} have"
        if order.form == "picture":
            notes.append(f"{which} the size that memory keeps, {STORED_SIDE} pixels at most.")
        else:
            notes.append(f"{which} the frames that memory keeps, one a second.")
    names = (name for part, _ in saved for name in part.names if name in context.names())
    told = _told(context, order, saved, delivered)
    lines = filter(None, [told, spaced(*notes, *found.notes)])
    return ("\n" if "\n" in told else " ").join(lines), Finding(
        tuple(piece.part for _, piece in saved),
        tuple(dict.fromkeys(names)),
        ends_as="answer",
        downloads=delivered.downloads,
    )


def _videos(
    context: Context, order: Order, parts: Sequence[Part], destination: Destination
) -> tuple[list[Saving], list[str], Delivered]:
    pieces = pieces_of(context.moment, context.memory, [part.evidence for part in parts])
    saved = [
        (
            part,
            piece.without_tail() if part.visit and part.visit.evidence == part.evidence else piece,
        )
        for part, piece in _with_footage(parts, pieces)
    ]
    seconds = sum(piece.seconds for _, piece in saved)
    if context.request.remote and seconds > MOST_REMOTE_SECONDS:
        raise InputError(
            f"A download can last {length_in_words(MOST_REMOTE_SECONDS)}. Ask for less."
        )
    drafts = [
        Draft(
            _name(context, order, own),
            partial(
                write_video, pieces=[p for _, p in own], check_cancelled=context.check_cancelled
            ),
        )
        for own in ([saved] if order.form == "reel" else [[each] for each in saved])
    ]
    missing = sum(piece.part.end - piece.part.start for _, piece in saved) - seconds
    notes = [f"It skips {length_in_words(missing)} of which I have no footage."] * (missing >= 1)
    if order.period and not (order.names or order.anyone or order.words):
        (part, piece), *_ = saved
        lost = piece.part.start - part.evidence.start + part.evidence.end - piece.part.end
        notes += ["That is all that I have of it."] * (lost > 0.1)
    return saved, notes, destination.deliver(drafts)


def _pictures(
    context: Context, order: Order, parts: Sequence[Part], destination: Destination
) -> tuple[list[Saving], list[str], Delivered]:
    shots = [_shot(context, part) for part in parts]
    saved = _with_footage(parts, [piece for piece, _ in shots])
    boxes = [box for piece, box in shots if piece]
    drafts = [
        Draft(
            _name(context, order, [each]),
            partial(write_picture, piece=each[1], box=box, ending=order.ending),
        )
        for each, box in zip(saved, boxes, strict=True)
    ]
    notes = ["Others in the frame are cropped away."] * any(boxes)
    return saved, notes, destination.deliver(drafts)


def _shot(context: Context, part: Part) -> tuple[Piece | None, Box | None]:
    """The frame for a picture, and the part of it that shows one visitor among several."""
    time, box = part.instant, None
    if part.visit:
        if not (snapshot := snapshot_of(context.sight, part.visit)):
            return None, None
        time = snapshot.still.time
        box = snapshot.box.grown(_MARGIN) if snapshot.has_company and not part.names[1:] else None
    elif time is None:
        end = min(part.evidence.end, context.view.whole(part.evidence.stream).time)
        time = (part.evidence.start + max(part.evidence.start, end)) / 2
    return piece_at(context.moment, context.memory, part.evidence.stream, time), box


def _with_footage(parts: Sequence[Part], pieces: Sequence[Piece | None]) -> list[Saving]:
    if not any(pieces):
        raise InputError(
            "I have no footage of that to save. "
            'Try "save the last 10 seconds" or "save from 0:12 to 0:20".'
        )
    return [(part, piece) for part, piece in zip(parts, pieces, strict=True) if piece]


def _joined(parts: Sequence[Part]) -> list[Part]:
    """A reel shows nothing twice, although two people's visits overlap."""
    whole: list[Part] = []
    latest: dict[str, int] = {}
    for part in parts:
        at = latest.get(part.evidence.stream)
        if (
            at is not None
            and whole[at].evidence.start <= part.evidence.start < whole[at].evidence.end
        ):
            last = whole[at]
            span = replace(last.evidence, end=max(last.evidence.end, part.evidence.end))
            whole[at] = Part(span, tuple(dict.fromkeys(last.names + part.names)))
        else:
            latest[part.evidence.stream] = len(whole)
            whole.append(part)
    return whole


def _names(saved: Sequence[Saving]) -> list[str]:
    return list(dict.fromkeys(name for part, _ in saved for name in part.names))


def _name(context: Context, order: Order, saved: Sequence[Saving]) -> str:
    """Who, which video and when. A period of a memory's only file is named by its times alone."""
    first, last, names = saved[0][1], saved[-1][1], _names(saved)
    streams = list(dict.fromkeys(piece.stream.name for _, piece in saved))
    times = [first.part.start, last.part.end][: 1 + (order.form != "picture")]
    when = times_in_a_name(first.stream, *times) if not streams[1:] else []
    is_plain = not names and first.stream.epoch is None and not context.memory.streams()[1:]
    who = " ".join(names) if not names[3:] else "visits"
    words = [who or order.form, "reel" * (order.form == "reel" and bool(who))]
    return f"{file_stem(*words, '' if is_plain else ' '.join(streams[:3]), *when)}.{order.ending}"


def _told(context: Context, order: Order, saved: Sequence[Saving], delivered: Delivered) -> str:
    def cite(part: Evidence) -> str:
        is_bare = context.view.others and not context.moment.must_name(part.stream)
        return context.moment.cite(part) + f" in {part.stream}" * bool(is_bare)

    names, places = _names(saved), delivered.places
    moves = [c.name for c in context.view.concepts() if c.kind == "action" and c.name in names]
    whom = [joined([name for name in names if name not in moves]), joined(moves)]
    of = f"of {' doing '.join(filter(None, whom))}" if 0 < len(names) <= _LISTED else ""
    cited = [cite(piece.part) for _, piece in saved]
    more = [f"{len(saved) - _LISTED} more"] * (len(saved) > _LISTED)
    if not saved[1:]:
        what = (
            spaced("a picture", of, "at") if order.form == "picture" else of and f"a clip {of} at"
        )
        return spaced("Saved", what, cited[0], f"as {places[0]}.")
    if order.form == "reel":
        length = length_in_words(sum(piece.seconds for _, piece in saved))
        reel = spaced(f"Saved a reel of {len(saved)} clips", of)
        return f"{reel}, {length} long, as {places[0]}. It has {joined(cited[:_LISTED] + more)}."
    lines = [f"{each}: {place}" for each, place in zip(cited, places, strict=True)][:_LISTED]
    heading = spaced(f"Saved {len(saved)} {order.form}s", of) + ":"
    return "\n".join([heading, *lines, *(f"and {each} beside them." for each in more)])
