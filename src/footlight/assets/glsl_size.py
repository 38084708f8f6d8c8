"""Refusing GLSL whose macros or expressions are so large that drivers crash on it."""

import re
from collections import Counter
from collections.abc import Iterator

from footlight.assets.program import ShaderSource
from footlight.core.diagnostics import ContentError

# Terms are names and operators. Drivers walk an expression by recursion, and run out of stack.
MAX_STATEMENT_TERMS = 10_000
MAX_TERMS = 2_000_000
_DEFINE = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)(?:\(([\w, \t]*)\))?((?:\\\n|.)*)", re.M)
_TOKEN = re.compile(r"[\d.]+(?:[eE][-+]?\d+)?|\w+|\S|\n")


def check_size(source: ShaderSource) -> None:
    """Raise `ContentError` if a statement or the whole, with macros expanded, passes its limit."""
    macros, line, statement, total = _Macros(source.text), 1, 0, 0
    code = _DEFINE.sub(lambda define: "\n" * define[0].count("\n"), source.text)
    try:
        for token, terms, _ in macros.weigh(code):
            line += token == "\n"
            statement, total = 0 if token in ";{}" else statement + terms, total + terms
            if statement > MAX_STATEMENT_TERMS or total > MAX_TERMS:
                break
        else:
            return
    except RecursionError:
        pass  # Hundreds of macros inside each other.
    message = (
        f"with its macros expanded, this passes {MAX_STATEMENT_TERMS:,} terms in a statement "
        f"or {MAX_TERMS:,} in all"
    )
    raise ContentError(source.locate(line), "limit", message, fix="use functions and loops")


class _Macros:
    def __init__(self, text: str) -> None:
        self._bodies: dict[str, list[tuple[str, str]]] = {}
        for name, parameters, body in _DEFINE.findall(text):
            self._bodies.setdefault(name, []).append((parameters, body))
        self._sizes: dict[str, tuple[int, int]] = {}

    def weigh(self, text: str) -> Iterator[tuple[str, int, int]]:
        """Yield each token, the terms that it adds, and how often the macros around it copy it."""
        copies, called, previous = [1], 1, "("
        for token in _TOKEN.findall(text):
            terms = 0
            if token == "(":
                copies.append(min(copies[-1] * called, MAX_TERMS))
            elif token == ")" and copies[1:]:
                copies.pop()
            elif token[0].isalpha() or token[0] == "_":
                terms, called = self._size(token)
            elif token in "+-*/%&|^<>?" and previous not in "(,":
                terms = 1
            yield token, terms * copies[-1], copies[-1]
            if token != "\n":
                previous, called = token, called if token in self._bodies else 1

    def _size(self, name: str) -> tuple[int, int]:
        """Return how many terms a name expands to, and how often it copies an argument."""
        if name in self._bodies and name not in self._sizes:
            self._sizes[name] = terms, copies = 1, 1  # Inside itself, it is a plain name.
            for parameters, body in self._bodies[name]:
                weighed, uses = list(self.weigh(body)), Counter[str]()
                for token, _, times in weighed:
                    uses[token] += times
                terms = max(terms, sum(added for _, added, _ in weighed))
                copies = max([copies, *(uses[word] for word in re.findall(r"\w+", parameters))])
            self._sizes[name] = min(terms, MAX_TERMS), copies
        return self._sizes.get(name, (1, 1))
