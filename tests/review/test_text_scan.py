from hypothesis import given
from hypothesis import strategies as st

from tellwhy.review import text_scan
from tellwhy.settings.responses import folded


@given(st.lists(st.text("abE é’'字", max_size=30), max_size=12), st.text("abe É'字", max_size=5))
def test_it_finds_what_in_finds_wherever_a_chunk_ends(texts, phrase):
    scan = text_scan.TextScan()
    for text in texts:
        scan.add(text)
    whole = text_scan._CHUNK
    try:
        for text_scan._CHUNK in (1, 7, whole):
            for sought in (phrase, *(text[3:12] for text in texts[:2])):
                assert [*scan.holding(sought)] == [folded(sought) in folded(one) for one in texts]
    finally:
        text_scan._CHUNK = whole
