"""Take_Offer: carrying out the reply to "Shall I rename Mira to Tom?" and its like."""

from dataclasses import replace

from langchain_core.tools import tool
from langgraph.prebuilt import ToolRuntime

from pearl_agent.agent import offers
from pearl_agent.agent.context import Context
from pearl_agent.agent.correcting import Pictured, deny, pictured_in
from pearl_agent.agent.naming import name_subject, rename, subject_called
from pearl_agent.agent.state import Finding
from pearl_agent.errors import InputError


@tool("Take_Offer", response_format="content_and_artifact", extras={"typed": True, "listed": False})
def take_offer(runtime: ToolRuntime[Context]) -> tuple[str, Finding]:
    """Do what the user has chosen in reply to the last turn."""
    context = runtime.context
    offer = offers.pending(context)
    if not offer or not (choice := offers.reply_to(offer, context.request.text)):
        raise InputError("I have asked nothing that this could answer.")
    if choice == "no":
        return "Nothing was changed.", Finding(ends_as="answer")
    if choice == "same":
        return rename(context, offer.old, offer.new)
    old, shown = context.concept(offer.old), _shown(context, offer)
    named, finding = "", Finding(concepts=(offer.new,))
    if offer.kind != "named":
        named, finding = name_subject(context, offer.new, shown, sentence=f"This is {offer.new}.")
    text = f"Then that is not {old.name}.{deny(context, old, shown)} {named}".strip()
    return text, replace(finding, ends_as="correction")


def _shown(context: Context, offer: offers.Offer) -> Pictured:
    """The one that was asked about, though the video has played on."""
    if offer.kind == "named":
        shown = pictured_in(context, context.concept(offer.new).views[-1])
    elif offer.evidence and (stills := context.moment.stills(offer.evidence)):
        shown = Pictured(
            stills[-1], subject_called(context, offer.old, stills[-1]), stills[-1].time
        )
    else:
        shown = None
    if not shown:
        raise InputError(f'I no longer have that picture. Say "No, that is {offer.new}" again.')
    return shown
