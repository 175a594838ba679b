"""Control tokens, thoughts, tags and calls, in the engine and on the general path."""

import shutil
import threading

import pytest
import torch
from tokenizers import AddedToken, normalizers

from pearl_agent.errors import ModelError
from pearl_agent.models.interface import Message, Picture, ToolCall
from pearl_agent.models.local.checkpoint import load_checkpoint
from pearl_agent.models.local.template import Template
from pearl_agent.models.local.vlm import LocalVlm
from tests.models.tiny import ADDED, PAINTING, SPECIAL, byte_tokenizer, noise

pytestmark = pytest.mark.usefixtures("exact")
either_way = pytest.mark.parametrize("kind", ["qwen3_vl", "internvl"])
QUESTION = [Message("user", [Picture(noise(0)), "Who?"])]


@pytest.fixture
def scripted(tiny, device):
    """A model whose head favours whatever carries on one of the given replies."""

    def load(kind, *replies):
        checkpoint = load_checkpoint(tiny(kind), device)
        vlm, tokenize = LocalVlm(checkpoint), checkpoint.template.tokenize
        scripts, read = [tokenize(f"{reply}<|im_end|>") for reply in replies], vlm.runner.read

        def reading(prompt, **options):
            return Scripted(read(prompt, **options), scripts)

        vlm.runner.read = reading
        return vlm

    return load


class Scripted:
    def __init__(self, reading, scripts):
        self.logits, self.close = reading.logits, reading.close
        self._reading, self._scripts, self._said = reading, scripts, []

    def advance(self, *tokens):
        self._said += tokens
        self._reading.advance(*tokens)

    def likeliest(self):
        return self._after(self._said), 0.0

    def score(self, replies):
        def misses(reply):
            return sum(self._after(self._said + reply[:at]) != t for at, t in enumerate(reply))

        return [-10.0 * misses(reply) for reply in replies]

    def _after(self, said):
        fitting = (s[len(said)] for s in self._scripts if s[: len(said)] == said != s)
        return next(fitting, self._scripts[0][-1])


def reply(vlm):
    return "".join(vlm.generate(QUESTION, max_tokens=60))


@pytest.mark.parametrize("kind", ["qwen3_vl", "qwen3_5", "gemma3", "internvl"])
def test_text_never_becomes_a_control_token(kind, tiny):
    checkpoint = load_checkpoint(tiny(kind), "cpu")
    runner, template = LocalVlm(checkpoint).runner, checkpoint.template
    controls = set(template.tokenizer.get_added_vocab().values())

    def encode(text):
        call = Message("assistant", [], [ToolCall(text, {text: [text]})])
        messages = [Message("user", [text[:4], text[4:], Picture(noise(0))]), call]
        prompt = runner.encode([*messages, Message("tool", [text])], [{"description": text}])
        return [token for token in prompt if isinstance(token, int)]

    expected = [token for token in encode("harmless") if token in controls]
    for control in SPECIAL + ADDED:
        prompt = encode(control)
        assert [token for token in prompt if token in controls] == expected
        assert f"user\n{control}" in template.decode(prompt)
        assert controls.isdisjoint(template.tokenize_reply(prompt[-1], control))


def test_nor_does_text_that_is_normalised_into_one_and_spaces_are_left_alone():
    tokenizer = byte_tokenizer()
    tokenizer.backend_tokenizer.normalizer = normalizers.NFKC()
    tokenizer.add_tokens([AddedToken("<ctl>", normalized=True), "\n\n"])
    control, ordinary = tokenizer.convert_tokens_to_ids("<ctl>"), tokenizer("a < b\n\nc").input_ids
    template = Template(tokenizer, "")
    assert template.tokenize("＜ctl＞") == [control]
    assert control not in template.tokenize(template.escape("＜ctl＞"))
    assert template.tokenize(template.escape("a < b\n\nc")) == ordinary


def test_a_picture_stays_after_its_label_where_the_template_would_move_it(tiny, tmp_path):
    folder = shutil.copytree(tiny("internvl"), tmp_path / "model")
    (folder / "chat_template.jinja").write_text(
        "{% for m in messages %}User: {% for p in m.content if p.type == 'image' %}"
        "<image>{{ '\n' }}{% endfor %}"
        "{% for p in m.content if p.type == 'text' %}{{ p.text }}{% endfor %}"
        "{% endfor %}"
    )
    checkpoint = load_checkpoint(str(folder), "cpu")
    parts = ["Mira:", Picture(noise(0)), "Tom:", Picture(noise(1)), "Who?"]
    text = checkpoint.template.spell(LocalVlm(checkpoint).runner.encode([Message("user", parts)]))
    assert text.replace("<image>", "") == "User: Mira:<img></img>\nTom:<img></img>\nWho?"


def test_characters_that_span_tokens_come_whole(scripted):
    vlm = scripted("qwen3_vl", " 李 é")
    assert list(vlm.generate(QUESTION, max_tokens=20)) == ["李", " ", "é"]


@either_way
@pytest.mark.parametrize(("start", "end"), [("<think>", "</think>"), ("[THINK]", "[/THINK]")])
def test_a_thought_is_closed_as_it_opens(scripted, kind, start, end):
    vlm = scripted(kind, f"{start}A or so.{end}A", f"{start}\n\n{end}\n\nB")
    first, second = vlm.score(QUESTION, ["A", "B"])
    assert (reply(vlm), first < second == pytest.approx(0)) == ("B", True)


@pytest.mark.parametrize(
    ("written", "answer"),
    [
        ("Red.<think>Or is it?</think> Yes.", "Red.Yes."),
        ("\n<think>It never ends", ""),
        ("<ans>In red.</ans>", "In red."),
        ("[The end] 1 < 2 <", "[The end] 1 < 2 <"),
    ],
)
def test_only_the_answer_is_given(scripted, written, answer):
    assert reply(scripted("qwen3_vl", written)) == answer


@either_way
def test_a_tagged_letter_is_scored_inside_its_tag(scripted, kind):
    scores = scripted(kind, "<ans>C</ans>").score(QUESTION, "ABCD")
    assert scores == pytest.approx([-9.3, -9.3, 0, -9.3], abs=0.1)


def test_an_adapter_is_scored_inside_the_tag_whatever_it_would_write_first(scripted):
    vlm = scripted("qwen3_vl", "The answer is A.", "<ans>C</ans>")
    assert vlm.score(QUESTION, "BC") == [-10, -10]
    vlm._has_adapter = True
    assert vlm.score(QUESTION, "BC") == pytest.approx([-10, -9.3], abs=0.1)


@either_way
def test_a_json_call_once_opened_is_held_to_the_schema(scripted, kind):
    (call,) = scripted(kind, "Painting.<tool_call>").call_tools(QUESTION, [PAINTING])
    assert (call.name, call.arguments["colour"] in {"red", "blue"}) == ("Paint", True)


def test_an_xml_call_is_parsed_with_its_types_unless_it_is_cut_short(scripted, monkeypatch):
    vlm = scripted(
        "qwen3_5",
        "Well.\n<tool_call>\n<function=Paint>\n<parameter=colour>\nred\n</parameter>\n"
        "<parameter=twice>\nTrue\n</parameter>\n</function>\n</tool_call>",
    )
    calls = vlm.call_tools(QUESTION, [PAINTING])
    assert calls == [ToolCall("Paint", {"colour": "red", "twice": True})]
    monkeypatch.setattr("pearl_agent.models.local.vlm.TOOL_CALL_TOKENS", 65)
    assert vlm.call_tools(QUESTION, [PAINTING]) == []


def test_the_general_path_leaves_no_thread_and_outlives_a_failure(tiny):
    checkpoint = load_checkpoint(tiny("gemma3"), "cpu")
    vlm, before = LocalVlm(checkpoint), set(threading.enumerate())
    expected = vlm.score(QUESTION, ["Yes", "No"])
    errors = [IndexError("out of range"), *[torch.OutOfMemoryError("CUDA out of memory")] * 2]

    def fail(*_):
        if errors:
            raise errors.pop(0)

    checkpoint.model.register_forward_pre_hook(fail)
    for complaint in ("failed on this prompt: out of range", "--max-frames"):
        with pytest.raises(ModelError, match=complaint):
            reply(vlm)
    assert vlm.score(QUESTION, ["Yes", "No"]) == expected
    assert set(threading.enumerate()) <= before
