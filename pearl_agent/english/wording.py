"""A result in words. Every number, time and name in them is the result's own."""

import re
from dataclasses import replace

from pearl_agent.english import words
from pearl_agent.english.outages import missed
from pearl_agent.english.paraphrase import (
    STRANGER,
    bounds_of,
    capitalised,
    done_by,
    event_of,
    extreme_of,
    joined,
    labels_of,
    length_in_words,
    ordinal,
    paraphrase,
    rank_of,
    spaced,
    state_of,
    subject_of,
    times_in_words,
    window_of,
)
from pearl_agent.english.presence import be, sentence, whereabouts, worded_across, worded_now
from pearl_agent.english.quoting import cue_of, worded_speech
from pearl_agent.memory.moment import Moment
from pearl_agent.names import filled
from pearl_agent.query import Query, Scene
from pearl_agent.result import Hit, Result
from pearl_agent.types import Evidence

_LISTED = 4
"""Visits that are given one by one."""


def worded(result: Result, moment: Moment) -> str:
    """An answer about the past of one stream names it once, and gives that stream's times."""
    stream = result.query.stream
    if not stream or result.query.now or (moment.is_picked and not moment.must_name(stream)):
        return _worded(result, moment)
    text = _worded(result, replace(moment.of(stream), is_picked=True))
    if not moment.view.others or (result.doubt == "unwatched" and result.unwatched):
        return text
    return re.sub(r"^(?:Yes\. |No\. )?", lambda verdict: f"{verdict[0]}In {stream}: ", text)


def as_read(query: Query, moment: Moment) -> str:
    if not query.stream or not moment.view.others:
        return paraphrase(query, moment.when)
    return paraphrase(query, moment.of(query.stream).when, f"in {query.stream}")


def _worded(result: Result, moment: Moment) -> str:
    if result.cues and not result.within and result.unmet == result.cues[-1].query.scene:
        return worded(result.cues[-1], moment)
    if result.within:
        (cue,) = result.cues
        answers = zip(cue.quotes, result.within, strict=True)
        return spaced(*(f"{cue_of(q, cue, moment)} {worded(each, moment)}" for q, each in answers))
    if result.query.says:
        guessed = (cue_of(cue.quotes[0], cue, moment) for cue in result.cues if cue.closest)
        return spaced(*guessed, worded_speech(result, moment))
    return _Wording(result, moment).text()


def at(moment: Moment, stream: str, time: float) -> str:
    """ "at 1:20", with the video's name if it is another."""
    return f"at {moment.cite(Evidence(stream, time, time))}"


def offering(query: Query, moment: Moment) -> str:
    return f'You can ask: "{as_read(query, moment)}"'


def lead_in(result: Result, moment: Moment) -> str:
    """What goes before the model's words on a frame: when that was, unless it is now."""
    seen, query = result.frame, result.query
    if not seen or (query.now and not result.hits):
        return f"In {seen.stream}: " if seen and moment.must_name(seen.stream) else ""
    away = f"{be(query.who)} not here now. " if query.now else ""
    cues = "".join(f"{cue_of(cue.quotes[-1], cue, moment)} " for cue in result.cues)
    return f"{cues}{away}{capitalised(at(moment, seen.stream, seen.time))}: "


def only_a_guess(result: Result, moment: Moment) -> str:
    return f"But that is a guess: I cannot make it out. {offering(_nearest(result), moment)}"


class _Wording:
    def __init__(self, result: Result, moment: Moment) -> None:
        self.result, self.query, self.moment = result, result.query, moment
        self.window = window_of(result.query, moment.when)
        seen = result.frame if result.query.now else None
        self.here = f"in {seen.stream}" if seen and moment.must_name(seen.stream) else ""
        """The stream of the present frame, unless it goes without saying."""

    def text(self) -> str:
        result, query = self.result, self.query
        if result.doubt == "unwatched" and result.unwatched:
            return spaced(
                f"I cannot tell: {missed(result.unwatched, self.moment)}", self._last_seen()
            )
        if result.doubt:
            return spaced(self._doubt(), offering(_nearest(result), self.moment))
        if query.shows and not (result.unmet and not result.unmet.shows):
            return self._shown()
        is_denied = result.unmet or not result.value
        verdict = ("No." if is_denied else "Yes.") if query.asks == "whether" or query.guess else ""
        if query.now and result.pictures:
            return spaced(worded_across(result, verdict), self._last_seen())
        if query.now:
            return spaced(verdict, worded_now(result, self.here), self._last_seen())
        if result.unmet:
            return spaced(verdict, self._unmet(result.unmet))
        if query.asks == "what" and not query.move and result.frame:
            return f"The best match is {at(self.moment, result.frame.stream, result.frame.time)}."
        if query.asks == "rank":
            return spaced(verdict, self._rank())
        if query.asks == "gap":
            return self._gap()
        return spaced(verdict, self._names() if query.asks_for_names else self._visits())

    def _doubt(self) -> str:
        query, seen = self.query, self.result.frame
        shown = filled(query.shows or "", query.all_names)
        match self.result.doubt:
            case "unwatched":
                return "I cannot tell: I have no footage of that time."
            case "unnamed":
                return (
                    "I cannot tell: of a stranger I know only when and where they were in view. "
                    'Name them first, as in "Stranger 1 is Pete".'
                )
            case "uncounted":
                return "I cannot tell: I count people and those you have named, not other things."
            case "unmeasured" if query.asks == "why":
                return f"I may have seen {shown}, but I cannot tell why."
            case "unmeasured":
                return "I cannot tell: I time and count who is in view, not what they do."
            case "likeness" if query.now and seen:
                return spaced(
                    *whereabouts(seen, unsure=seen.unsure, here=self.here), self._last_seen()
                )
            case "likeness":
                return "I cannot tell: the sightings that would settle it are too faint or brief."
        if query.asks == "whether" and not query.anchors:
            return f"I cannot tell whether the picture shows {shown}."
        return "I cannot tell from the picture."

    def _shown(self) -> str:
        """The outcome of a look."""
        result, query, seen = self.result, self.query, self.result.frame
        is_here = query.now and not result.hits
        shown = _as_seen(query, past=not is_here)
        when = self.here if is_here or not seen else at(self.moment, seen.stream, seen.time)
        if result.unmet:
            where = self.here if query.who or not result.pictures else ""
            seeing = "do not see" if is_here else "did not see"
            return sentence("No, I", seeing, shown, self.window, where)
        if query.asks == "who":
            return sentence(
                "Most likely",
                joined([name or STRANGER for name in result.names]) + ("," if when else ""),
                when,
            )
        if query.asks == "what":
            return sentence("The best match is", when or "the present picture")
        return sentence(
            "Yes," if query.asks == "whether" else "",
            "I can see" if is_here else "I saw",
            shown,
            when,
        )

    def _last_seen(self) -> str:
        hits = [hit for hit in self.result.hits if hit.frames]
        return spaced(
            *(
                f"{hit.name} is in {hit.stream}."
                if hit.ongoing and self.query.stream not in {None, hit.stream}
                else f"I last saw {hit.name} {at(self.moment, hit.stream, _time_of(hit, -1))}."
                for hit in hits
            )
        )

    def _unmet(self, scene: Scene) -> str:
        count = self.result.value or 0
        if self.query.asks == "rank" and not scene.names:
            return f"I saw only {count:g} of those you have named."
        period = window_of(
            Query(asks="who", start=self.query.start, end=self.query.end), self.moment.when
        )
        if self.query.asks == "gap" and count:
            return sentence(
                be(self.query.who, past=True), "away only", times_in_words(count), period
            )
        if count:
            return sentence(
                capitalised(event_of(scene.but(nth=None))), "only", times_in_words(count), period
            )
        if scene.who == self.query.who and not (scene.edge or scene.move):
            return self._not_seen(scene, self.window if not self.query.during else period)
        return self._not_seen(scene, period)

    def _not_seen(self, scene: Scene, window: str) -> str:
        if scene.nobody:
            return sentence("The picture was never empty", window)
        if scene.again:
            deed = "come back"
        elif scene.edge:
            deed = "come in" if scene.edge == "arrives" else "leave"
        elif scene.move:
            deed = f"do {scene.move if scene.move in scene.names else 'a move that I know'}"
        else:
            deed = ""
        who = subject_of(scene, "anyone")
        return sentence(
            "I did not see" if window else "I have not seen", who, deed, state_of(scene), window
        )

    def _visits(self) -> str:
        query, hits = self.query, self.result.hits
        if not hits:
            return self._not_seen(query, self.window)
        if query.move:
            return self._moves()
        names = () if query.needs_anyone else query.who or query.without
        who = joined(names) or capitalised(subject_of(query))
        state = state_of(query)
        was = spaced(who, "were" if names[1:] else "was")
        doing = spaced(who, done_by(query.but(at_most=None), plural=bool(names[1:])))
        first, last = hits[0], hits[-1]
        if query.asks == "how_long":
            pick = extreme_of(query) and f"at the {extreme_of(query)}, {self._cited(hits)}"
            length = length_in_words(self.result.value or 0) + (" in all" if len(hits) > 1 else "")
            which = f"the {ordinal(query.nth)} time" if query.nth else ""
            return sentence(was, state or "in view", "for", length, pick or which, self.window)
        if query.asks == "how_often" or bounds_of(query.but(throughout=False)):
            amount = (
                f"for {length_in_words(self.result.seconds)}"
                if query.by == "time"
                else times_in_words(self.result.visits)
            )
            return sentence(doing, amount, self.window)
        if query.asks == "where" and (seen := self.result.frame):
            return sentence(
                whereabouts(seen, [query.who[0]], past=True)[0][:-1] + ",",
                at(self.moment, seen.stream, seen.time),
            )
        if query.edge:
            times = [self._at(hit, -(query.edge == "leaves")) for hit in hits[-_LISTED:]]
            ago = self._ago(last, -(query.edge == "leaves"))
            return sentence(doing, self._lead(), joined(times) + ago)
        if query.nth == -1 and last.ongoing:
            return sentence(
                be(names or [who]),
                spaced(state, self._place(last)) or "here",
                f"now, since {self.moment.of(last.stream).when(last.start)}",
            )
        if query.nth in {1, -1}:
            when = self._at(first, min(query.nth, 0)) + self._ago(first, -1)
            return sentence(was, ordinal(query.nth), "seen", state, when)
        return sentence(doing, self._lead(), self._cited(hits[-_LISTED:]))

    def _moves(self) -> str:
        hits = self.result.hits
        if self.query.asks == "how_often":
            moves = [hit.move for hit in hits]
            told = [f"{move} {times_in_words(moves.count(move))}" for move in dict.fromkeys(moves)]
            return sentence(
                "I saw",
                joined(self.query.who),
                "do" if self.query.who else "",
                joined(told),
                self.window,
            )
        if self.query.asks == "how_long":
            return sentence("That took", length_in_words(self.result.value or 0))
        told = [
            f"{hit.name or 'someone'} did {hit.move} {self._at(hit)}" for hit in hits[-_LISTED:]
        ]
        text = spaced(f"Of {len(hits)} in all," if len(hits) > _LISTED else "", joined(told))
        return sentence(text if hits[0].name else capitalised(text))

    def _names(self) -> str:
        result, query = self.result, self.query
        names = [name or _unknown(result) for name in result.names]
        is_plural = bool(names[1:] or result.strangers[1:] or result.distinct > 1)
        if query.nth and not query.who:
            return self._rank()
        if not names and query.at_most == 0:
            return sentence(
                "Everyone I know", done_by(query.but(at_most=None), of_others=True), self.window
            )
        deed = spaced(done_by(query, plural=is_plural, of_others=True), bounds_of(query))
        if not names:
            return sentence(_nobody(query), deed, self.window)
        if query.move and query.at_most != 0 and query.asks != "how_many":
            return self._moves()
        is_one = query.nearest or (query.edge and len(result.hits) == 1)
        when = (
            self._at(result.hits[0], -(query.edge == "leaves")) + ("," if self.window else "")
            if is_one and result.hits
            else ""
        )
        text = sentence(
            joined(names) if result.names[0] else capitalised(joined(names)),
            deed,
            when,
            self.window,
        )
        if query.asks != "how_many":
            return text
        if None not in result.names or (query.start is not None and query.start == query.end):
            return f"{result.value:g}. {text}"
        are_told_apart = len(result.strangers) == result.distinct
        return f"{'About' if are_told_apart else 'At least'} {result.value:g}. {text}"

    def _rank(self) -> str:
        result, query = self.result, self.query
        if not result.names:
            return self._not_seen(query, self.window)
        if not query.by:
            query = query.but(
                by="earliest" if (query.nth or 1) > 0 else "latest", nth=abs(query.nth or 1)
            )

        def figure(name: str | None) -> str:
            measure = result.measures[name]
            if query.by == "visits":
                return times_in_words(measure) if measure else "never"
            if query.by == "time":
                return length_in_words(measure) if measure else "no time"
            stream = result.streams[name]
            if (
                query.nth
                and {result.streams[each] for each in result.names} != {stream}
                and name in result.names
            ):
                return f"at {self.moment.of(stream).when(measure)}"  # They are level.
            return at(self.moment, stream, measure)

        if query.nth is None:
            joint = ", then " if query.by in {"earliest", "latest"} else ", "
            return sentence(joint.join(f"{name} ({figure(name)})" for name in result.names))
        winners = joined([name or STRANGER for name in result.names])
        deed = rank_of(query, plural=bool(result.names[1:]))
        text = spaced(winners if result.names[0] else capitalised(winners), deed, self.window)
        text += f"{',' if query.by in {'earliest', 'latest'} else ':'} {figure(result.names[0])}"
        others = [name for name in result.measures if name and name not in result.names]
        if len(query.among) == 2 and others and query.by in {"time", "visits"}:
            lead = abs(round(result.measures[result.names[0]]) - round(result.measures[others[0]]))
            text += f", against {figure(others[0])} for {others[0]}"
            if query.by == "time":
                text += f", a difference of {length_in_words(lead)}"
        elif result.names == (None,) and others:
            text += f". Of those I know it was {others[0]}, {figure(others[0])}"
        return sentence(text)

    def _gap(self) -> str:
        query, hits = self.query, self.result.hits
        if not hits:
            return sentence(
                joined(query.who), "have" if query.who[1:] else "has", "not been away", self.window
            )
        length, (hit,) = length_in_words(hits[0].seconds), hits
        if not query.who:
            return sentence(capitalised(length), "passed,", self._cited(hits))
        if hit.ongoing:
            return sentence(be(query.who, past=True), "last seen", length, "ago")
        return sentence(be(query.who, past=True), "away for", f"{length},", self._cited(hits))

    def _lead(self) -> str:
        count = len(self.result.hits)
        return f"{count} times, most recently" if count > _LISTED else ""

    def _ago(self, hit: Hit, frame: int) -> str:
        """For the last time that something happened by this stream's clock."""
        shift = self.moment.view.shifts.get(hit.stream)
        if self.query.nth != -1 or shift is None or self.moment.is_over:
            return ""
        return f", {length_in_words(self.moment.present - _time_of(hit, frame) - shift)} ago"

    def _cited(self, hits: tuple[Hit, ...]) -> str:
        cited = [self._cite(hit.evidence) for hit in hits]
        if len({hit.stream for hit in hits}) > 1 and not self._is_of_all():
            is_bare = [not self.moment.must_name(hit.stream) for hit in hits]
            own = f" in {self.moment.view.stream.name}"
            cited = [text + own * bare for text, bare in zip(cited, is_bare, strict=True)]
        return "at " + joined(cited)

    def _at(self, hit: Hit, frame: int = 0) -> str:
        time = _time_of(hit, frame)
        return f"at {self._cite(Evidence(hit.stream, time, time))}"

    def _cite(self, evidence: Evidence) -> str:
        shift = self.moment.view.shifts.get(evidence.stream)
        if self._is_of_all() and shift is not None and self.moment.view.stream.epoch is not None:
            return self.moment.when(evidence.start + shift, evidence.end + shift)
        return self.moment.cite(evidence)

    def _place(self, hit: Hit) -> str:
        return f"in {hit.stream}" * (self.moment.must_name(hit.stream) and not self._is_of_all())

    def _is_of_all(self) -> bool:
        """An absence is from every camera, and so in none."""
        query = self.query
        return query.asks == "gap" or not (query.who or query.needs_anyone or query.move)


def _unknown(result: Result) -> str:
    least, most = result.distinct, len(result.strangers)
    count = f"{least} or more" if most > least else least if least > 1 else None
    labels = labels_of(result.strangers) if most >= least else ""
    kind = "others" if result.names[0] else "people"
    return spaced(f"{count} {kind} I don't know" if count else STRANGER, labels)


def _time_of(hit: Hit, frame: int) -> float:
    return hit.frames[-1].last if frame else hit.start


def _nobody(query: Query) -> str:
    if query.among:
        return f"Neither {joined(query.among, 'nor')}"
    others = tuple(name for name in query.besides if name not in query.who)
    return (
        "No stranger"
        if query.strangers
        else subject_of(Scene(besides=others, strangers=query.strangers), "Nobody")
    )


def _as_seen(query: Query, *, past: bool) -> str:
    """The caption, or for "{Tom} grey" the clause "that Tom is grey"."""
    subject, _, state = (query.shows or "").rpartition(" ")
    if subject.endswith("}") and "ADJ" in words.lemmas(state) and not words.is_gerund(state):
        return f"that {be(query.who, past=past)} {state}"
    return filled(query.shows or "", query.all_names)


def _nearest(result: Result) -> Query:
    """The question nearest to a declined one that has a good chance of an answer."""
    query = result.query
    if result.doubt in {"unmeasured", "uncounted"} and query.asks != "why":
        return Query(
            asks="whether", who=query.who, shows=query.shows, now=query.now, stream=query.stream
        )
    if result.doubt == "likeness" and query.now:
        return Query(asks="who", now=query.asks == "whether")
    subject = (query.who or query.without)[:1]
    return Query(asks="when", who=subject) if subject else Query(asks="who")
