from hypothesis import given
from hypothesis import strategies as st

from fewer.reports.figures.lettering import labels, one_line, text_width, wrapped

PIECES = [
    "Serum creatinine ",
    "at the first visit ",
    "入院時の収縮期血圧",
    "_",
    "1",
    "2",
    " ",
    "\n",
    " #1",
]
names = st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join)


@given(st.lists(names, unique=True, max_size=12), st.integers(60, 200))
def test_labels_fit_and_differ(given_names, room):
    short = labels(given_names, room)
    assert len(set(short)) == len(given_names)
    assert all(text_width(label) <= room + 1e-6 for label in short)


def test_a_label_keeps_the_word_that_differs():
    names = [f"Serum creatinine at the {nth} visit in the morning" for nth in ("first", "second")]
    first, second, short = labels([*names, "age"], 110)
    assert "first" in first and "second" in second and short == "age"


@given(names, st.integers(30, 200))
def test_wrapping_fits_and_loses_nothing(name, room):
    lines = wrapped(name, room, most=1000)
    assert all(text_width(line) <= room + 1e-6 for line in lines)
    assert "".join(lines).replace(" ", "") == one_line(name).replace(" ", "")
