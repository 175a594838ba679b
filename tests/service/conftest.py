import pytest

from tests.service.serving import serving


@pytest.fixture
def serve(fake_models, tmp_path):
    """`serve("yard=video.mp4", ..., **settings)` starts the service on the fake models."""
    yield from serving(tmp_path / "memory")


@pytest.fixture
def served(serve, stage, open_assistant):
    """The whole of `stage` is in memory, and stands at its end. Red is Mira and blue is Tom."""
    with open_assistant(stage, method="grounded") as assistant:
        assistant.advance(2)
        assistant.ask("This is Mira.")
        assistant.advance(10)
        assistant.ask("This is Tom.")
        assistant.advance()
        assistant.flush()
    served = serve(stage)
    served.wait_until_ended()
    return served
