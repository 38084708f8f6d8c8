"""The interface for translators, both built-in and an application's own."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar, cast

from footlight.core.diagnostics import ContentError, Location, is_built_in
from footlight.formats.ogre.diagnostics import ChainedNames, ScriptReport
from footlight.formats.ogre.syntax import Attribute, Object, same_block

__all__ = ["Attribute", "Compiler", "Manager", "Object", "Resource", "Translator"]

T = TypeVar("T")
Translator = Callable[["Compiler", Object], object]
"""Creates what a resolved object describes. Raising `ContentError` skips the object."""
Manager = Callable[[Object], Translator | None]
"""Is called for each object at any depth, and returns its translator or None."""


@dataclass(slots=True, eq=False)
class Resource(Generic[T]):
    """What a script defined, and where."""

    value: T
    origin: Location
    script: str
    """The script whose loading made it; that of `origin` may only be imported."""


Resources = dict[type, dict[str, Resource[Any]]]
NOTHING: Mapping[str, Resource[Any]] = {}


@dataclass(slots=True, eq=False)
class Translation:
    """What translating one top-level block looked up, and what it defined."""

    node: Object
    tested: dict[tuple[type, str], bool] = field(default_factory=dict)
    fetched: dict[tuple[type, str], Resource[Any] | None] = field(default_factory=dict)
    defined: dict[tuple[type, str], Resource[Any]] = field(default_factory=dict)


class Compiler:
    """The translation of one script.

    It records each look-up in earlier scripts, so that the script is translated again only if a
    result changes. A translator must therefore depend on nothing but its node and the compiler.
    """

    def __init__(
        self,
        script: str,
        group: str,
        managers: Sequence[Manager],
        earlier: Resources,
        faults: ScriptReport,
    ) -> None:
        self.group = group
        self.report, self.error, self.warning = faults.add, faults.error, faults.warning
        self.suggest = faults.suggester.fix
        self.defined: Resources = {}
        self.tested: dict[tuple[type, str], bool] = {}
        self.fetched: dict[tuple[type, str], Resource[Any] | None] = {}
        self._script, self._managers, self._earlier = script, managers, earlier
        self._current: Translation | None = None

    def translate_top(self, node: Object, old: Translation | None) -> Translation:
        """Translate a top-level block, or reuse an earlier result that would be the same."""
        self._current = None
        if (
            old is not None
            and same_block(old.node, node)
            and all(self.exists(*key) is was for key, was in old.tested.items())
            and all(self._resource(*key) is was for key, was in old.fetched.items())
        ):
            for (kind, name), resource in old.defined.items():
                self.defined.setdefault(kind, {})[name] = resource
            return old
        self._current = new = Translation(node)
        self.translate(node)
        return new

    def translate(self, node: Object, parent: Object | None = None) -> None:
        """Have the first manager that answers translate a block that lies inside `parent`."""
        if node.abstract:
            return
        node.parent = parent
        # The built-in manager, which is last, always answers.
        translator = next(found for manager in self._managers if (found := manager(node)))
        try:
            translator(self, node)
        except ContentError as error:
            self.report(error.diagnostic)
        except Exception as error:
            if is_built_in(translator):
                raise
            message = f"the translator of {node.keyword} raised {error!r}"
            self.error(node.where, "script", message, fix="correct the block, or its translator")
        finally:
            node.context = None

    def define(self, name: str, resource: T, node: Object, kind: type | None = None) -> T:
        """Give a resource its name among those of its class (or `kind`), and note its origin.

        `library.get(kind, name)` then returns it. Raises `ContentError` if the name is empty or
        taken.
        """
        kind = kind or type(resource)
        if not name:
            fix = f"write {node.keyword} NAME"
            raise ContentError(node.where, "missing-key", f"{node.keyword} needs a name", fix=fix)
        if self.exists(kind, name) and (first := self._resource(kind, name)):
            message = f"{node.keyword} {name!r} is already defined at {first.origin}"
            fix = "rename or remove one; the first stays in use"
            raise ContentError(node.where, "duplicate-name", message, fix=fix)
        made = self.defined.setdefault(kind, {})[name] = Resource(
            resource, node.where, self._script
        )
        if self._current is not None:
            self._current.defined[kind, name] = made
        return resource

    def exists(self, kind: type, name: str) -> bool:
        """Tell whether this script, so far, or an earlier one has defined that."""
        if not (found := name in self.defined.get(kind, NOTHING)):
            found = self.tested[kind, name] = name in self._earlier.get(kind, NOTHING)
        if self._current is not None:
            self._current.tested.setdefault((kind, name), found)
        return found

    def find(self, kind: type[T], name: str) -> T | None:
        """Return what this script, so far, or an earlier one has defined."""
        resource = self._resource(kind, name)
        return cast("T", resource.value) if resource else None

    def missing(self, kind: type, what: str, name: str, where: Location) -> ContentError:
        """Return the error for a reference to something that does not exist by now."""
        known = ChainedNames(self.defined.get(kind, NOTHING), self._earlier.get(kind, NOTHING))
        fix = self.suggest(name, known, "define it above, or in a script that loads earlier")
        return ContentError(where, "missing-asset", f"no {what} {name!r} exists yet", fix=fix)

    def _resource(self, kind: type, name: str) -> Resource[Any] | None:
        if not (found := self.defined.get(kind, NOTHING).get(name)):
            found = self.fetched[kind, name] = self._earlier.get(kind, NOTHING).get(name)
        if self._current is not None:
            self._current.fetched.setdefault((kind, name), found)
        return found
