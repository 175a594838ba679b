"""Play one annotated video to the assistant, in time order, and log what it says."""

import math
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from pearl_agent import Assistant, Settings, Turn
from pearl_agent.errors import InputError, PearlError
from pearl_agent.eval import rows
from pearl_agent.eval.dataset import Video
from pearl_agent.eval.defining import Defining
from pearl_agent.eval.displace import displace
from pearl_agent.eval.items import Definition, Moment, Question
from pearl_agent.eval.log import Answered, Defined, Looked, RunFolder, Started, Stopped
from pearl_agent.eval.orders import Order, Reply, Scoring, orders_for
from pearl_agent.eval.planning import outcome_settings
from pearl_agent.eval.rows import Family
from pearl_agent.eval.thumbnails import keep_thumbnails
from pearl_agent.methods import Method, method_named, offline, paper
from pearl_agent.times import format_time
from pearl_agent.toolkit import Models

LOWEST_SCORE = -1000.0
"""Stands for a probability of zero, whose logarithm JSON cannot hold."""


@dataclass(frozen=True)
class Job:
    """One video under the rows of one family. It can be sent to another process."""

    video: Video
    rows: tuple[str, ...]
    scorings: tuple[Scoring, ...]
    folder: RunFolder
    report: Callable[[str], None]
    boundaries: tuple[float, ...] | None = None
    displace: bool = False

    @property
    def family(self) -> Family:
        return rows.family(self.rows[0])


def method_for(row: str, settings: Settings) -> Method:
    if frames := rows.offline_frames(row):
        return offline(frames=frames)
    if row in ("paper", "grounded"):
        return method_named(row, settings)
    if point := rows.sweep_point(row):
        k, n = point
        return paper(top_k=k, neighbours=n) if k else paper(stream=False, rewrite=False)
    step = list(rows.ABLATION).index(row)
    return paper(
        current=step >= 1,
        concepts=step >= 2,
        stream=step >= 3,
        rewrite=False,
        top_k=settings.top_k,
        neighbours=settings.neighbours,
    )


class Replay:
    """Whatever of a job its log does not hold yet."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._video = job.video
        self._numbers = {each.id: number for number, each in enumerate(job.video.questions)}
        self._log = job.folder.log(job.video.name)
        self._memory = job.folder.memory(job.video.name, job.family)
        self._played = self._memory / "played"
        self._remembered = self._played.exists()

    @property
    def finished(self) -> bool:
        mending = any(
            record.kind == "error" and record.family == self._job.family
            for record in self._log.definitions.values()
        )
        return not mending and not any(
            self._due(step) for step in self._steps() if not isinstance(step, Definition)
        )

    def run(self, settings: Settings, models: Models) -> None:
        """A video that fails is logged. Models that cannot be used raise."""
        job = self._job
        settings = settings.model_copy(
            update={"memory": self._memory, "stream": None, "method": job.family}
        )
        methods = {row: method_for(row, settings) for row in job.rows}
        defining = Defining(**vars(method_named(job.family, settings)))
        self._start(settings, models)
        if self._memory.exists() and not self._remembered:
            # An interruption cut a clip short, which would shift the clips and answers after it.
            shutil.rmtree(self._memory)
        try:
            with Assistant(
                self._footage(), settings=settings, models=models, boundaries=job.boundaries
            ) as assistant:
                for step in filter(self._due, self._steps()):
                    assistant.advance(step.time)
                    if isinstance(step, Definition):
                        self._define(assistant, step, defining)
                    elif isinstance(step, Question):
                        self._ask_every_row(assistant, step, methods)
                    else:
                        self._log.append(Looked(time=step.time, visible=list(assistant.visible())))
                assistant.advance(self._steps()[-1].time)
            self._played.touch()
        except PearlError as error:
            self._log.append(Stopped(family=job.family, error=str(error)))
            job.report(f"{self._video.name} failed: {error}")

    def _start(self, settings: Settings, models: Models) -> None:
        models.load()
        used = {"vlm": models.vlm.info, "embedder": models.embedder.info}
        for earlier in self._log.starts:
            for role, info in used.items():
                was = earlier.models[role]
                if (was.name, was.revision) != (info.name, info.revision):
                    raise InputError(
                        f"{self._job.folder.path} was begun with {was.name} at revision "
                        f"{was.revision}, not {info.name} at {info.revision}. Use another --out."
                    )
        self._log.append(
            Started(
                family=self._job.family,
                rows=list(self._job.rows),
                settings=outcome_settings(settings),
                models=used,
                max_frames=models.max_frames,
                version=version("pearl-agent"),
            )
        )

    def _footage(self) -> Path:
        video = self._video
        if not (self._job.displace and video.has_actions):
            return video.path
        copy = self._job.folder.displaced(video.name)
        if not copy.exists():
            copy.parent.mkdir(exist_ok=True)
            draft = copy.with_suffix(".part.mp4")
            displace(video.path, draft, video.pauses)
            draft.replace(copy)
        return copy

    def _steps(self) -> list[Definition | Question | Moment]:
        """The sort is stable, so a definition comes before a question at the same time."""
        video = self._video
        looks = video.moments if self._job.family == "grounded" else ()
        steps: list[Definition | Question | Moment] = [*video.definitions, *video.questions]
        steps += [moment for moment in looks if video.names_at(moment.time)]
        return sorted(steps, key=lambda step: step.time)

    def _due(self, step: Definition | Question | Moment) -> bool:
        if isinstance(step, Question):
            return any(self._unasked(row, step) for row in self._job.rows)
        if isinstance(step, Moment):
            return step.time not in self._log.looks
        done = self._log.definitions.get((self._job.family, step.id))
        return not (self._remembered and done and done.kind != "error")

    def _unasked(self, row: str, question: Question) -> list[Order]:
        """Sorted by their text, so that an order's place in the list says nothing."""
        wanted = {order for way in self._job.scorings for order in orders_for(question, way)}
        if earlier := self._log.answers.get((row, question.id)):
            wanted -= {reply.order for reply in earlier.passes}
        return sorted(wanted, key=lambda order: ([question.options[i] for i in order], order))

    def _define(self, assistant: Assistant, item: Definition, method: Method) -> None:
        turn = assistant.ask(item.question, span=item.span, method=method, history=False)
        self._log.append(
            Defined(
                family=self._job.family,
                id=item.id,
                time=item.time,
                text=item.question,
                kind=turn.kind,
                answer=turn.answer,
                concepts=list(turn.concepts),
                seconds=turn.seconds,
            )
        )
        self._report(item.time, f"definition {item.id}", [turn])

    def _ask_every_row(
        self, assistant: Assistant, question: Question, methods: dict[str, Method]
    ) -> None:
        due = [row for row in self._job.rows if self._unasked(row, question)]
        number = self._numbers[question.id]
        # The first row to see a frame pays for encoding it, so the rows take turns at being first.
        first = number % len(due)
        turns = [
            self._ask(assistant, question, row, methods[row]) for row in due[first:] + due[:first]
        ]
        self._report(question.time, f"question {number + 1} of {len(self._video.questions)}", turns)

    def _ask(self, assistant: Assistant, question: Question, row: str, method: Method) -> Turn:
        orders = self._unasked(row, question)
        shown = [[question.options[option] for option in order] for order in orders]
        turn = assistant.ask(question.question, orders=shown, method=method, history=False)
        record = self._log.answers.get((row, question.id)) or Answered(
            row=row,
            id=question.id,
            time=question.time,
            question=question.question,
            options=question.options,
            kind=turn.kind,
            answer=turn.answer,
        )
        if len(turn.passes) != len(orders):
            self._log.append(record.model_copy(update={"kind": "error", "answer": turn.answer}))
            return turn
        replies = [
            Reply(order=order, choice=made.choice, scores=_finite(made.scores), text=made.text)
            for order, made in zip(orders, turn.passes, strict=True)
        ]
        answered = {
            "kind": turn.kind,
            "answer": turn.answer,
            "passes": record.passes + replies,
            "concepts": turn.concepts,
            "calls": turn.calls,
            "evidence": turn.evidence,
            "timings": turn.timings,
            "seconds": turn.seconds,
            "timed_passes": len(orders),
            "shared": len(self._job.rows) > 1,
        }
        pictures = keep_thumbnails(self._job.folder, assistant, turn)
        self._log.append(Answered.model_validate(dict(record) | answered | pictures))
        return turn

    def _report(self, time: float, what: str, turns: list[Turn]) -> None:
        errors = [turn.answer for turn in turns if turn.kind == "error"]
        result = f"failed: {errors[0]}" if errors else f"{sum(t.seconds for t in turns):.1f} s"
        self._job.report(f"{self._video.name} {format_time(time)}, {what}, {result}")


def _finite(scores: tuple[float, ...] | None) -> tuple[float, ...] | None:
    if scores is None or any(map(math.isnan, scores)):
        return None
    return tuple(max(score, LOWEST_SCORE) for score in scores)
