"""`pearl` on the fake models, for the tests that need a process of its own."""

import sys

import pytest

from pearl_agent.cli import main
from tests.conftest import fake_models

if __name__ == "__main__":
    fake_models.__wrapped__(pytest.MonkeyPatch())
    sys.exit(main())
