import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from scfgkit.plumbing.columns import CodedTexts, delimited_rows
from tests.plumbing.kernels import both_ways

FLOATS = st.floats() | st.floats(0, 1100) | st.floats(0, 2e-4) | st.integers(0, 10**7).map(lambda each: each / 10**4)
ROWS = st.lists(st.tuples(st.integers(-(2**63), 2**63 - 1), st.text(max_size=70), FLOATS, FLOATS), min_size=1)


@given(ROWS)
@example([(0, "", 0.0, -0.0), (10, "é" * 16, 1e-4, 9.9999999e-5), (10**15, "a", 999.999999999999, 999.9999999999999)])
def test_rows_are_as_python_prints_them(rows):
    whole, texts, *floats = map(list, zip(*rows, strict=True))
    columns = [np.array(whole), texts, *map(np.array, floats)]
    with np.errstate(all="ignore"):
        shown = [[repr(float(np.round(each, 12)) + 0) for each in column] for column in floats]
        found = both_ways(lambda: delimited_rows(columns, ",", "<{}>".format))
    assert found == ["".join(map("{},<{}>,{},{}\n".format, whole, texts, *shown))] * 2


@given(st.text("ab \n\t\x0b\x1b\x1c\x01\x85\xa0\u2028é") | st.text().map(lambda text: text.replace("\0", "")))
def test_words_are_as_python_splits_them(text):
    expected = [word for line in text.split("\n") for word in [*line.split(), "\n"]]
    for found in both_ways(lambda: CodedTexts.words_of(f"{text}\n")):
        assert found.tolist() == expected
        assert found.texts == list(dict.fromkeys(expected))
