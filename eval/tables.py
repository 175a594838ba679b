"""The figures of a run as tables of text, which the terminal and the HTML page both show."""

from dataclasses import dataclass

from pearl_agent.eval.intervals import Estimate
from pearl_agent.eval.rows import label
from pearl_agent.eval.scoring import CITED, NEAR, Tally
from pearl_agent.eval.summary import Summary

Cell = tuple[str, str]
"""A figure, and in smaller type what qualifies it."""

_NONE: Cell = ("-", "")


@dataclass(frozen=True)
class Figures:
    title: str
    columns: list[str]
    rows: dict[str, list[Cell]]
    caption: str = ""

    @property
    def aside_widths(self) -> list[int]:
        """By column, in characters. Padding the asides to these lines the figures up."""
        columns = zip(*self.rows.values(), strict=True)
        return [max(len(aside) for _, aside in column) for column in columns]


def tables(summary: Summary) -> list[Figures]:
    scores = {label(row, summary.scores): each for row, each in summary.scores.items()}
    main, presence = summary.main, summary.results.presence
    count = len(summary.results.left_out)
    left_out = f" Irregular items left out: {count}." if count else ""
    every = [
        Figures(
            "v1.0 aggregate",
            ["Row", "Real-time", "Past-time", "Overall"],
            {
                row: [_percent(each.real_time), _percent(each.past_time), _percent(each.overall)]
                for row, each in scores.items()
            },
            f"Means of categories, in percent, with 95% intervals.{left_out}",
        ),
        Figures(
            "The paper's aggregate",
            ["Row", "Real-time", "Past-time", "Average", "Video-level"],
            {row: [*map(_percent, each.paper.values())] for row, each in scores.items()},
            f"By question. The first three columns are frame-level.{left_out}",
        ),
        Figures(
            f"Categories: {label(summary.row)}",
            ["Category", "Right", "Percent"],
            {name: _counted(tally) for name, tally in main.categories.items()},
        ),
        Figures(
            "Evidence recall",
            ["Row", "Found", "Percent", "Seconds cited"],
            {
                row: [*_counted(each.evidence), (f"{each.cited_seconds or 0:.1f}", "")]
                for row, each in scores.items()
                if each.evidence
            },
            f"One of the first {CITED} cited clips is within {NEAR:g} s of evidence_time.",
        ),
        Figures(
            "Who is in the frame: grounded",
            ["Measure", "Right", "Percent"],
            {
                "When there": _counted(presence.present),
                "When not there": _counted(presence.absent),
                "Balanced accuracy": [("", ""), _percent(presence.balanced_accuracy)],
            }
            if presence
            else {},
        ),
        Figures(
            "Seconds per question",
            ["Row", "Mean", "Median", "Answering", "Passes"],
            {
                row: [
                    (f"{each.latency.mean:.2f}", "shared" if each.latency.shared else ""),
                    (f"{each.latency.median:.2f}", ""),
                    (f"{each.latency.stages.get('compose', 0):.2f}", ""),
                    (f"{each.latency.passes:.2g}", ""),
                ]
                for row, each in scores.items()
                if each.latency
            },
            "One retrieval and all its passes, without ingest.",
        ),
        Figures(
            f"Paired comparison: {label(summary.row)}",
            ["Against", "Points overall", "Gained", "Lost", "p"],
            {
                label(name): [
                    (
                        f"{each.difference.value:+.2f}",
                        f"{each.difference.low:+.0f} to {each.difference.high:+.0f}",
                    ),
                    (str(each.gained), ""),
                    (str(each.lost), ""),
                    (f"{each.p_value:.2g}", ""),
                ]
                for name, each in summary.comparisons.items()
            },
            "p is McNemar's exact test on the questions gained and lost.",
        ),
    ]
    return [table for table in every if table.rows]


def _percent(estimate: Estimate | None) -> Cell:
    if estimate is None:
        return _NONE
    return f"{estimate.value:.2f}", f"{abs(estimate.low):.0f}-{estimate.high:.0f}"


def _counted(tally: Tally | None) -> list[Cell]:
    return [(f"{tally.correct}/{tally.total}", ""), _percent(tally.rate)] if tally else [_NONE] * 2
