"""Two cameras over one library, fed a frame a second by a clock of their own."""

from datetime import datetime, timedelta

from pearl_agent import Assistant, Settings
from pearl_agent.library import Library
from tests.figures import actor, stage_frames

NINE_PM = datetime.now().replace(hour=21, minute=0, second=0, microsecond=0) + timedelta(days=1)


class House:
    def __init__(self, folder, **settings):
        self.folder, self.time = folder, 0.0
        self.open(**settings)

    def open(self, **settings):
        settings = Settings(memory=self.folder, method="grounded", **settings)
        self.library, self.cameras = Library(settings), {}
        self.memory = self.library.memory
        for name in "yard", "kitchen":
            self.memory.open_stream(name, "", name, NINE_PM.timestamp())
            own = settings.model_copy(update={"stream": name})
            self.cameras[name] = Assistant(settings=own, library=self.library)

    def close(self):
        for camera in self.cameras.values():
            camera.close()
        self.library.close()

    def restart(self, after=60, **settings):
        self.close()
        self.time += after
        self.open(**settings)

    def show(self, seconds, **cast):
        """A camera that is left out is down."""
        for _ in range(seconds):
            for name, colours in cast.items():
                figures = [actor(each, 0.3 + 0.4 * at) for at, each in enumerate(colours)]
                (frame,) = stage_frames([(1, figures)], fps=1)
                self.cameras[name].push(frame.image, self.time, wait=True)
            self.time += 1

    def say(self, text, camera="yard"):
        return self.cameras[camera].ask(text)

    @property
    def notices(self):
        return [notice.answer for notice in self.memory.notices.after(0)]

    @property
    def watches(self):
        return [each.watch for each in self.library.watches.listed()]
