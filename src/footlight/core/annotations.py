"""Users' annotations, which from Python 3.14 may name, unquoted, what is not yet defined."""

import inspect
import sys
from collections.abc import Callable
from typing import Any, get_type_hints

if sys.version_info >= (3, 14):
    from annotationlib import Format

    def annotations_of(owner: type) -> dict[str, Any]:
        return inspect.get_annotations(owner, format=Format.FORWARDREF)

    def signature_of(function: Callable[..., object]) -> inspect.Signature:
        return inspect.signature(function, annotation_format=Format.FORWARDREF)

    def type_hints_of(owner: type) -> dict[str, Any]:
        return get_type_hints(owner, include_extras=True, format=Format.FORWARDREF)

else:
    annotations_of, signature_of = inspect.get_annotations, inspect.signature

    def type_hints_of(owner: type) -> dict[str, Any]:
        return get_type_hints(owner, include_extras=True)
