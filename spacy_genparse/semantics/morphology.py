"""The lemmas that an English word might have. The lexicon keeps those that exist."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

ANY_POS = ""

# The parts of speech, an ending, and what may stand in its place in the lemma.
_ENDINGS = [
    ("nv", "s", [""]),
    ("nv", "es", [""]),
    ("nv", "ies", ["y"]),
    ("n", "ves", ["f", "fe"]),
    ("n", "men", ["man"]),
    ("n", "i", ["us"]),
    ("n", "a", ["um", "on"]),
    ("n", "ae", ["a"]),
    ("n", "ices", ["ex", "ix"]),
    ("n", "ses", ["sis"]),
    ("v", "ed", ["e", ""]),
    ("v", "ied", ["y"]),
    ("v", "cked", ["c"]),
    ("v", "ing", ["e", ""]),
    ("v", "ying", ["ie"]),
    ("v", "cking", ["c"]),
    ("a", "er", ["e", ""]),
    ("a", "est", ["e", ""]),
    ("a", "ier", ["y"]),
    ("a", "iest", ["y"]),
    ("a", "ly", ["", "le", "l", "e"]),
    ("a", "ily", ["y"]),
    ("a", "ally", [""]),
]
_DOUBLED = re.compile(r"(.*([^aeiou]))\2(ed|ing|er|est)")
# A stem like "plan" would double its last letter before a vowel, so "planed" is not its form.
_DOUBLES = re.compile(r"[^aeiou]+[aeiou][bdgmnpt]")
_IRREGULAR_NOUNS = {"feet": "foot", "geese": "goose", "lice": "louse", "oxen": "ox"}
_BEFORE_BASE = frozenset("to will would shall should can could may might must do does did".split())
_BEFORE_PASSIVE = frozenset("am is are be been being 's 're 'm get gets getting".split())
_AMERICAN = [
    (re.compile(r"([iy])s(e|ation|er)$"), r"\1z\2"),
    (re.compile(r"(?<=..)our"), "or"),
    (re.compile(r"([tb])re$"), r"\1er"),
    (re.compile(r"ence$"), "ense"),
]
# Each group is a verb and its irregular forms.
_IRREGULAR_VERBS = """
arise arose arisen, awake awoke awoken, bear bore borne born, beat beaten, become became,
befall befell befallen, begin began begun, behold beheld, bend bent, bid bade bidden, bind bound,
bite bit bitten, bleed bled, blow blew blown, break broke broken, breed bred, bring brought,
build built, burn burnt, buy bought, catch caught, choose chose chosen, cling clung, come came,
creep crept, deal dealt, dig dug, dive dove, do did done, draw drew drawn, dream dreamt,
drink drank drunk, drive drove driven, dwell dwelt, eat ate eaten, fall fell fallen, feed fed,
feel felt, fight fought, find found, flee fled, fling flung, fly flew flown,
forbid forbade forbidden, foresee foresaw foreseen, forget forgot forgotten,
forgive forgave forgiven, forsake forsook forsaken, freeze froze frozen, get got gotten,
give gave given, go went gone, grind ground, grow grew grown, hang hung, have has had, hear heard,
hide hid hidden, hold held, keep kept, kneel knelt, know knew known, lay laid, lead led,
lean leant, leap leapt, learn learnt, leave left, lend lent, lie lay lain, light lit, lose lost,
make made, mean meant, meet met, mistake mistook mistaken, mow mown, overcome overcame,
overtake overtook overtaken, overthrow overthrew overthrown, pay paid, prove proven,
ride rode ridden, ring rang rung, rise rose risen, run ran, say said, see saw seen, seek sought,
sell sold, send sent, sew sewn, shake shook shaken, shine shone, shoot shot, show shown,
shrink shrank shrunk, sing sang sung, sink sank sunk, sit sat, slay slew slain, sleep slept,
slide slid, sling slung, smell smelt, sow sown, speak spoke spoken, speed sped, spell spelt,
spend spent, spill spilt, spin spun, spit spat, spoil spoilt, spring sprang sprung, stand stood,
steal stole stolen, stick stuck, sting stung, stink stank stunk, strew strewn, stride strode,
strike struck stricken, string strung, strive strove striven, swear swore sworn, sweep swept,
swell swollen, swim swam swum, swing swung, take took taken, teach taught, tear tore torn,
tell told, think thought, throw threw thrown, tread trod trodden, undergo underwent undergone,
understand understood, undertake undertook undertaken, uphold upheld, wake woke woken,
wear wore worn, weave wove woven, weep wept, win won, wind wound, withdraw withdrew withdrawn,
withhold withheld, withstand withstood, wring wrung, write wrote written
"""
_VERB_OF = {
    form: verb for verb, *forms in map(str.split, _IRREGULAR_VERBS.split(",")) for form in forms
}


def possible_lemmas(word: str) -> Iterator[tuple[str, str]]:
    """Lemmas of a lower-case word, likeliest first, each with the parts of speech it may have.

    >>> [lemma for lemma, pos in possible_lemmas("glimmered") if pos == "v"]
    ['glimmere', 'glimmer']
    """
    for lemma, pos in _uninflected(word):
        yield lemma, pos
        for british, american in _AMERICAN:
            if british.search(lemma):
                yield british.sub(american, lemma), pos


def is_base_verb(words: Sequence[str], place: int, properties: Sequence[tuple[str, str]]) -> bool:
    """Whether a word that could be another verb's past, such as "saw" or "found", is not."""
    if words[place].lower() not in _VERB_OF:
        return False
    before = [word.lower() for word in words[:place]]
    if not _BEFORE_BASE.isdisjoint(before[-1:]):
        return True
    is_present = {("TENSE", "pres"), ("PERF", "-")} <= set(properties)
    return is_present and _BEFORE_PASSIVE.isdisjoint(before)


def _uninflected(word: str) -> Iterator[tuple[str, str]]:
    if word in _VERB_OF:
        yield _VERB_OF[word], "v"
    yield word, ANY_POS
    if word in _IRREGULAR_NOUNS:
        yield _IRREGULAR_NOUNS[word], "n"
    for pos, ending, replacements in _ENDINGS:
        if word.endswith(ending) and len(word) > len(ending):
            stem = word.removesuffix(ending)
            would_double = ending in ("ed", "ing", "er", "est") and _DOUBLES.fullmatch(stem)
            yield from ((stem + other, pos) for other in replacements if other or not would_double)
    if doubled := _DOUBLED.fullmatch(word):
        yield doubled[1], "va"
