"""Names and their changes, put into words for the chat, the command line and the page."""

from collections.abc import Sequence

from pearl_agent.english.paraphrase import joined
from pearl_agent.memory import Concept
from pearl_agent.memory.changes import Step
from pearl_agent.memory.forgetting import Forgotten
from pearl_agent.memory.moment import Moment
from pearl_agent.names import fold, now_called
from pearl_agent.types import Evidence

_STEPS = {
    "naming": "the naming of {0}",
    "view": "a view of {0}",
    "correction": "the correction of {0}",
    "rename": "the renaming of {0} to {1}",
    "merge": "the merge of {0} into {1}",
}
_FOOTAGE = "The footage stays until it is pruned (`pearl memory prune`)."


def renamed(old: str, new: str, *, is_merge: bool) -> str:
    if old == new:
        return f"That is the name that {old} has already."
    return f"{old} and {new} are now one: {new}." if is_merge else now_called(old, new)


def undone(steps: Sequence[Step]) -> str:
    return f"Took back {joined([_STEPS[s.what].format(s.name, s.new_name) for s in steps])}."


def to_be_forgotten(going: Forgotten, typed: str) -> str:
    """`typed` is the name as it was asked for, which may be an earlier one."""
    became = f"{now_called(typed, going.name)} " if fold(typed) != fold(going.name) else ""
    return (
        f"{became}Forgetting {going.name} erases the name, with {_counts(going)}. "
        f"It cannot be undone, and neither can any change before it. {_kept(going)}"
    )


def forgotten(gone: Forgotten, *, says_name: bool = True) -> str:
    """A screen that has just been cleared of the name should not show it again."""
    lead = f"Forgot {gone.name}" if says_name else "Forgotten"
    return f"{lead}: {_counts(gone)}. {_kept(gone)}"


def listed(concept: Concept, last_seen: Evidence | None, moment: Moment) -> str:
    """What a listing says beside a name."""
    what = f"{'(a move) ' * (concept.kind == 'action')}{concept.description}"
    was = f"was {joined(concept.was)}" if concept.was else ""
    seen = f"last seen {moment.cite(last_seen)}" if last_seen else ""
    return "; ".join(filter(None, [what, seen, was]))


def _counts(gone: Forgotten) -> str:
    seen = f"the sightings of {counted(gone.visits, 'visit')}" if gone.visits else "no sighting"
    more = {"utterance": gone.utterances, "watch": gone.watches, "notice": gone.notices}
    others = (counted(count, noun) for noun, count in more.items() if count)
    return joined([counted(gone.views, "view"), seen, counted(gone.exchanges, "turn"), *others])


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{('es' if noun == 'watch' else 's') * (number != 1)}"


def _kept(gone: Forgotten) -> str:
    spared = [f"The sightings of {joined(gone.spared)} are kept."] if gone.spared else []
    alike = [f"The name is also part of {each!r}, which is kept." for each in gone.namesakes]
    return " ".join([*spared, *alike, _FOOTAGE])
