"""The system's default microphone, which is the sound of a camera opened by its number."""

import logging
import sys
import threading
import time
from contextlib import suppress

import av
from av.container import InputContainer

from pearl_agent.errors import InputError
from pearl_agent.video.live_sound import LiveSound

logger = logging.getLogger(__name__)


def switch_on(sound: LiveSound) -> None:
    """Offer `sound` what the microphone hears, until it is stopped."""
    try:
        driver, device = _default_device()
        container = av.open(device, format=driver)
    except (av.FFmpegError, ValueError, StopIteration):
        raise InputError(
            "Cannot open the microphone. Check that there is one and that this terminal may use it."
        ) from None
    threading.Thread(target=_relay, args=(container, sound), name="microphone", daemon=True).start()


def _default_device() -> tuple[str, str]:
    if sys.platform == "win32":
        devices = av.enumerate_input_devices("dshow")
        return "dshow", next(f"audio={it.name}" for it in devices if "audio" in it.media_types)
    if sys.platform == "darwin":
        return "avfoundation", ":default"
    return "alsa", "default"


def _relay(container: InputContainer, sound: LiveSound) -> None:
    with container, suppress(av.FFmpegError):
        while sound.is_on:
            # Some drivers say "try again" whenever nothing has come yet.
            try:
                for packet in container.demux(audio=0):
                    sound.offer(packet)
                    if not sound.is_on:
                        return
                break
            except av.error.BlockingIOError:
                time.sleep(0.01)
    if sound.is_on:
        sound.stop()
        logger.warning("The microphone is disconnected. Going on without it.")
