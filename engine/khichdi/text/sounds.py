"""The sound key: a form of a word that stays the same in nine Indic scripts, in Urdu's, and romanised.

Every letter is first written in ASCII. Passes of replacements then remove what spellings disagree on. The skeleton
goes further and keeps only consonants, which is all that Urdu writes and all that romanised Bengali agrees on.
Saved models hold these forms, so a change here needs a new version of the text rules.
"""

from collections.abc import Sequence
from functools import cache

from khichdi.text.bridge import to_devanagari
from khichdi.text.rewriting import MERGE_DOUBLES, Rewriter, rewriter, rewritten
from khichdi.text.words import Words
from khichdi.text.writing_systems import BLOCK_STARTS, INDIC_CODE_POINTS

# Capitals are sounds that a later pass settles. A is the vowel that a consonant carries unless a sign follows, and V
# the same in the languages that pronounce it at a word's end. "<" takes it back.
_CONSONANTS = """
    क>k ख>k ग>g घ>g ङ>ng च>C छ>C ज>j झ>j ञ>nj ट>t ठ>t ड>d ढ>d ण>n त>t थ>t द>d ध>d न>n ऩ>n प>p फ>p ब>b भ>b म>m
    य>y र>r ऱ>r ल>l ळ>l ऴ>l व>v श>s ष>s स>s ह>h
"""
_VOWELS = """
    अ>a आ>a इ>i ई>i उ>u ऊ>u ऋ>ri ऌ>l ऍ>e ऎ>e ए>e ऐ>ai ऑ>o ऒ>o ओ>o औ>au ऄ>e ॲ>a ॐ>om ऽ>
    \u093e><a \u093f><i \u0940><i \u0941><u \u0942><u \u0943><ri \u0944><ri \u0945><e \u0946><e \u0947><e \u0948><ai
    \u0949><o \u094a><o \u094b><o \u094c><au \u094d>< \u0901>N \u0902>N \u0903> \u093c>
"""
# Letters that do not sound like their Devanagari twins.
_UNLIKE_TWINS = "\u0982>ng \u0d02>M \u0c82>M \u0c02>M ஃ> റ>RV ற>RV য>ZA ଯ>ZV \u09bc>."
# W, Y and H are a consonant or a vowel, by their place.
_URDU = """
    ا>a آ>a ب>bA پ>pA ت>tA ٹ>tA ث>sA ج>jA چ>CA ح>hA خ>kA د>dA ڈ>dA ذ>jA ر>rA ڑ>dA ز>jA ژ>jA س>sA ش>sA ص>sA ض>jA
    ط>tA ظ>jA ع>A غ>gA ف>pA ق>kA ک>kA گ>gA ل>lA م>mA ن>nA ں>N و>W ہ>H ۃ>a ۂ>a ھ> ء> ئ>i ؤ>o ی>Y ے><e ۓ>e
"""

# In a replacement, ^ and $ are the word's ends. [...] is any one of those letters, and _ writes it again.
_ANY_CONSONANT = "bCdgjklmnprstv"
_SCRIPTS = f"""
    A>a V>a A$>$ [{_ANY_CONSONANT}]rA$>_ra$ [{_ANY_CONSONANT}]yA$>_ya$ N>n N$>$ M>n M$>m$ R>r RR>t nR>nt
    Z>y ^Z>^j Z.>y .> ngng>ng njnj>nj jnj>gy
    H>h ^H>^h H$>a$ AH$>a$ W>u ^W>^v AW>u Wa>va AWa>va aW>av ^aW>^u Y>i ^Y>^y AY>i Ya>ya AYa>ya aY>ay ^aY>^i
"""
_LATIN_SPELLINGS = """
    ch>s chh>s cch>s tch>s C>s sh>s zh>l c>k ck>k c[eiy]>s_ q>k x>ks w>v z>j f>p aa>a ee>i ii>i oo>u ttr>t ndr>nt
    [kgjtdpbrlh]h>_ y[bdklmnprst]>i_ tion>sn er$>r$ '>
"""
# Tamil writes one letter for k and g, for t and d, for p and b, and for s, ch and j.
_SOUNDS = """
    g>k d>t b>p j>s m[pb]>np m[kg]>nk m[td]>nt m[sj]>ns h$>$
    ai>e ae>e ei>e ey>e ay$>e$ ayi>e aye>e ye>e ea>i ie>i iy>i yi>i y$>i$ o>u au>u ou>u oe>u
    in$>i$ en$>e$ ein$>e$ ain$>e$ on$>u$ un$>u$
"""
_KEY_VOWELS = "a> ^a>^a a$>a$"
_SKELETON = "[aeiuyh]> ^[aeiu]>^a ^h>^h ^y>^y"
_NORTHERN_SCRIPTS = range(BLOCK_STARTS["Devanagari"], BLOCK_STARTS["Oriya"])


def keys_of(words: Words, *, keep_others: bool = False) -> Words:
    """A token that is no word of these scripts gets an empty key, or else stays as it is."""
    return rewritten(words, _key_rewriter(), keep_others=keep_others)


def skeletons_of(keys: Words) -> Words:
    return rewritten(keys, _skeleton_rewriter())


def sound_keys(tokens: Sequence[str]) -> list[str]:
    return keys_of(Words.of(tokens)).strings()


@cache
def _key_rewriter() -> Rewriter:
    consonants = _pairs(_CONSONANTS)
    vowels = _pairs(_VOWELS)
    letters = {}
    for code in INDIC_CODE_POINTS:
        carried = "A" if code in _NORTHERN_SCRIPTS else "V"
        twins = to_devanagari(chr(code))
        if all(twin in consonants or twin in vowels for twin in twins):
            sounds = [consonants[twin] + carried if twin in consonants else vowels[twin] for twin in twins]
            letters[chr(code)] = "".join(sounds).replace(f"{carried}<", "")
    letters |= _pairs(_UNLIKE_TWINS) | _pairs(_URDU)
    return rewriter(letters, [_SCRIPTS, _LATIN_SPELLINGS, _SOUNDS, MERGE_DOUBLES, _KEY_VOWELS])


@cache
def _skeleton_rewriter() -> Rewriter:
    return rewriter({}, [_SKELETON, MERGE_DOUBLES])


def _pairs(listed: str) -> dict[str, str]:
    return dict(pair.split(">") for pair in listed.split())
