"""Whisper, for one short stretch of speech at a time."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
import transformers as hf
from numpy.typing import NDArray

from pearl_agent.errors import InputError, ModelError
from pearl_agent.models import hub
from pearl_agent.models.device import is_out_of_memory, pick_device, pick_dtype
from pearl_agent.models.interface import PLAIN_LANGUAGE, ModelInfo, Transcript
from pearl_agent.models.local.acceleration import accelerate

_RATE = 16_000
_TOKENS_A_SECOND = 20
"""More than fast speech takes, even in a script that costs several tokens a letter."""
_CONTEXT_TOKENS = 96
_LONGEST_PHRASE, _REPEATS = 16, 5
"""A phrase of up to so many tokens, so many times running, is a loop that would never end."""
_HABIT = 2.0
"""Seconds of a language that double its weight, which grows with their square."""


class Whisper:
    def __init__(self, name: str, device: str) -> None:
        self._device = pick_device(device)
        self.info = ModelInfo(name, hub.revision(hub.fetch(name)), self._device)
        self._dtype = pick_dtype(self._device)
        self._processor = hub.load(hf.WhisperProcessor, name)
        self._model = hub.load(hf.WhisperForConditionalGeneration, name, dtype=self._dtype)
        self._model.to(self._device).eval()
        self._config = self._model.generation_config
        if not getattr(self._config, "no_timestamps_token_id", None):
            raise InputError(
                f"{name} lacks Whisper's generation_config.json. Add that of its base."
            )
        self._languages = dict(getattr(self._config, "lang_to_id", None) or {})
        accelerate(self._model, self._device)

    def transcribe(
        self, samples: NDArray[np.float32], spoken: Mapping[str, float], before: Mapping[str, str]
    ) -> Transcript:
        try:
            with torch.inference_mode():
                return self._transcribe(samples, spoken, before)
        except RuntimeError as error:
            if is_out_of_memory(error):
                raise ModelError(
                    f"The speech model ran out of memory on {self._device}. Name a smaller one."
                ) from error
            raise

    def _transcribe(
        self, samples: NDArray[np.float32], spoken: Mapping[str, float], before: Mapping[str, str]
    ) -> Transcript:
        config, tokenizer, seconds = self._config, self._processor.tokenizer, len(samples) / _RATE
        features = self._processor(samples, sampling_rate=_RATE, return_tensors="pt").input_features
        encoded = self._model.model.encoder(features.to(self._device, self._dtype))
        prompt = [config.decoder_start_token_id]
        # One step tells the language and whether there is speech. Whisper's `generate` hides both.
        first = self._model(encoder_outputs=encoded, decoder_input_ids=self._tensor(prompt))
        logits = first.logits[0, 0].float()
        silence = float(logits.softmax(-1)[config.no_timestamps_token_id - 1])
        language, chance = self._language(logits, spoken)
        if language:
            prompt += [self._languages[language], config.task_to_id["transcribe"]]
        prompt.append(config.no_timestamps_token_id)
        if text := before.get(language):
            opening, *context = tokenizer.get_prompt_ids(text).tolist()
            prompt = [opening, *context[-_CONTEXT_TOKENS:], *prompt]
        words = self._decode(encoded, prompt, round(_TOKENS_A_SECOND * seconds) + 10)
        text = tokenizer.decode([token for token, _ in words]).replace("\ufffd", "").strip()
        sureness = float(np.mean([score for _, score in words] or -np.inf))
        return Transcript(text, sureness, silence, language, chance)

    def _language(self, logits: Any, spoken: Mapping[str, float]) -> tuple[str, float]:
        """A short or noisy line does not tell its language, so those before it have a say."""
        if not self._languages:
            return "", 1.0
        chances = logits[list(self._languages.values())].softmax(-1).tolist()

        def rank(pair: tuple[str, float]) -> tuple[bool, float]:
            language, chance = pair
            return chance >= PLAIN_LANGUAGE, chance * (1 + (spoken.get(language, 0) / _HABIT) ** 2)

        return max(zip(self._languages, chances, strict=True), key=rank)

    def _decode(self, encoded: Any, prompt: list[int], most: int) -> list[tuple[int, float]]:
        """The likeliest tokens of text, each with its log-probability."""
        end = self._processor.tokenizer.eos_token_id

        def is_stuck(tokens: Any, *_: Any, **__: Any) -> Any:
            return self._tensor([_loop(tokens[0, len(prompt) :].tolist())])[0] > 0

        output = hf.GenerationMixin.generate(
            self._model,
            encoder_outputs=encoded,
            decoder_input_ids=self._tensor(prompt),
            stopping_criteria=[is_stuck],
            max_new_tokens=min(most, self._model.config.max_target_positions - len(prompt)),
            do_sample=False,
            num_beams=1,
            output_scores=True,
            return_dict_in_generate=True,
        )
        steps = zip(output.sequences[0, len(prompt) :].tolist(), output.scores, strict=True)
        words = [(it, float(row[0].log_softmax(-1)[it])) for it, row in steps if it < end]
        # The turns of a loop grow ever surer, and would make nonsense look certain.
        return words[: len(words) - _loop([token for token, _ in words]) * (_REPEATS - 1)]

    def _tensor(self, tokens: list[int]) -> Any:
        return torch.tensor([tokens], device=self._device)


def _loop(tokens: list[int]) -> int:
    """The length of the phrase that the tokens have got stuck on, or 0."""
    lengths = range(1, min(_LONGEST_PHRASE, len(tokens) // _REPEATS) + 1)
    return next((n for n in lengths if tokens[-n * _REPEATS :] == tokens[-n:] * _REPEATS), 0)
