"""The current tab's document as a world in the editing engine, which draws it."""

from footlight.api.scene import Scene
from footlight.assets.prefab import Prefab
from footlight.assets.scene_file import follow_edit, parse_scene
from footlight.core.diagnostics import Diagnostics
from footlight.core.garbage import collection_paused
from footlight.editor.expanded import ExpandedTree
from footlight.editor.live import LiveTree
from footlight.editor.references import placed_children
from footlight.editor.tab import Tab
from footlight.engine.engine import Engine
from footlight.scene.prefab_system import PrefabSystem
from footlight.scripting.catalog import Catalog


class Mirror:
    """Only one tab has a world at a time, so the others cost no more than their data."""

    tree: LiveTree
    expanded: ExpandedTree
    _relocations: int
    _names: set[str]
    _read: Prefab | None
    """The version of the file in which the faults' lines count now."""
    _version: int
    """The library's, when the children of uses were last arranged."""

    def __init__(self, engine: Engine, catalog: Catalog, tab: Tab) -> None:
        self._engine, self._catalog, self._tab = engine, catalog, tab
        as_read = not (tab.history.revision or tab.relocations)
        self._build(tab.document.prefab(), tab.document.source.read if as_read else None, 0)

    @collection_paused()
    def refresh(self) -> None:
        """Build the world again for other component types, or if a fault cannot follow its line."""
        tab, engine = self._tab, self._engine
        if self._component_types != engine.components or not self._relocate_faults():
            self.close()
            read = parse_scene(tab.document.text(), tab.name)
            self._build(tab.document.with_ids(read), read, tab.relocations)
            read.release()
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

    def _relocate_faults(self) -> bool:
        """Move the faults with their lines, unless one is in data that has been edited since."""
        tab, report, old = self._tab, self._engine.report, self._read
        if self._relocations == tab.relocations:
            return True
        if not (places := [p for p in report.places() if p.file in (*self._names, tab.name, "")]):
            return True
        if old is None or old.where.file != tab.name or not all(p.revision for p in places):
            return False
        self._read = parse_scene(tab.document.text(), tab.name, old)
        follow_edit(old, self._read, report)
        self._relocations = tab.relocations
        return True

    @collection_paused()
    def _build(self, prefab: Prefab, read: Prefab | None, relocations: int) -> None:
        """`read` is the version of the file that all the data came from, if there is one."""
        engine, tab, self._read = self._engine, self._tab, read
        self._relocations, self._names = relocations, {tab.name, tab.document.file}
        engine.load(scene := Scene.with_registry(engine))
        self._component_types, self._version = dict(engine.components), engine.library.version
        # What prefabs expand to must never take an id that the document may give out.
        scene.world.next_id = tab.part_ids.highest + 1
        scene.world.system(PrefabSystem).assign_ids = tab.part_ids.assign
        self.tree = tab.document.mirror = LiveTree(scene.world, engine.report, tab.name)
        self.expanded = ExpandedTree(tab.document, self.tree)
        self.tree.load(prefab, read.where.revision if read else None)
        self.scripts_changed = True
        for event in scene.world.scripts.added, scene.world.scripts.removed:
            event.add(lambda _: setattr(self, "scripts_changed", True))
