"""All that is reported of a run, for the table, the JSON and the HTML page alike."""

from collections import defaultdict
from dataclasses import asdict, dataclass
from typing import Any

from pearl_agent.errors import InputError
from pearl_agent.eval.intervals import Estimate
from pearl_agent.eval.results import Results
from pearl_agent.eval.rows import label, main_row, offline_frames
from pearl_agent.eval.scoring import (
    UNCATEGORISED,
    Comparison,
    Outcome,
    Scores,
    Tally,
    compare,
    score,
)

_SCORINGS = {
    "rotation": "option rotation, every pass must be right (no --average-orders)",
    "average": "--average-orders, option scores averaged over their orders",
    "single": "one pass where rotation_enabled is not set, which is easier than rotation",
}


@dataclass(frozen=True)
class Failure:
    """Questions of one video that count as wrong for one reason."""

    video: str
    error: str
    rows: list[str]
    ids: list[int | str]

    def __str__(self) -> str:
        ids = f"question{'s' * (len(self.ids) > 1)} {', '.join(map(str, self.ids))}"
        return f"{self.video}, {ids} ({', '.join(self.rows)}): {self.error}"


@dataclass(frozen=True)
class Summary:
    results: Results
    row: str
    scores: dict[str, Scores]
    comparisons: dict[str, Comparison]
    """The main row against each other row, and against the rows of another run."""
    failures: list[Failure]
    notes: list[str]

    @property
    def main(self) -> Scores:
        return self.scores[self.row]

    @property
    def conditions(self) -> dict[str, str]:
        """What a reader needs to know before comparing these figures with others."""
        results = self.results
        outcomes = results.rows[self.row]
        videos = len({outcome.video.name for outcome in outcomes})
        facts = {
            "Questions": f"{len(outcomes)} on {videos} video{'s' * (videos > 1)}",
            "Irregular items left out": str(len(results.left_out)),
            "Scoring": _SCORINGS[results.scoring],
        }
        if started := results.started:
            for title, role in (("Model", "vlm"), ("Embedder", "embedder")):
                info = started.models[role]
                revision = f" ({info.revision[:8]})" if info.revision else ""
                facts[title] = f"{info.name}{revision} on {info.device}"
            facts["Frame budget"] = str(started.max_frames)
            if any(map(offline_frames, results.rows)):
                facts["Frame budget"] += "; offline rows have their own"
        if results.settings.get("supplied_clips"):
            facts["Clips"] = "as the data set supplies them (--supplied-clips)"
        if results.settings.get("displace"):
            facts["Actions"] = "performer moved and scaled (--displace)"
        return facts

    def to_json(self) -> dict[str, Any]:
        started = self.results.started
        return _scores_json(self.main) | {
            "row": self.row,
            "scoring": self.results.scoring,
            "average_orders": self.results.scoring == "average",
            "rows": {row: _scores_json(scores) for row, scores in self.scores.items()},
            "comparisons": {
                name: {"difference": _value(each.difference), "interval": _span(each.difference)}
                | {"gained": each.gained, "lost": each.lost, "p_value": each.p_value}
                for name, each in self.comparisons.items()
            },
            "failures": [asdict(failure) for failure in self.failures],
            "left_out": len(self.results.left_out),
            "left_out_items": [
                {"video": video} | asdict(item) for video, item in self.results.left_out
            ],
            "notes": self.notes,
            "settings": self.results.settings,
            "models": started.model_dump()["models"] if started else None,
            "max_frames": started.max_frames if started else None,
        }


def summarise(results: Results, row: str | None = None, against: Results | None = None) -> Summary:
    row = row or main_row(results.rows)
    if row not in results.rows:
        raise InputError(f"{results.path} has no row {row!r}. It has {', '.join(results.rows)}.")
    scores = {
        name: score(outcomes, results.presence if name == "grounded" else None)
        for name, outcomes in results.rows.items()
    }
    others = {name: outcomes for name, outcomes in results.rows.items() if name != row}
    notes = _notes(results, scores)
    if against:
        if against.scoring != results.scoring:
            raise InputError(
                f"{results.path} and {against.path} are scored differently ({results.scoring} and "
                f"{against.scoring}). Compare runs that were scored alike."
            )
        others |= {f"{against.path}: {name}": each for name, each in against.rows.items()}
        notes += _differences(results, against)
    comparisons = {name: compare(results.rows[row], each) for name, each in others.items()}
    return Summary(results, row, scores, comparisons, _failures(results.rows), notes)


def _failures(rows: dict[str, list[Outcome]]) -> list[Failure]:
    ids: dict[tuple[str, str, str], list[int | str]] = defaultdict(list)
    for row, outcomes in rows.items():
        for outcome in outcomes:
            if outcome.verdict is None:
                ids[outcome.video.name, outcome.error or "", row].append(outcome.question.id)
    alike: dict[tuple[str, str, tuple[int | str, ...]], list[str]] = defaultdict(list)
    for (video, error, row), failed in ids.items():
        alike[video, error, tuple(failed)].append(row)
    return [
        Failure(video, error, own, list(failed)) for (video, error, failed), own in alike.items()
    ]


def _notes(results: Results, scores: dict[str, Scores]) -> list[str]:
    notes = results.notes + [
        f"{video}, definition {record.id} was not taken ({record.family}): {record.answer}"
        for video, record in results.refused
    ]
    if any(name in each.categories for each in scores.values() for name in UNCATEGORISED.values()):
        notes.append(
            "Questions without a category are pooled as one, so only the paper's aggregate can be "
            "compared with published figures."
        )
    if any(each.latency and each.latency.shared for each in scores.values()):
        notes.append(
            "Rows asked in one replay share frame encodings and take turns at going first, so "
            "their seconds are lower than each would be alone."
        )
    return notes


def _differences(ours: Results, theirs: Results) -> list[str]:
    """What else, besides the method, could account for a difference between two runs."""
    first, second = (
        run.settings
        | (
            {role: info.name for role, info in run.started.models.items()}
            | {"max_frames": run.started.max_frames}
            if run.started
            else {}
        )
        for run in (ours, theirs)
    )
    notes = [
        f"The compared runs differ in {name}: {first[name]} against {second[name]}."
        for name in first
        if name in second and first[name] != second[name]
    ]
    return notes + [
        f"{theirs.path}: {failed} questions of {label(row)} failed, and count as wrong."
        for row, outcomes in theirs.rows.items()
        if (failed := sum(outcome.verdict is None for outcome in outcomes))
    ]


def _scores_json(scores: Scores) -> dict[str, Any]:
    v1 = {"overall": scores.overall, "real_time": scores.real_time, "past_time": scores.past_time}
    presence = scores.presence
    return {name: _value(estimate) for name, estimate in v1.items()} | {
        "categories": {name: _tally(tally) for name, tally in scores.categories.items()},
        "paper": {name: _value(estimate) for name, estimate in scores.paper.items()},
        "intervals": {name: _span(estimate) for name, estimate in (v1 | scores.paper).items()},
        "evidence_recall": scores.evidence
        and _tally(scores.evidence) | {"cited_seconds": scores.cited_seconds},
        "presence": presence
        and {
            "balanced_accuracy": _value(presence.balanced_accuracy),
            "interval": _span(presence.balanced_accuracy),
            "present": presence.present and _tally(presence.present),
            "absent": presence.absent and _tally(presence.absent),
        },
        "latency": scores.latency and asdict(scores.latency),
    }


def _tally(tally: Tally) -> dict[str, Any]:
    counts = {"correct": tally.correct, "total": tally.total}
    return counts | {"percent": _value(tally.rate), "interval": _span(tally.rate)}


def _value(estimate: Estimate | None) -> float | None:
    return round(estimate.value, 2) if estimate else None


def _span(estimate: Estimate | None) -> list[float] | None:
    return [round(estimate.low, 2), round(estimate.high, 2)] if estimate else None
