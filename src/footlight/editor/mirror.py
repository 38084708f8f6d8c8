"""The current tab's document as a world in the editing engine, which draws it."""

from footlight.api.scene import Scene
from footlight.assets.prefab import Prefab
from footlight.core.diagnostics import Diagnostics
from footlight.core.garbage import collection_paused
from footlight.editor.expanded import ExpandedTree
from footlight.editor.live import LiveTree
from footlight.editor.references import placed_children
from footlight.editor.tab import Tab
from footlight.editor.tree import TOP
from footlight.engine.engine import Engine
from footlight.scene.prefab_system import PrefabSystem
from footlight.scripting.catalog import Catalog


class Mirror:
    """Only one tab has a world at a time, so the others cost no more than their data."""

    tree: LiveTree
    expanded: ExpandedTree
    _version: int
    """The library's, when the children of uses were last arranged."""

    def __init__(self, engine: Engine, catalog: Catalog, tab: Tab) -> None:
        self._engine, self._catalog, self._tab = engine, catalog, tab
        self._build(tab.document.prefab(), 0)

    def refresh(self) -> None:
        """Build the world again for other component types, or if a fault names an outdated line."""
        tab, engine = self._tab, self._engine
        misplaced = self._relocations != tab.relocations and any(
            fault.file in (*self._names, tab.name, "") for fault in engine.report
        )
        if misplaced or self._component_types != engine.components:
            self.close()
            self._build(tab.document.reread(tab.name), tab.relocations)
        elif self._version != engine.library.version:
            # An edit of a prefab may have taken away the part that an entity lay under.
            self._version, document = engine.library.version, tab.document
            for use in [self.tree.world.ids[row] for row in self.tree.world.instances]:
                if use in document and any(placed_children(document.components(use))):
                    self.tree.arrange(use, document.children(use))

    def read_scripts(self) -> None:
        """Have the catalog read the scene's scripts, for their faults and their property types."""
        self.scripts_changed = False
        self._catalog.forget()
        attached = self.tree.world.scripts.attached.values()
        entries = (item.entry for items in attached for item in items if item.entry.path)
        for entry in {(e.path, e.header, e.class_name): e for e in entries}.values():
            self._catalog.schema(entry)

    def close(self) -> None:
        self._tab.document.mirror = None
        self.tree.close()
        self.tree.world.properties.register((), Diagnostics())

    @collection_paused()
    def _build(self, prefab: Prefab, relocations: int) -> None:
        engine, tab = self._engine, self._tab
        self._relocations, self._names = relocations, {tab.name, tab.document.file}
        engine.load(scene := Scene.with_registry(engine))
        self._component_types, self._version = dict(engine.components), engine.library.version
        # What prefabs expand to must never take an id that the document may give out.
        scene.world.next_id = tab.part_ids.highest + 1
        scene.world.system(PrefabSystem).assign_ids = tab.part_ids.assign
        self.tree = tab.document.mirror = LiveTree(scene.world, engine.report, tab.name)
        self.expanded = ExpandedTree(tab.document, self.tree)
        self.tree.change(TOP, {}, prefab.settings)
        self.tree.fill(prefab.entities)
        self.scripts_changed = True
        for event in scene.world.scripts.added, scene.world.scripts.removed:
            event.add(lambda _: setattr(self, "scripts_changed", True))
