"""Arithmetic as it is typed into a number field."""

import math
import re
from collections.abc import Callable

MAX_CHARACTERS = 200
_TOKEN = re.compile(r"(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:e[-+]?[0-9]+)?|[a-z]+|\*\*|\S")
_CONSTANTS = {"pi": math.pi, "π": math.pi, "tau": math.tau, "e": math.e}
_FUNCTIONS: dict[str, Callable[[float], float]] = {
    "sqrt": math.sqrt,
    "abs": abs,
    "round": lambda x: float(round(x)),
    "floor": lambda x: float(math.floor(x)),
    "ceil": lambda x: float(math.ceil(x)),
    "sin": lambda x: math.sin(math.radians(x)),
    "cos": lambda x: math.cos(math.radians(x)),
    "tan": lambda x: math.tan(math.radians(x)),
}
_OPERATORS: dict[str, tuple[int, Callable[[float, float], float]]] = {
    "+": (1, float.__add__),
    "-": (1, float.__sub__),
    "*": (2, float.__mul__),
    "/": (2, float.__truediv__),
    "%": (2, float.__mod__),
    "^": (4, math.pow),
    "**": (4, math.pow),
}
_SIGN, _POWER = 3, 4
_SPELLINGS = str.maketrans("\u2212\u00d7\u00f7", "-*/")


def calculate(text: str) -> float:
    """Return the value of text such as `(1+2)*pi` or `0,5`, or raise ValueError with the cause."""
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"it has more than {MAX_CHARACTERS} characters")
    tokens = ["", *reversed(_TOKEN.findall(text.lower().translate(_SPELLINGS)))]
    try:
        value = _expression(tokens, 0)
    except ZeroDivisionError:
        raise ValueError("it divides by zero") from None
    except OverflowError:
        value = math.inf
    else:
        if tokens[-1]:
            raise ValueError(f"an operator is missing before {tokens[-1]!r}")
    if not math.isfinite(value):
        raise ValueError("it is too large")
    return value + 0.0


def _expression(tokens: list[str], above: int) -> float:
    """Precedence climbing. The next token is the last."""
    value = _operand(tokens)
    while tokens[-1] in _OPERATORS and _OPERATORS[tokens[-1]][0] > above:
        precedence, operate = _OPERATORS[tokens.pop()]
        value = operate(value, _expression(tokens, _SIGN if precedence == _POWER else precedence))
    return value


def _operand(tokens: list[str]) -> float:
    if not tokens[-1]:
        raise ValueError("a number is missing")
    token = tokens.pop()
    if token in ("+", "-"):
        return _expression(tokens, _SIGN) * (-1 if token == "-" else 1)
    if token == "(":
        value = _expression(tokens, 0)
        if tokens.pop() != ")":
            raise ValueError("a ) is missing")
        return value
    if token in _FUNCTIONS and tokens[-1] == "(":
        return _FUNCTIONS[token](_operand(tokens))
    if token in _CONSTANTS:
        return _CONSTANTS[token]
    if not re.match("[.,]?[0-9]", token):
        raise ValueError(f"{token!r} is not a number")
    return float(token.replace(",", "."))
