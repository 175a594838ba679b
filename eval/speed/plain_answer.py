"""The baseline for an answer: the paper's whole context, the stock processor and `generate`."""

from dataclasses import replace
from typing import Any

from pearl_agent.agent.compose.paper import paper_prompt, question_prompt
from pearl_agent.agent.context import Context
from pearl_agent.agent.state import Reply, Step
from pearl_agent.eval.speed import indexing, turns
from pearl_agent.eval.speed.figures import Figure, Unmeasurable
from pearl_agent.eval.speed.rig import Rig
from pearl_agent.eval.speed.stopwatch import seconds
from pearl_agent.methods import paper
from pearl_agent.models.budget import count_frames, limit_frames
from pearl_agent.models.interface import Footage, Message, Part, Picture
from pearl_agent.toolkit import Models

_PAPER_TOKENS = 8192


def answer_speedup(rig: Rig) -> Figure:
    """Ours is a whole turn. The baseline writes as much, and is spared the rewrite and search."""
    if rig.settings.vlm_url:
        raise Unmeasurable("The baseline needs a model in this process, not on a server.")
    trials = sorted(turns.answered(rig.once(turns.converse).past), key=lambda trial: trial.seconds)
    ours, info, settings = trials[len(trials) // 2], rig.models.vlm.info, rig.settings
    plain = PlainModel(info.name, info.device, settings.answer_adapter, settings.trust_remote_code)
    message = _paper_context(rig, ours.question)
    while (length := plain.count_tokens(message)) + ours.tokens > _PAPER_TOKENS:
        fitting = count_frames([message]) * (_PAPER_TOKENS - ours.tokens) // length
        (message,) = limit_frames([message], fitting)
    theirs = seconds(lambda: plain.generate(message, ours.tokens))
    return Figure(
        theirs / ours.seconds,
        {
            "turn_seconds": ours.seconds,
            "plain_seconds": theirs,
            "plain_frames": count_frames([message]),
            "plain_prompt_tokens": length,
            "both_in": plain.number_format,
        },
    )


def _paper_context(rig: Rig, question: str) -> Message:
    """The prompt that the paper's method builds when there is no frame budget."""
    parts: list[Part] = []

    def collect(context: Context, steps: list[Step]) -> Reply:
        context = replace(context, models=Models(rig.settings.model_copy(update=unlimited)))
        parts.extend(paper_prompt(context, steps, context.now)[0])
        parts.extend([question_prompt(context, steps), "\n" + context.prompts("answer")])
        return Reply("")

    unlimited = {"max_frames": 1024}
    with rig.assistant(rig.video, indexing.MEMORY) as assistant:
        assistant.advance()
        method = replace(paper(), compose=collect)
        turns.checked(assistant.ask(question, method=method, history=False))
    return Message("user", parts)


class PlainModel:
    """The same weights, number format and linear layers as ours."""

    def __init__(self, name: str, device: str, adapter: str | None, trust: bool) -> None:
        from transformers import AutoProcessor

        from pearl_agent.models import hub
        from pearl_agent.models.local.acceleration import accelerate
        from pearl_agent.models.local.checkpoint import load_checkpoint
        from pearl_agent.models.local.int8 import Int8Linear

        checkpoint = load_checkpoint(name, device, adapter=adapter, trust_remote_code=trust)
        self._model = checkpoint.model
        if not adapter:
            accelerate(self._model, device)
        self.number_format = str(self._model.dtype).removeprefix("torch.")
        if any(isinstance(layer, Int8Linear) for layer in self._model.modules()):
            self.number_format += " with int8 linear layers"
        self._processor = hub.load(AutoProcessor, name, trust_remote_code=trust)
        self._processor.image_processor.do_image_splitting = False

    def count_tokens(self, message: Message) -> int:
        return int(self._inputs(message).input_ids.shape[1])

    def generate(self, message: Message, tokens: int) -> None:
        inputs = self._inputs(message).to(self._model.device, self._model.dtype)
        reply = self._model.generate(
            **inputs, min_new_tokens=tokens, max_new_tokens=tokens, do_sample=False
        )
        reply.tolist()  # Waits for an accelerator to finish.

    def _inputs(self, message: Message) -> Any:
        content, images = [], []
        for part in message.parts:
            if isinstance(part, Picture | Footage):
                shown = (
                    [f.image for f in part.frames] if isinstance(part, Footage) else [part.image]
                )
                content += [{"type": "image"}] * len(shown)
                images += shown
            else:
                content.append({"type": "text", "text": part})
        text = self._processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True, tokenize=False
        )
        return self._processor(text=[text], images=[images], return_tensors="pt")
