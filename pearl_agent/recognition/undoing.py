"""Taking back a change to names, so that whoever it had named is a stranger again."""

from pearl_agent.memory import Memory
from pearl_agent.memory.changes import Step
from pearl_agent.memory.moment import Moment
from pearl_agent.recognition.galleries import Galleries
from pearl_agent.recognition.impressions import Impressions
from pearl_agent.recognition.looks import Looks
from pearl_agent.recognition.traces import unnamed_by


def undo(memory: Memory, impressions: Impressions) -> list[Step]:
    """No model runs. It raises if there is nothing to take back."""

    def looks() -> Looks:
        return Looks(Moment(memory.everything()), memory, None, impressions)

    before = Galleries(looks()).by_name.values()
    steps = memory.undo()
    memory.retrack(unnamed_by([*before], Galleries(looks())))
    return steps
