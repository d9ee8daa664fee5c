"""The default analyzer, which has no twin in scikit-learn."""

import unicodedata
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dask_mlfs as mlfs


def terms(*documents, **options):
    vectorizer = mlfs.TextVectorizer(**options)
    counts = vectorizer.fit_transform(list(documents)).sum(axis=0)
    assert len(set(vectorizer.terms_)) == len(counts)
    return Counter(dict(zip(vectorizer.terms_, counts.tolist(), strict=True)))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("C, C++, C# or R?", "c c++ c# or r"),
        (".NET (ASP.NET), C#.NET and Node.js.", ".net asp.net c# .net and node.js"),
        ("c++11 c#4 a+b page#top #tag +1", "c++ 11 c# 4 a b page top tag 1"),
        ("wait...what? It ended.Another f(x).y 3.14", "wait what it ended another f x y 3.14"),
        ("किसान आंदोलन।", "किसान आंदोलन"),
        ("我要退款。iPhone坏", "我 要 退 款 我要 要退 退款 iphone 坏"),
        ("ｺｰﾋｰ", "コ ー ヒ ー コー ーヒ ヒー"),
        ("สวัสดี", "ส วั ส ดี สวัส วัสด"),
        ("한국어 사전", "한국어 사전"),
        ("İSTANBUL ΟΔΟΣ Straße", "istanbul οδος straße"),
        ("\uff23\uff0b\uff0b \ufb01ne so\xadft zero\u200bwidth", "c++ fine soft zero width"),
        ("می\u200cخواهم", "میخواهم"),
    ],
)
def test_words_in_any_script(text, expected):
    assert terms(text) == Counter(expected.split())


@settings(max_examples=200)
@given(st.text("aAéÅñệ한국がパか ेिक.+#", min_size=1), st.booleans())
def test_composed_and_decomposed_text_give_the_same_terms(text, pieces):
    composed, decomposed = (
        terms(unicodedata.normalize(form, f"z {text}"), pieces=pieces) for form in ("NFC", "NFD")
    )
    assert composed == decomposed


@given(st.lists(st.text("abcä", min_size=1, max_size=9), min_size=1))
def test_pieces_are_the_windows_of_each_padded_word(words):
    expected = Counter(words)
    for padded in (f"<{word}>" for word in words if len(word) > 2):
        for start in range(len(padded) - 3):
            piece = f"*{padded[start : start + 4]}*"
            expected[piece.replace("*<", "").replace(">*", "")] += 1
    assert terms(" ".join(words), pieces=True) == expected


@settings(max_examples=200)
@given(st.lists(st.text() | st.text("a.+#* 中\u0301\ufdfa!"), min_size=1))
def test_a_document_has_the_same_terms_in_any_company(documents):
    options = {"pieces": True, "ngram_range": (1, 2)}
    documents = [f"{each} z" for each in documents]
    apart = sum((terms(each, **options) for each in documents), Counter())
    assert terms(*documents, **options) == apart


def test_symbols_count_only_beside_pieces():
    assert terms("ok?! 👍🏽") == {"ok": 1}
    assert terms("ok?! 👍🏽", pieces=True) == {"ok": 1, "?": 1, "!": 1, "👍": 1}


def test_pairs_do_not_span_text_with_no_spaces():
    found = terms("new york 纽约 city hall", ngram_range=(1, 2))
    assert {term for term in found if " " in term} == {"new york", "city hall"}


def test_stop_words_are_normalized_and_take_their_pieces_along():
    found = terms("CAFÉ 的话 tea", stop_words=["Cafe\u0301", "的"], pieces=True)
    assert set(found) == {"话", "的话", "tea", "tea*", "*tea"}


def test_a_pattern_replaces_the_rule_for_words():
    assert terms("E-Mail #Tag ＃tag", token_pattern=r"[#\w-]+") == {"e-mail": 1, "#tag": 2}
    assert terms("a b,a,b", token_pattern="[^,]+", ngram_range=(1, 2))["a b"] == 2
