"""What was heard, in words. The quotes are as they were spoken, and a speaker needs evidence."""

from collections.abc import Sequence

from pearl_agent.english.paraphrase import (
    capitalised,
    joined,
    length_in_words,
    ordinal,
    quoted,
    spaced,
    speaking,
    times_in_words,
    window_of,
)
from pearl_agent.english.presence import sentence
from pearl_agent.memory.moment import Moment
from pearl_agent.names import fold
from pearl_agent.query import ANY_WORDS, Scene
from pearl_agent.result import Quote, Result
from pearl_agent.types import Evidence

_LISTED = 4
"""Times that the same words were said which are given one by one."""
_UNKNOWN_SPEAKER = "I cannot tell who spoke."


def worded_speech(result: Result, moment: Moment) -> str:
    query, quotes = result.query, result.quotes
    if (query.start or 0) > moment.present:
        return "I cannot tell: we have not got that far."
    if result.doubt in {"unheard", "unwatched"} and not quotes and not result.evidence:
        when = window_of(query, moment.when)
        return sentence("I cannot tell: I wasn't listening", when or "to this")
    if not quotes:
        text = _not_heard(result, moment)
    elif result.closest:
        text = _closest(result, moment)
    else:
        text = _heard(result, moment)
    lead = "I cannot tell." if result.doubt == "unheard" else ""
    return spaced(lead, text, _unheard(result, moment))


def cue_of(quote: Quote, cue: Result, moment: Moment) -> str:
    """What goes before an answer that is anchored to speech."""
    if cue.closest:
        return _closest(cue, moment)
    return spaced(_UNKNOWN_SPEAKER * _lacks_speaker(cue.query, [quote]), _told([quote], moment))


def overheard(watch: Scene, quote: Quote, is_closest: bool) -> str:
    """What a watch says as it goes off."""
    lead = f"This may be about {quoted(watch.says or '')}." * is_closest
    told = f"{quote.speaker or 'Someone'} said: {quoted(quote.text)}"
    return spaced(lead, told, _UNKNOWN_SPEAKER * _lacks_speaker(watch, [quote]))


def _sought(scene: Scene) -> str:
    return speaking(scene, "say", "mention", "speak")


def _not_heard(result: Result, moment: Moment) -> str:
    query, window = result.query, window_of(result.query, moment.when)
    if result.unmet:
        count = times_in_words(result.value or 0)
        return sentence("I heard someone", _sought(query), "only", count, window)
    # Other words may have meant it, and words that were missed may have been these.
    is_sure = query.asks == "whether" and not query.topic and not result.unheard
    where = "in what I listened to" if result.doubt else ""
    if query.topic:
        sought = f"{quoted(query.says or '')}, or anything that seemed to be about it"
        return sentence("I did not hear", sought + "," * bool(window or where), window, where)
    return spaced("No." * is_sure, sentence("I did not hear anyone", _sought(query), window, where))


def _closest(result: Result, moment: Moment) -> str:
    query, (quote,) = result.query, result.quotes
    when, window = _at(quote, moment), window_of(query, moment.when)
    if query.says == ANY_WORDS:
        missed = "" if result.doubt == "unheard" else sentence("I heard nothing", window)
        which = "last" if query.end is None else "nearest"
        return spaced(missed, f"The {which} thing I heard was {when}: {quoted(quote.text)}")
    is_unsure = query.asks == "who" or query.speakers
    return spaced(
        sentence("I did not hear the words", quoted(query.says or ""), window),
        f"The closest thing I heard was {when}: {quoted(quote.text)}",
        _UNKNOWN_SPEAKER if is_unsure and not quote.speaker else "",
    )


def _heard(result: Result, moment: Moment) -> str:
    query, quotes, count = result.query, result.quotes, int(result.value or 0)
    is_unknown = _lacks_speaker(query, quotes) or result.doubt == "speaker"
    is_another = query.speakers and not is_unknown and not any(_is_by(query, q) for q in quotes)
    lead = _UNKNOWN_SPEAKER if is_unknown else ""
    if is_another:
        lead = f"The subtitles do not give that to {joined(query.speakers, 'or')}."
    elif query.asks == "whether" and not is_unknown:
        lead = "Yes."
    if query.asks == "said":
        is_cut = count > len(quotes) > _LISTED and not query.nth
        end = "first" if query.after else "last"
        summary = f"These are the {end} {len(quotes)} of {count} lines." * is_cut
        if result.hits:
            summary += f" This is what I heard with {joined(query.who, 'or')} in view."
        return spaced(lead, summary.strip(), _told(quotes, moment))
    summary = ""
    if query.asks == "how_often" or len(quotes) > _LISTED:
        number = count if query.asks == "how_often" else max(count, len(quotes))
        window = window_of(query, moment.when)
        summary = sentence("I heard someone", _sought(query), times_in_words(number), window)
        summary += " Most recently:" * (len(quotes) > _LISTED and not query.after)
    elif query.nth and query.says != ANY_WORDS:
        summary = f"The {ordinal(query.nth)} time:"
    shown = quotes[:_LISTED] if query.after else quotes[-_LISTED:]
    return spaced(lead, summary, _told(shown, moment), _ago(result, moment))


def _told(quotes: Sequence[Quote], moment: Moment) -> str:
    """The first in full: At 0:12 I heard “...”. Then only the time and the words."""
    first, *others = quotes
    verb = f"{first.speaker} said" if first.speaker else "I heard"
    told = [f"{capitalised(_at(first, moment))} {verb}: {quoted(first.text)}"]
    told += [f"{capitalised(_at(quote, moment))}: {quoted(quote.text)}" for quote in others]
    return spaced(*told)


def _ago(result: Result, moment: Moment) -> str:
    last = result.quotes[-1]
    shift = moment.view.shifts.get(last.stream)
    if result.query.asks != "when" or result.query.nth != -1 or shift is None or moment.is_over:
        return ""
    return f"That was {length_in_words(moment.present - last.end - shift)} ago."


def _unheard(result: Result, moment: Moment) -> str:
    if not (unheard := result.unheard):
        return ""
    last = unheard[-1]
    if (
        last.stream == moment.view.stream.name
        and last.end >= moment.time - 1e-3
        and not unheard[1:]
    ):
        return f"I wasn't listening after {moment.when(last.start)}, or have yet to catch up."
    if unheard[2:]:
        length = length_in_words(sum(each.end - each.start for each in unheard))
        return f"I wasn't listening for {length} of that time."
    return f"I wasn't listening at {joined([*map(moment.cite, unheard)])}."


def _lacks_speaker(scene: Scene, quotes: Sequence[Quote]) -> bool:
    return bool(scene.speakers) and not all(quote.speaker for quote in quotes)


def _is_by(scene: Scene, quote: Quote) -> bool:
    return fold(quote.speaker or "") in map(fold, scene.speakers)


def _at(quote: Quote, moment: Moment) -> str:
    return f"at {moment.cite(Evidence(quote.stream, quote.start, quote.start))}"
