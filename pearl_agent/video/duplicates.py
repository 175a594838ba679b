"""OpenCV and PyAV each bring an FFmpeg, and macOS warns of the classes that both define.

OpenCV's copy of them is never used: it opens a camera with code of its own.
"""

import os
import re
import tempfile
from contextlib import suppress
from importlib import import_module

_WARNING = re.compile(rb"(?m)^objc\[\d+\]: Class AVF\w+ is implemented in both .*\n?")


def import_quietly(*modules: str) -> None:
    """The system writes the warning straight to descriptor 2. All else is passed on."""
    with suppress(OSError), tempfile.TemporaryFile() as caught, os.fdopen(os.dup(2), "wb") as real:
        os.dup2(caught.fileno(), 2)
        try:
            for module in modules:
                import_module(module)
        finally:
            os.dup2(real.fileno(), 2)
            caught.seek(0)
            real.write(_WARNING.sub(b"", caught.read()))
