"""The real voice detector and Whisper.

two_lines.opus is synthetic: English by Piper's voice ljspeech, then German by eSpeak NG.
"""

from pathlib import Path

import av
import numpy as np
import pytest

from pearl_agent import InputError
from pearl_agent.eval.speech_sounds import music, noise
from pearl_agent.models.loading import load_transcriber
from tests.sounds import film, track


@pytest.mark.real_models
def test_each_line_is_kept_as_spoken_and_music_says_nothing(open_assistant, tmp_path):
    with av.open(Path(__file__).with_name("two_lines.opus")) as container:
        lines = np.hstack([frame.to_ndarray()[0] for frame in container.decode()])[::3]
    din = 0.05 * np.concatenate([music(5 * 16_000), noise(5 * 16_000)])
    sound = track(np.concatenate([lines, din]).astype(np.float32), rate=16_000)
    assistant = open_assistant(film(tmp_path / "lines.mp4", 20, sound), method="grounded")
    assistant.advance()
    english, *german = assistant.memory.speech()
    assert english.text.lower().strip(".") == "the budget is late again"
    assert (english.start, english.end) == pytest.approx((1, 3.2), abs=0.4)
    assert "meine Damen und Herren" in " ".join(each.text for each in german)
    assert german[-1].end < len(lines) / 16_000


def test_another_kind_of_model_is_refused(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "wav2vec2"}')
    with pytest.raises(InputError, match="is a wav2vec2 model"):
        load_transcriber(str(tmp_path), device="cpu")
