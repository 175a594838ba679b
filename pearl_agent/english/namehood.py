"""Whether a word that stands where a name could is one: "This is lily", but "This is laggy"."""

import re

from pearl_agent.english import words
from pearl_agent.english.spelling import slips_of
from pearl_agent.english.words import is_ordinary, lemmas

WORD_NAMES = words.listed(
    """ace amber amir angel april archer aria art ash august autumn bailey baker bandit basil bean
    bear belle ben berry beth bill billy biscuit blaze blossom blue bo bob bobby bonnie boots brandy
    brook brown buck bud buddy bunny buster candy carol carter chase cherry chip christian chuck
    clay cliff clover coco cocoa cookie cooper copper coral crystal curly curt daisy dale dalton
    dawn dean derrick destiny dick dirk don dot drew duke dusty earl eve faith fanny fern flora
    fluffy forest frank gene ginger glen grace grant guy hank happy harmony harper harry hazel heath
    heather hector holly honey hope hunter iris ivy jack jade jasmine jasper jay jean jenny jimmy
    joe joey john josh joy june ken king kit kitty lady lance lea lee lily lucky maple marina mark
    martin mason mat matt max may melody mike miles misty mocha molly morgan muffin nick noodle norm
    olive opal pat patch patty peach peanut pearl peg penny pepper peter pickle pip poppy precious
    prince princess pumpkin randy ray reed rex rich rick river rob robin rocky rod rose rosemary
    ruby rusty sage sally sandy savannah scarlet scout shadow sherry sierra sky smoky snowy socks
    spike spot star sterling stormy sue summer sunny tab teddy terry theodore tiger toby tofu tom
    tommy tony victor viola violet wade walker warren will willow wolf woody"""
)
"""Names of people and pets that are also ordinary words."""

_VERDICTS = words.listed(
    """amazing art awesome bad beautiful blind boring brilliant chaos cool correct crap crazy deaf
    done enough excellent false fantastic fine fire food footage fun funny garbage gold good great
    heaven hell important incorrect junk life love magic news nice nonsense odd perfect private
    progress right rubbish sad silly sorry strange stuff stupid terrible torture trash true urgent
    video water weird work wrong"""
)
_SLANG = words.listed(
    """blurry bogus bollocks bonkers bs buggy bullshit crappy creepy cringe dodgy dope fab fake
    fubar glitchy gross iffy janky laggy lame legit lit lmao meh messed mid naff nsfw nuts omg rad
    shit shite sketchy sucky sus wack wonky wtf yuck"""
)
_TERMS = words.listed(
    """ai asl bsl cctv csv gif hd hdr html jpeg jpg json mp4 offline offscreen online onscreen pdf
    png tv uhd wifi"""
)
_PEOPLES = words.listed(
    """african american arab arabic asian australian brazilian british canadian chinese danish dutch
    egyptian english european french german greek hindi hindu indian irish italian japanese jewish
    korean mexican muslim nigerian norwegian polish portuguese russian scottish spanish swedish
    swiss thai turkish ukrainian vietnamese welsh"""
)
_INFLECTED = re.compile(r"\w{4,}(?:ing|ed|ful|less|ous|able|ible|ness|ity|tion)")
_COINED = re.compile(r"\w{3}(?:[^n]ing|(?:at|i[sz]|[cgkpt]|s[sh])ed|ful|less|ous|ness)$|(.)\1\1")
_LONG = 7
"""A shorter word is one slip away from too many others."""


def is_a_remark(word: str, *, is_capitalised: bool) -> bool:
    """Whether a folded word, alone after "this is" or "he is", comments and does not name."""
    if word in _VERDICTS | _SLANG | _TERMS | _PEOPLES:
        return True
    if word in WORD_NAMES:
        return False
    if is_capitalised:
        return describes(word) and bool(_INFLECTED.fullmatch(word))
    return is_ordinary(word) or _is_coined(word) or _is_mistyped(word)


def describes(word: str) -> bool:
    """Whether the dictionary has it as an adjective, an adverb or a participle."""
    parts = lemmas(word)
    is_participle = parts.get("VERB", word) != word and not word.endswith("s")
    return word not in WORD_NAMES and (is_participle or bool(parts.keys() & {"ADJ", "ADV"}))


def _is_coined(word: str) -> bool:
    """ "pixelated" and "sooo", which the dictionary lacks."""
    return bool(_COINED.search(word))


def _is_mistyped(word: str) -> bool:
    meant = slips_of(word) if len(word) > 4 else set()
    return bool(meant & _VERDICTS) or (len(word) >= _LONG and any(map(describes, meant)))
