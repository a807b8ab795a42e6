from khichdi import tokenize
from khichdi.text.identities import identity_words, mentions_in


def test_groups_are_found_in_any_script_with_their_places():
    texts = ["", "MUSLIMS aur हिंदुओं", "hindustan ki hindi", "ദളിതർക്ക്", "عورتوں کے حقوق"]
    found = mentions_in(texts)
    assert [[each.identity.group for each in own] for own in found] == [
        [],
        ["Muslim", "Hindu"],
        [],
        ["Dalit"],
        ["women"],
    ]
    assert [texts[1][start:end] for _, start, end in found[1]] == ["MUSLIMS", "हिंदुओं"]


def test_every_listed_word_is_one_token_of_its_own_group():
    identities, words = zip(*((identity, word.rstrip("*")) for identity, word in identity_words()), strict=True)
    assert all(len(tokenize(word)) == 1 for word in words)
    assert tuple(own[0].identity for own in mentions_in(words)) == identities
