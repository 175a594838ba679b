import pytest

from pearl_agent import toolkit
from pearl_agent.perception import speech
from tests.sounds import LoudnessDetector, ToneTranscriber
from tests.video.conftest import camera, rtsp, web

__all__ = ["camera", "rtsp", "web"]


@pytest.fixture
def transcriber(monkeypatch):
    """Tones stand for words."""
    transcriber = ToneTranscriber()
    monkeypatch.setattr(speech, "VoiceDetector", LoudnessDetector)
    monkeypatch.setattr(toolkit, "load_transcriber", lambda *_, **__: transcriber)
    return transcriber
