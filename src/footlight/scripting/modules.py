"""A project's Python files, run afresh for each engine so that engines share no globals."""

import builtins
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from footlight.assets.files import File
from footlight.assets.library import Library


class Modules:
    """Files import their neighbours, and the project's top-level files, as modules do."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._loaded: dict[File, ModuleType] = {}
        self._builtins = vars(builtins) | {"__import__": self._import}

    def load(self, file: File) -> ModuleType:
        """Return a file's module, running it first if need be. Its exceptions pass through."""
        if file in self._loaded:
            return self._loaded[file]
        main = sys.modules["__main__"]
        if file.path == _path_of(main):
            return main
        name = file.name.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        module = self._loaded[file] = ModuleType(name)
        path = str(file.path / file.member)
        vars(module).update(__file__=path, __builtins__=self._builtins, __footlight_file__=file)
        # Dataclasses and the like look a class's module up by name while it is being defined.
        borrowed = sys.modules.setdefault(name, module) is module
        try:
            exec(compile(self._library.read(file), path, "exec", dont_inherit=True), vars(module))
        except BaseException:
            del self._loaded[file]
            raise
        finally:
            if borrowed:
                del sys.modules[name]
        return module

    def _find(self, stem: str) -> ModuleType | None:
        for name in (f"{stem}.py", f"{stem}/__init__.py"):
            file = self._library.find(name, exact=True)
            if file is not None and file.name == name:
                return self.load(file)
        folder = any((root.path / stem).is_dir() for root in self._library.files.roots)
        inside = folder and any(f.name.startswith(f"{stem}/") for f in self._library.listing(".py"))
        return ModuleType(stem.replace("/", ".")) if inside else None

    def _import(
        self,
        name: str,
        globals: Mapping[str, Any] | None = None,
        locals: object = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        importer = (globals or {}).get("__footlight_file__")
        parts = name.split(".") if name else []
        foreign = not level and parts[0] in (*sys.stdlib_module_names, "footlight", "numpy")
        if importer is not None and not foreign:
            own = importer.name.split("/")[: -max(level, 1)]
            for base in [own] if level else [own, []]:
                chain = [self._find("/".join(base + parts[: n + 1])) for n in range(len(parts))]
                modules = [module for module in chain if module] if parts else [ModuleType("")]
                if all(chain):
                    for parent, part, child in zip(modules, parts[1:], modules[1:], strict=False):
                        setattr(parent, part, child)
                    for word in fromlist or ():
                        stem = "/".join([*base, *parts, word])
                        if not hasattr(modules[-1], word) and (inner := self._find(stem)):
                            setattr(modules[-1], word, inner)
                    return modules[-1 if fromlist else 0]
        return builtins.__import__(name, globals, None, fromlist or (), level)


def _path_of(module: ModuleType) -> Path | None:
    file = getattr(module, "__file__", None)
    return Path(file).resolve() if file else None
