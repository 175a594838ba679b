"""A message as queries, if every word of it is accounted for."""

import re
from contextlib import suppress
from dataclasses import replace
from itertools import dropwhile, takewhile

from pydantic import ValidationError

from pearl_agent.english import words
from pearl_agent.english.clauses import Clause, clauses_of, punctuated
from pearl_agent.english.definitions import is_question
from pearl_agent.english.looks import picture_query
from pearl_agent.english.mentions import unknown_names
from pearl_agent.english.options import read_option
from pearl_agent.english.picking import read_by_stream, without_stream
from pearl_agent.english.references import edited, resolved
from pearl_agent.english.saying import END, saying_in, sentences_of
from pearl_agent.english.scenes import ORDINALS, anchor_of
from pearl_agent.english.setting import Earlier, Setting, Unread
from pearl_agent.english.speech import read_awaited, read_speech
from pearl_agent.english.spelling import is_foreign, with_names_mended
from pearl_agent.english.tallies import timeline_query
from pearl_agent.english.tense import is_about_the_past
from pearl_agent.english.timing import Timing, timing_of, with_anchors_placed
from pearl_agent.english.tokens import (
    SPEECH,
    Token,
    Tokens,
    names_of,
    spoken,
    tags_of,
    tokenize,
    written,
)
from pearl_agent.names import labels_in, tidy, with_labels_spelt_out
from pearl_agent.query import ANY_MOVE, ANY_WORDS, Asks, Query, Scene

_MOST_PHRASES = 80
_MOST_QUESTIONS = 4
_AWAITED = "\1"
"""Stands for whoever an earlier question of the message will find. Nobody can be called so."""
_UNKNOWN = {"what": {"something"}, "who": {"someone", "somebody"}}
_OF_TIME = words.listed("now ever just then")
_TIMED: tuple[Asks, ...] = ("when", "how_long", "how_often")


def read_questions(text: str, setting: Setting) -> list[Query]:
    """One query for each question, or none at all. A query may hold names that nobody has.

    In "Who came first, and when did he leave?" the second waits for `setting.answers`.
    """
    return read_by_stream(text, setting, _read_anywhere)


def _read_anywhere(text: str, setting: Setting) -> list[Query]:
    sentences = sentences_of(re.sub(f"[{SPEECH}{END}]", "", text))
    sayings = [saying for each in sentences if (saying := saying_in(each, setting.was_said))]
    if sayings:
        with suppress(Unread):
            return _read_sentences(sentences, setting)
    is_seen = all(saying.may_be_seen for saying in sayings)
    return _read_unspoken(text, setting) if is_seen else []


def _read_sentences(sentences: list[str], setting: Setting) -> list[Query]:
    """A sentence at a time, since free words follow no grammar. Statements go with a question."""
    asking = [s for s in sentences if is_question(s) or saying_in(s, setting.was_said)]
    remarks = [s.rstrip(".!") + "." for s in sentences if s not in asking]
    queries: list[Query] = []
    for sentence in asking:
        for query in read_speech(" ".join([*remarks, sentence]), setting, _read_unspoken):
            is_timed = query.now or query.is_spoken or query.anchors or query.is_windowed
            # "Did someone say stop, and who was there?"
            is_then = (
                queries and queries[-1].says and query.asks in {"who", "what"} and not is_timed
            )
            queries.append(query.but(during=queries[-1].scene) if is_then else query)
        recent = [*filter(None, [queries[-1].who]), *setting.recent]
        setting, remarks = replace(setting, last=Earlier(queries[-1]), recent=recent), []
    if len(queries) > _MOST_QUESTIONS:
        raise Unread
    return list(dict.fromkeys(queries))


def _read_unspoken(text: str, setting: Setting) -> list[Query]:
    text = with_names_mended(with_labels_spelt_out(tidy(text)), setting.names)
    names = [*dict.fromkeys([*setting.names, *labels_in(text)])]
    setting = replace(setting, names=[*names, *unknown_names(text, names)])
    tokens = tokenize(text, setting.names, has_clock=setting.epoch is not None)
    if len(tokens) > _MOST_PHRASES or _is_made_english(text, tokens, setting):
        return []
    for attempt in punctuated(tokens):
        with suppress(Unread, ValidationError):
            return _read(attempt, setting)
    return []


def read_with_options(text: str, options: list[str], setting: Setting) -> Query:
    """A multiple-choice question always gets a query, since its options say what it is after."""
    saying, stream = saying_in(text), None
    if setting.streams[1:]:
        stream, text = without_stream(text, setting)
        setting = setting.within(stream) if stream else setting
    query = next(iter(_read_anywhere(text, setting)), None)
    is_of_words = query and (query.asks == "said" or query.says != ANY_WORDS)
    if saying and not is_of_words:  # "Who is talking?" has options that the picture can settle.
        query = next(iter(_read_unspoken(text, setting)), None)
    if not query or not set(query.all_names) <= set(setting.names):
        query = _roughly(text, setting)
    subjects, query = query.who or query.without, query.but(stream=query.stream or stream)
    query = query.but(options=[read_option(each, setting.names, subjects) for each in options])
    if query.says:
        return query
    if query.asks == "who" and not query.shows and any(each.describes for each in query.options):
        return query.but(shows="someone")  # The options tell subjects apart by their looks.
    if query.asks != "what" or not query.offered:
        return query
    if set(query.offered) & set(setting.moves):
        return query if query.shows or query.anchors else query.but(move=query.move or ANY_MOVE)
    is_a_cast = not any(option.describes for option in query.options)  # "Which rabbit ...?"
    return query.but(asks="who") if is_a_cast and not query.who else query


def read_search(text: str, setting: Setting) -> Query:
    """Words such as "Mira falling over", for a search that is wanted whatever they say."""
    stream, text = without_stream(text, setting)
    setting = setting.within(stream) if stream else setting
    if spoken := read_awaited(text, setting):
        return Query(asks="when", stream=stream, **dict(spoken[0]))
    query = next(iter(_read_unspoken(f"when was there {text}", setting)), None)
    if not query or not set(query.all_names) <= set(setting.names):
        query = _roughly(text, setting).but(now=False)
    return query.but(stream=query.stream or stream)


def read_event(text: str, setting: Setting) -> Scene | None:
    """What a watch waits for: "Mira comes in", "a stranger is with Tom"."""
    text = with_names_mended(tidy(text), setting.names)
    names = [*setting.names, *unknown_names(f"is {text}", setting.names)]
    tokens = [token for token in tokenize(text, names) if token.tag not in ".?"]
    if len(tokens) > _MOST_PHRASES:
        return None
    with suppress(Unread, ValidationError):
        scene = anchor_of(resolved(Clause(tokens), setting), setting, may_be_anyone=True)
        if scene.without and not scene.who and not scene.needs_anyone:
            scene = Scene(who=scene.without, edge="leaves")
        if scene.nobody:
            scene = Scene(edge="leaves")
        return None if scene.nth else scene
    return None


def read_events(text: str, setting: Setting) -> list[Scene]:
    """`read_event`, or else the words that are listened for."""
    return read_awaited(text, setting, is_watch=True) or [
        *filter(None, [read_event(text, setting)])
    ]


def nearest_question(text: str, setting: Setting) -> Query:
    """Something plain that can be answered, as near as may be to words that were not understood."""
    if saying_in(text):
        return Query(asks="said", says=ANY_WORDS, nth=-1)
    tokens = tokenize(with_names_mended(tidy(text), setting.names)[:500], setting.names)
    who = tuple(name for name in names_of(tokens) if name not in setting.moves)[:1]
    timed: list[Asks] = [asks for asks in _TIMED if asks in tags_of(tokens)]
    now = not (timed or is_about_the_past(text))
    if not who:
        return Query(asks="who", now=now)
    return Query(asks="whether" if now else [*timed, _TIMED[0]][0], who=who, now=now)


def _is_made_english(text: str, tokens: Tokens, setting: Setting) -> bool:
    """Whether the speller may have turned another language into words about the picture."""
    free = set(spoken(token for token in tokens if token.tag == "word"))
    typed = words.words_of(text)
    guessed = free - {*typed} - words.LOOKS - words.FUNCTION_WORDS
    opens_in_english = {*typed[:1]} & (words.QUESTION_WORDS | words.AUXILIARIES) - {"was"}
    return bool(guessed) and not opens_in_english and is_foreign(text, setting.names)


def _roughly(text: str, setting: Setting) -> Query:
    """The words as they stand, less those of time, which mean nothing beside one picture."""
    tokens = [token for token in tokenize(text, setting.names) if token.tag not in ".?"]
    try:
        if len(tokens) > _MOST_PHRASES:
            raise Unread
        timing = timing_of(tokens, setting)
    except (Unread, ValidationError):
        timing = Timing(tokens, {}, is_about_the_past(text), is_pinned=False)
    tokens = [token for token in timing.rest if token.tag not in _OF_TIME]
    said, ends = spoken(tokens), [t for t in tokens if t.tag in {"first", "last"}]
    shown = [word for word in said if word not in words.QUESTION_WORDS | words.AUXILIARIES]
    first = "".join(said[:1])
    asks = "who" if first == "who" else "whether" if first in words.AUXILIARIES else "what"
    return Query(
        **with_anchors_placed({**timing.fields, "asks": asks}),
        who=tuple(name for name in names_of(tokens) if name not in setting.moves),
        shows=written(" ".join(shown)) or None,
        question=written(" ".join(said)) or "?",
        now=not timing.is_past,
        nth=ORDINALS[ends[0].tag] if ends and timing.is_past else None,
    )


def _read(tokens: Tokens, setting: Setting) -> list[Query]:
    queries: list[Query] = []
    for clause in clauses_of(tokens):
        query = _query(clause, setting)
        remarked = names_of([token for remark in clause.remarks for token in remark])
        if not set(remarked) <= set(query.all_names) and not _are_plain(clause, setting):
            raise Unread  # A remark about someone else may have been meant to change the question.
        if queries and query.asks in {"who", "what"} and _is_of_the_same_visit(query, queries[-1]):
            query = query.but(during=Scene(who=query.who, nth=queries[-1].nth))
        if query not in queries:
            queries.append(query)
        found: tuple[str, ...] = ()
        if query.asks in {"who", "rank"}:
            found = next(iter(setting.answers[len(queries) - 1 :]), ()) or (_AWAITED,)
        recent = [*filter(None, [query.who or found or query.names]), *setting.recent]
        setting = replace(setting, last=Earlier(query, found), recent=recent)
    if len(queries) > _MOST_QUESTIONS:
        raise Unread
    return list(takewhile(lambda query: _AWAITED not in query.all_names, queries))


def _is_of_the_same_visit(query: Query, last: Query) -> bool:
    """ "When was Mira last here, and who was with her?"."""
    is_timed = query.now or query.nth or query.anchors or query.is_windowed
    return bool(last.nth and query.who and query.who == last.who and not is_timed)


def _query(clause: Clause, setting: Setting) -> Query:
    tokens, last = resolved(clause, setting), setting.last
    if clause.remarks:
        last = next(
            (Earlier(q) for r in reversed(clause.remarks) if (q := _stated(r, setting))), None
        )
        tokens = _with_something_asked(tokens, clause.remarks[-1])
    if last and (query := edited(tokens, last, setting)):
        return query
    return _plain(tokens, setting)


def _plain(tokens: Tokens, setting: Setting) -> Query:
    timing = timing_of(tokens, setting)
    tags = tags_of(timing.rest)
    asides = spoken(token for token in tokens if token.tag == "aside")
    if "not" in tags and {"true", "right"} & set(asides):
        raise Unread  # "Is it true that Tom never left?" wants the opposite yes from "Did he?".
    if "word" not in tags:
        try:
            return timeline_query(timing, setting)
        except Unread:
            if not tags & {"what", "why"} and tags - {"name", "filler", "aside", "ever"}:
                raise
    return picture_query(timing, setting)


def _stated(remark: Tokens, setting: Setting) -> Query | None:
    """What a remark about someone says, as the question whether it is so."""
    with suppress(Unread, ValidationError):
        return _plain(remark, setting) if "name" in tags_of(remark) else None
    return None


def _are_plain(clause: Clause, setting: Setting) -> bool:
    """Whether the remarks only say who is there, as in "Tom has left, so who is here?"."""
    stated = [_stated(remark, setting) for remark in clause.remarks if "name" in tags_of(remark)]
    return all(query and not query.shows for query in stated)


def _with_something_asked(tokens: list[Token], remark: Tokens) -> list[Token]:
    """ "Tom held something. What was it?" as "Tom held what"."""
    said = spoken(token for token in tokens if token.tag not in {"aside", "period"})
    if tags_of(tokens) - {"filler", "aside"} == {"how_long"} and "since" in spoken(remark):
        return [*tokens, *dropwhile(lambda token: token.text != "since", remark)]
    if not (said[2:] in (["it"], ["that"]) and (unknown := _UNKNOWN.get(said[0]))):
        return tokens
    if unknown & set(spoken(remark)):
        return [Token(said[0], (said[0],)) if t.text in unknown else t for t in remark]
    if said[0] == "what" or (said[1] == "was" and "word" in tags_of(remark)):
        raise Unread
    return tokens
