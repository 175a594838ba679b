"""Makes the stored memory of a new format: `python -m tests.memory.sample`.

Those of earlier formats are never made again, since every later version must open them.
"""

import shutil
import tempfile
from pathlib import Path

from pearl_agent import Assistant, Models, Settings
from pearl_agent.memory.catalogue import FORMAT
from pearl_agent.perception.perceiver import Perceiver
from pearl_agent.types import Utterance
from tests.fakes import ColourDetector, ColourEmbedder, ColourEncoder, ScriptedModel
from tests.figures import actor, stage_frames

SCENES = [
    (3, [actor("red", move="flap", starts=(0.5,))]),
    (3, [actor("blue", 0.25)]),
    (3, [actor("red", 0.75)]),
]
MESSAGES = {
    0.0: "This is Mira.",
    2.9: "Call the last 3 seconds Flap",
    3.5: "This is Tom.",
    4.5: "Rename Tom to Zoë",
    5.5: "That isn't Mira",
    8.5: "Who is here?",
}
SPEECH = [Utterance(1.0, 2.5, "Good morning."), Utterance(6.5, 8.0, "さようなら")]


def make(archive):
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(memory=folder, method="grounded", stream="stage", max_frames=16)
        perceiver = Perceiver(ColourDetector(), ColourEncoder())
        fakes = {"vlm": ScriptedModel(), "embedder": ColourEmbedder(), "perceiver": perceiver}
        with Assistant(
            settings=settings, models=Models(settings, **fakes), boundaries=[3, 6]
        ) as it:
            for frame in stage_frames(SCENES):
                it.push(frame.image, frame.time, wait=True)
                if frame.time in MESSAGES:
                    print(it.ask(MESSAGES[frame.time]).answer)
            it.flush()
            it.memory.add_speech(it.stream, 0, 9, SPEECH)
        shutil.rmtree(Path(folder, "index"))  # No part of the format: it is rebuilt.
        shutil.make_archive(archive, "zip", folder)


if __name__ == "__main__":
    stem = Path(__file__).with_name(f"format_{FORMAT}")
    if stem.with_suffix(".zip").exists():
        raise SystemExit(f"{stem}.zip exists, and must stay as it is.")
    make(stem)
