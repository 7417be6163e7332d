import pytest

from fewer import InputError
from fewer.tables import find_column, match_columns

NAMES = ["age", "Age", "swi01", "swi02", "weight, kg", "dose [mg]", "body_mass"]


def test_find_column():
    assert find_column("Age", NAMES) == "Age"
    assert find_column(" Body mass", NAMES) == "body_mass"
    with pytest.raises(InputError, match="could be any of 'age', 'Age'"):
        find_column("AGE", NAMES)
    with pytest.raises(InputError, match=r"no target 'body_mas'\. Did you mean 'body_mass'"):
        find_column("body_mas", NAMES, "target")


@pytest.mark.parametrize(
    ("patterns", "expected"),
    [
        ("SWI*, age", ["swi01", "swi02", "age"]),
        ("age,weight, kg,dose [mg]", ["age", "weight, kg", "dose [mg]"]),
        (["swi0[2]", "swi02,"], ["swi02"]),
        (None, []),
    ],
)
def test_match_columns(patterns, expected):
    assert match_columns(patterns, NAMES, "--only") == expected


def test_a_pattern_must_match():
    with pytest.raises(InputError, match=r"--ignore: .*'oak\*'"):
        match_columns("age,oak*", NAMES, "--ignore")
