"""The words that name a religion, a caste or a gender. Naming a group is not abuse, so no slur is among them.

The list is model-written and not complete. It has Hindi, Urdu, Tamil, Kannada, Malayalam, English, Bengali, Marathi.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from khichdi.text import LATEST_TEXT_RULES
from khichdi.text.scanner import scan
from khichdi.text.tokens import tokenize_all

# By kind and group. A word that ends in * stands for all that start with it.
_WORDS = {
    "religion": {
        "Muslim": """
            muslim* musalman* musalmaan* musulman* muslman* islam islami islamic मुस्लिम* मुसलिम* मुसलमान*
            मुस्लमान* इस्लाम इस्लामी इस्लामिक مسلم مسلمان* اسلام اسلامی முஸ்லிம* முஸ்லீம* இஸ்லாம* ಮುಸ್ಲಿಂ
            ಮುಸ್ಲಿಮ* ಮುಸಲ್ಮಾನ* ಇಸ್ಲಾಂ മുസ്ലിം* മുസ്ലീം* മുസ്ലിങ്ങ* മുസ്ലീങ്ങ* ഇസ്ലാം ഇസ്ലാമി* মুসলিম* মুসলমান*
            ইসলাম ইসলামের""",
        "Hindu": """
            hindu hindus hinduo hinduon hinduism hindukkal hindugalu sanatan sanatani हिंदू हिन्दू हिंदु हिन्दु
            हिंदुओ* हिन्दुओ* हिंदूओ* हिन्दूओ* हिंदूं* सनातन सनातनी ہندو ہندوؤں ہندوں இந்து இந்துக்க* ஹிந்து
            ಹಿಂದೂ ಹಿಂದೂಗಳ* ಹಿಂದುಗಳ* ഹിന്ദു ഹിന്ദുക്ക* হিন্দু হিন্দুরা হিন্দুদের""",
        "Christian": """
            christian* isai isaai ईसाई ईसाइ* इसाई क्रिश्चियन ख्रिश्चन عیسائی* مسیحی* கிறிஸ்தவ* கிறிஸ்துவ*
            ಕ್ರೈಸ್ತ* ಕ್ರಿಶ್ಚಿಯನ* ക്രിസ്ത്യ* ক্রিশ্চান খ্রিস্টান*""",
        "Sikh": "sikhs sikh sikhon sikhism सिख सिखों सिक्ख* शीख سکھ سکھوں சீக்கிய* ಸಿಖ್ സിഖ് শিখ",
        "Buddhist": "buddhist* buddhism bauddh बौद्ध* பௌத்த* ಬೌದ್ಧ* ബുദ്ധമത* বৌদ্ধ*",
        "Jain": "jain jains जैन जैनों ஜைன* ಜೈನ* ജൈന* জৈন",
        "Jewish": "jew jews jewish yahudi* यहूदी यहूदियों یہودی* யூத* ಯಹೂದಿ* ജൂത* ইহুদি*",
        "Shia": "shia shias शिया شیعہ শিয়া",
        "Sunni": "sunnis सुन्नी সুন্নি",
        "Ahmadi": "ahmadi ahmadis ahmadiyya अहमदिया احمدی",
    },
    "caste": {
        "Dalit": "dalit* bahujan दलित* बहुजन دلت தலித* ದಲಿತ* ദളിത* ദലിത* দলিত*",
        "Adivasi": "adivasi* aadivasi* tribal tribals आदिवासी आदिवासि* பழங்குடி* ಆದಿವಾಸಿ* ആദിവാസി* আদিবাসী*",
        "Brahmin": """
            brahmin* brahman brahmano brahmanon iyer iyengar ब्राह्मण* ब्राम्हण* برہمن பிராமண* ஐயர் ಬ್ರಾಹ್ಮಣ*
            ബ്രാഹ്മണ* ব্রাহ্মণ""",
        "other caste": """
            obc kshatriya rajput* jats jaat gurjar gujjar baniya yadavs maratha marathas kayastha jatav
            vanniyar* thevar* devar gounder* nadar nadars lingayat* vokkaliga* kuruba ezhava* nairs ओबीसी
            क्षत्रिय* राजपूत* जाट जाटों गुर्जर बनिया यादवों मराठा कायस्थ जाटव सवर्ण* راجپوت வன்னியர* தேவர்
            கவுண்டர* நாடார* ಲಿಂಗಾಯತ* ಒಕ್ಕಲಿಗ* ಕುರುಬ* ഈഴവ* നായർ কায়স্থ""",
    },
    "gender": {
        "women": """
            woman women womens female females girl girls lady ladies aurat aurate auraten auratein aurato
            auraton mahila* ladki ladkiya ladkiyan ladkiyo ladkiyon larki larkiyan khawateen ponnu ponnunga
            pengal hudugi hudugiyaru pennu penkutti* sthree* mulgi औरत* महिला* लड़की लड़कि* लडकी स्त्री नारी
            मुलगी मुली عورت* خواتین خاتون لڑکی* பெண் பெண்க* பொண்ணு* ಮಹಿಳೆ* ಹೆಣ್ಣು* ಹುಡುಗಿ* സ്ത്രീ* പെൺകുട്ടി*
            പെണ്ണ* মহিলা* নারী* মেয়ে মেয়েরা মেয়েদের""",
        "men": """
            men male males boy boys mard mardo mardon purush ladka ladke ladko ladkon larka aangal huduga
            hudugaru mulga मर्द मर्दो* पुरुष पुरुषों लड़का लड़के लड़कों मुलगा مرد مردوں لڑکا لڑکے ஆண் ஆண்கள*
            ಪುರುಷ* ಗಂಡಸ* ಹುಡುಗ ಹುಡುಗರು പുരുഷ* ആൺകുട്ടി* পুরুষ* ছেলেরা""",
        "transgender": """
            trans transgender* transwoman transwomen kinnar kinnaron thirunangai* ट्रांसजेंडर किन्नर* तृतीयपंथी
            ٹرانسجینڈر திருநங்கை* ಮಂಗಳಮುಖಿ* ട്രാൻസ്ജെൻഡ* রূপান্তরকামী""",
        "gay": "gays lesbian* homosexual* bisexual* queer lgbt* samlaingik समलैंगिक* ஓரினச்சேர்க்கை* ಸಲಿಂಗಿ* സ്വവർഗ* সমকামী*",
    },
}
KINDS = tuple(_WORDS)
_TEXTS_PER_SCAN = 2000


class Identity(NamedTuple):
    kind: str
    group: str


class Mention(NamedTuple):
    """`text[start:end]` is the word as it was written."""

    identity: Identity
    start: int
    end: int


def mentions_in(texts: Sequence[str]) -> list[list[Mention]]:
    """For each text, the words that name a group."""
    found: list[list[Mention]] = [[] for _ in texts]
    for first in range(0, len(texts), _TEXTS_PER_SCAN):
        tokens = scan(texts[first : first + _TEXTS_PER_SCAN], LATEST_TEXT_RULES)
        words = tokens.words.strings()
        identities = {word: identity for word in set(words) if (identity := _identity_of(word))}
        places = np.flatnonzero(np.fromiter(map(identities.__contains__, words), np.bool_, len(words)))
        rows = first + tokens.offsets.searchsorted(places, "right") - 1
        for at, row, span in zip(places.tolist(), rows.tolist(), tokens.spans[places].tolist(), strict=True):
            found[row].append(Mention(identities[words[at]], *span))
    return found


def identity_words() -> Iterator[tuple[Identity, str]]:
    """As they are listed, perhaps with a closing *."""
    for kind, groups in _WORDS.items():
        for group, words in groups.items():
            for word in words.split():
                yield Identity(kind, group), word


@lru_cache(100_000)
def _identity_of(token: str) -> Identity | None:
    wholes, stems, any_stem = _normalised()
    if token in wholes:
        return wholes[token]
    stem = any_stem.match(token)
    return stems[stem[0]] if stem else None


@cache
def _normalised() -> tuple[dict[str, Identity], dict[str, Identity], re.Pattern[str]]:
    wholes: dict[str, Identity] = {}
    stems: dict[str, Identity] = {}
    listed = list(identity_words())
    for (identity, word), [token] in zip(listed, tokenize_all(word.rstrip("*") for _, word in listed), strict=True):
        table = stems if word.endswith("*") else wholes
        table[token] = identity
    return wholes, stems, re.compile("|".join(stems))
