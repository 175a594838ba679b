"""One HTML file with the figures, the plots and every question beside its frames."""

import base64
from importlib.resources import files
from pathlib import Path

import jinja2

from pearl_agent.errors import InputError
from pearl_agent.eval import plots
from pearl_agent.eval.items import LETTERS
from pearl_agent.eval.log import RunFolder
from pearl_agent.eval.rows import label
from pearl_agent.eval.summary import Summary
from pearl_agent.eval.tables import tables
from pearl_agent.times import format_span, format_time


def write_report(summary: Summary, path: Path) -> None:
    templates = jinja2.Environment(
        loader=jinja2.FunctionLoader(_template),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(label=label, clock=format_time, span=format_span, letters=LETTERS)
    page = templates.get_template("report.html").render(
        summary=summary,
        tables=tables(summary),
        bars=plots.bars(summary),
        sweeps=plots.sweeps(summary),
        stacks=plots.stacks(summary),
        pictures=_pictures(summary),
    )
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(page, encoding="utf-8", errors="replace")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None


def _template(name: str) -> str:
    return (files("pearl_agent.eval") / name).read_text(encoding="utf-8")


def _pictures(summary: Summary) -> dict[str, str]:
    """The main row's thumbnails in base 64, each once however many questions show it."""
    folder = RunFolder(summary.results.path)
    names = {
        name
        for outcome in summary.results.rows[summary.row]
        if (record := outcome.record)
        for name in (
            *record.reference_frames.values(),
            *record.evidence_frames,
            record.present_frame,
        )
        if name and folder.thumbnail(name).is_file()
    }
    return {
        name: base64.b64encode(folder.thumbnail(name).read_bytes()).decode()
        for name in sorted(names)
    }
