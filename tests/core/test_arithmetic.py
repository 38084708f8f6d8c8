import math
import random

import pytest

from footlight.core.arithmetic import calculate


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("3-3", 0),
        ("2*pi", math.tau),
        (" 90 / 4 ", 22.5),
        ("(1+2)*3", 9),
        ("1,5*2", 3),
        (",5+.25", 0.75),
        ("1E-3", 0.001),
        ("-2^2", -4),
        ("2^3^2", 512),
        ("2**-1*4", 2),
        ("8/2/2-1-1", 0),
        ("2*-3", -6),
        ("370%360", 10),
        ("sqrt(2)^2+cos(60)", 2.5),
        ("\u22123\u00d72", -6),
    ],
)
def test_values(text, value):
    assert calculate(text) == pytest.approx(value)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "missing"),
        ("3-", "missing"),
        ("(1", r"\) is missing"),
        ("1)", "operator"),
        ("1,2,3", "operator"),
        ("1/0", "zero"),
        ("9^9^9^9", "large"),
        ("1e999", "large"),
        ("nan", "not a number"),
        ("__import__('os')", "not a number"),
        ("sqrt(-1)", "domain|negative"),
        ("(" * 300, "200 characters"),
    ],
)
def test_refusals(text, cause):
    with pytest.raises(ValueError, match=cause):
        calculate(text)


def test_any_text_gives_a_finite_number_or_a_refusal():
    chance, accepted = random.Random(1), 0
    words = [*"0129+-*/^%().,e ", "pi", "sqrt", "round", "1e308"]
    for _ in range(5000):
        try:
            value = calculate("".join(chance.choices(words, k=chance.randint(1, 8))))
        except ValueError:
            continue
        assert type(value) is float and math.isfinite(value)
        accepted += 1
    assert accepted > 100
