"""Hindi and romanised Urdu, roughly rewritten in Urdu's script, in which no open set has a row.

The result is often misspelled, but mostly in letters that sound alike, which the sound key merges.
"""

import unicodedata
from functools import cache

import regex


def _pairs(rules: str) -> dict[str, str]:
    return dict(rule.split(">") for rule in rules.split())


_COMMON = _pairs("""
    यह>یہ ये>یہ वह>وہ वो>وہ न>نہ कि>کہ पे>پہ लिए>لیے hai>ہے hy>ہے h>ہے he>ہے hain>ہیں hn>ہیں k>کے ky>کے me>میں
    mein>میں main>میں mai>میں ye>یہ yeh>یہ wo>وہ woh>وہ na>نہ nahi>نہیں nhi>نہیں nai>نہیں
    b>بھی or>اور ap>آپ sy>سے ny>نے koi>کوئی kya>کیا allah>اللہ maa>ماں ma>ماں bhai>بھائی yar>یار
    bat>بات sath>ساتھ pakistan>پاکستان khan>خان sahab>صاحب tu>تو
""")
# ^ and $ are the word's ends. The longest rule that fits is taken.
_LETTERS = _pairs("""
    क>ک ख>کھ ग>گ घ>گھ च>چ छ>چھ ज>ج झ>جھ ञ>ن ट>ٹ ठ>ٹھ ड>ڈ ढ>ڈھ ण>ن त>ت थ>تھ द>د ध>دھ न>ن प>پ फ>ف ब>ب भ>بھ म>م य>ی र>ر
    ल>ل व>و श>ش ष>ش स>س ह>ہ ड\u093c>ڑ ढ\u093c>ڑھ ज\u093c>ز ख\u093c>خ ग\u093c>غ क\u093c>ق \u093c> \u094d> \u0903>
    अ>ا आ>ا ^आ>آ इ>ئ ^इ>ا ई>ئی ^ई>ای उ>ؤ ^उ>ا ऊ>ؤ ^ऊ>او ए>ئے ^ए>ای ऐ>ای ओ>ؤ ^ओ>او औ>او ऑ>آ ऋ>ر
    \u093e>ا \u093f> \u093f$>ی \u0940>ی \u0941> \u0941$>و \u0942>و \u0943>ر \u0947>ی \u0947$>ے \u0948>ی \u0948$>ے
    \u0949>ا \u094b>و \u094c>و \u0901>ن \u0902>ن \u0901$>ں \u0902$>ں ।>۔
    b>ب c>ک ch>چ chh>چھ d>د f>ف g>گ gh>غ h>ہ j>ج k>ک kh>کھ l>ل m>م n>ن p>پ q>ق r>ر s>س sh>ش t>ت v>و w>و x>کس y>ی z>ز
    bh>بھ dh>دھ jh>جھ ph>پھ rh>ڑھ th>تھ y$>ے ay$>ے ey$>ے on$>وں un$>وں ain$>یں ein$>یں
    a> ^a>ا a$>ا aa>ا ^aa>آ ai>ی ai$>ے au>و e>ی ^e>ای e$>ے ee>ی i> ^i>ا i$>ی ia$>یا wa>وا o>و ^o>او oo>و u> ^u>ا u$>و
""")
_LETTER = regex.compile("|".join(map(regex.escape, sorted(_LETTERS, key=len, reverse=True))))
_DOUBLED = regex.compile(r"([b-df-hj-np-tv-z])\1+|([क-ह])\u094d\2")
_WORD = regex.compile(r"(?<![@#/\w])[a-z\p{Devanagari}]+")


def in_urdu_script(text: str) -> str:
    return _WORD.sub(lambda word: _word(word[0]), unicodedata.normalize("NFD", text.lower()))


@cache
def _word(word: str) -> str:
    single = _DOUBLED.sub(r"\1\2", word)
    return _COMMON.get(word) or _LETTER.sub(lambda found: _LETTERS[found[0]], f"^{single}$").strip("^$")
