"""A snapshot of a world's entities, which loading restores after the scripts have started."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import replace
from pathlib import PurePath

from footlight.core.fields import schema_of
from footlight.scene.components import Component, PrefabComponent
from footlight.scene.prefab_system import PrefabSystem
from footlight.scene.properties import Properties
from footlight.scene.scripts import Attachment, ScriptEntry, Scripts
from footlight.scene.world import ROOT, World


class EntitySnapshot:
    def __init__(self, world: World) -> None:
        self._world, store = world, world.store
        rows = store.descendants(ROOT)
        self._places = {world.ids[r]: (world.names[r], world.ids[store.parent(r)]) for r in rows}
        """Names and parents' ids, by id, in hierarchy order."""
        self._components: dict[type[Component], dict[int, Component]] = {
            kind: {world.ids[r]: c for r in rows if (c := table.get(r)) is not None}
            for kind, table in world.tables.items()
        }
        self._unknown = {world.ids[row]: dict(data) for row, data in world.unknown.items()}
        self._environment = world.environment

    def include(self, ids: Container[int]) -> None:
        """Add these entities as they are now, each only if the snapshot has its parent."""
        world = self._world
        for row in world.store.descendants(ROOT):
            id, parent = world.ids[row], world.ids[world.store.parent(row)]
            if id in ids and (not parent or parent in self._places):
                self._places[id] = world.names[row], parent
                for kind, table in world.tables.items():
                    if (component := table.get(row)) is not None:
                        self._components[kind][id] = component

    def restore_hierarchy(self) -> None:
        """Give the world these entities and no others, with their names, parents and order."""
        world, uses = self._world, self._components[PrefabComponent]
        children: dict[int, list[int]] = {}
        for id, (name, parent_id) in self._places.items():
            parent = world.rows[parent_id] if parent_id else ROOT
            if (row := world.rows.get(id)) is None:
                row = world.create(name, parent, id)
                for by_id in self._components.values():
                    if id in by_id:
                        world.set(row, by_id[id])
            elif world.store.parent(row) != parent:
                world.set_parent(row, parent)
            if world.names[row] != name:
                world.rename(row, name)
            if world.get(row, PrefabComponent) != uses.get(id):
                self._set(row, PrefabComponent, uses.get(id))
            if id in uses:
                world.system(PrefabSystem).fill_pending()
            children.setdefault(parent_id, []).append(id)
        for id in [id for id in world.rows if id not in self._places]:
            if id in world.rows:
                world.destroy(world.rows[id])
        for parent_id, ids in children.items():
            parent = world.rows.get(parent_id, ROOT)
            rows = [world.rows[id] for id in ids if id in world.rows]
            for row in rows if rows != world.store.children(parent) else ():
                world.set_parent(row, parent)
        for id, scripts in self._components[Scripts].items():
            if id in world.rows and isinstance(scripts, Scripts):
                self._restore_scripts(world.rows[id], scripts.entries)
        for row in list(world.scripts.attached):
            if world.ids[row] not in self._components[Scripts]:
                world.scripts.remove(row)

    def restore_components(self, unsaved: Mapping[int, Container[str]]) -> None:
        """Set every component but `scripts`. The `unsaved` fields, by id, stay as they are."""
        world = self._world
        world.environment = self._environment
        for kind, saved in self._components.items():
            for id, row in list(world.rows.items()) if kind is not Scripts else ():
                now, component = world.get(row, kind), saved.get(id)
                if kind is Properties:
                    component = self._with_unsaved_properties(row, component)
                elif now and component and id in unsaved:
                    fields = (f for f in schema_of(kind) if f"{kind.key}.{f.key}" in unsaved[id])
                    kept = {field.name: getattr(now, field.name) for field in fields}
                    component = replace(component, **kept)
                if now != component:
                    self._set(row, kind, component)
        for id, data in self._unknown.items():
            if not id or id in world.rows:
                world.unknown[world.rows.get(id, ROOT)] = data

    def entry(self, attachment: Attachment) -> ScriptEntry | None:
        """Return a script's saved entry, once the hierarchy has been restored."""
        scripts = self._components[Scripts].get(self._world.ids[attachment.row])
        attached = self._world.scripts.attached[attachment.row]
        if not isinstance(scripts, Scripts) or len(scripts.entries) != len(attached):
            return None
        return scripts.entries[attached.index(attachment)]

    def _restore_scripts(self, row: int, entries: Iterable[ScriptEntry]) -> None:
        """Keep the scripts that a start has attached again, which name their files in full."""
        table = self._world.scripts
        present, attached = list(table.attached.get(row, ())), []
        for entry in entries:
            attached.append(next((a for a in present if _same_script(a.entry, entry)), entry))
            if isinstance(attached[-1], Attachment):
                present.remove(attached[-1])
        table.attached[row] = [
            a if isinstance(a, Attachment) else Attachment(row, a) for a in attached
        ]
        for attachment in present:
            table.removed(attachment)
        for attachment, given in zip(table.attached[row], attached, strict=True):
            if attachment is not given:
                table.added(attachment)

    def _with_unsaved_properties(self, row: int, saved: Component | None) -> Properties | None:
        slots = self._world.properties.slots.get(row, {})
        entries = dict(saved.entries) if isinstance(saved, Properties) else {}
        entries |= {
            id: s.current() for id, s in slots.items() if s.live and not s.live.options.saved
        }
        return Properties(entries) if entries else None

    def _set(self, row: int, kind: type[Component], component: Component | None) -> None:
        if component is None:
            self._world.tables[kind].remove(row)
        else:
            self._world.set(row, component)


def _same_script(one: ScriptEntry, other: ScriptEntry) -> bool:
    files = {(PurePath(entry.path).name, entry.header) for entry in (one, other)}
    return len(files) == 1 and (one.class_name, one.enabled) == (other.class_name, other.enabled)
