"""`pearl` on the fake models, for the tests that need a process of its own."""

import sys
import threading

import pytest

from pearl_agent.cli import main
from tests.conftest import fake_models


def _reply(prompt):
    """A question about juggling is never answered, and cannot be interrupted."""
    if "juggling" in prompt:
        print("stuck", flush=True)
        threading.Event().wait()


if __name__ == "__main__":
    fake_models.__wrapped__(pytest.MonkeyPatch()).vlm.reply = _reply
    sys.exit(main())
