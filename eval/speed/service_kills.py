"""What outlasts a killed service and a dropped camera."""

import random
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from pearl_agent.eval.speed.figures import Figure
from pearl_agent.eval.speed.service_cameras import Cameras
from pearl_agent.eval.speed.service_process import PEARL, Served, came_true, wait_until
from pearl_agent.memory import Memory

_COOLDOWN = 2
_NOTICE_SECONDS = 60.0


def kills(cameras: Cameras, folder: Path, rounds: int, program: Sequence[str] = PEARL) -> Figure:
    """Names, watches and notices that were lost or doubled.

    In each round the camera drops while the visitor is in view. She then leaves and comes back,
    which is to give the round's one notice. She is renamed, a watch is added, and the service is
    killed within half a second, with her still in view.
    """
    camera, memory, chance = cameras[0], folder / "kills", random.Random(0)
    name, watches, arrivals = "Eileen", 1, []
    told: list[tuple[int, float]] = []
    faults = Counter[str]()

    def notices() -> list[tuple[int, float]]:
        return [(each["id"], each["time"]) for each in served.get("/api/notices?limit=1000")]

    def is_on_screen() -> bool:
        return name in served.get("/api/streams")[0]["visible"]

    for number in range(rounds + 1):
        with Served([camera], memory, "--cooldown", str(_COOLDOWN), program=program) as served:
            if not number:
                served.introduce(camera)
            wait_until(is_on_screen, "the visitor to be recognised")
            names = [each["name"] for each in served.get("/api/concepts")]
            faults["names"] += names != [name]
            faults["watches"] += len(served.get("/api/watches")) != watches
            faults["stored_notices"] += notices()[: len(told)] != told
            if number == rounds:
                served.wait_until_seen(time.time() + _COOLDOWN + 1)
                raised = [served.get("/api/streams")[0]["epoch"] + at for _, at in notices()]
                break
            cameras.drop()
            served.wait_until_all("down")
            cameras.restore()
            served.wait_until_all("live")
            served.wait_until_seen(time.time() + 1)
            wait_until(is_on_screen, "the visitor to be recognised again")
            served.wait_for_picture(camera, visitor=False)
            wait_until(lambda: not is_on_screen(), "the visitor to be missed")
            served.wait_until_seen(time.time() + _COOLDOWN + 1)
            before = notices()
            served.wait_for_picture(camera, visitor=True)
            arrivals.append(camera.changed)
            came_true(lambda: notices() != before, _NOTICE_SECONDS)  # noqa: B023 (called at once)
            told = notices()
            served.say(f"Rename {name} to Eileen{number}.", "correction")
            name, watches = f"Eileen{number}", watches + 1
            served.say(f"Tell me if {name} has been gone for {number + 2} hours.", "watch")
            time.sleep(chance.uniform(0, 0.5))
            served.process.kill()
    camera.has_visitor = False
    each_arrival = Counter(sum(arrival <= at for arrival in arrivals) for at in raised)
    faults["missed_notices"] = sum(not each_arrival[n + 1] for n in range(rounds))
    faults["doubled_notices"] = len(raised) - (rounds - faults["missed_notices"])
    faults["unclean_stops"] = served.process.returncode != 0
    with Memory(memory) as stored:
        faults["problems_in_memory"] = len(stored.verify().problems)
    counted = {key: int(count) for key, count in faults.items()}
    return Figure(faults.total(), {"kills": rounds, "drops": rounds, **counted})
