"""The edits that take a document from one version of its file to the next."""

from collections.abc import Iterator, Sequence

import numpy as np

from footlight.assets import matching
from footlight.assets.prefab import Prefab, mentioned_ids
from footlight.assets.scene_diff import NEW, SceneDiff
from footlight.assets.scene_file import SceneFile, compare, parse_scene
from footlight.assets.scene_source import SceneText
from footlight.editor.document import SceneDocument, numbered
from footlight.editor.edits import Edit, Insert, Remove, Rename, SetComponents
from footlight.editor.tree import TOP


def replacing_edits(document: SceneDocument, text: str, file: str) -> tuple[list[Edit], SceneText]:
    """Return the edits that replace all that a document holds with a text, and its new source."""
    other = SceneDocument(text, file)
    prefab = other.prefab()
    edits: list[Edit] = [Remove(id) for id in reversed(document.children(TOP))]
    edits += (Insert(node, TOP, index) for index, node in enumerate(prefab.entities))
    document.reserved_ids |= {*other.reserved_ids, *other.walk()}
    return [*edits, SetComponents(TOP, prefab.settings)], other.source


def updating_edits(
    document: SceneDocument, held: str, text: str, file: str
) -> tuple[list[Edit], SceneText]:
    """Like `replacing_edits`, but only for what differs from `held`, which the document holds."""
    old = document.source.read
    old = old if old.text == held else parse_scene(held, file, old)
    new = parse_scene(text, file, old)
    if not isinstance(new, SceneFile):
        return replacing_edits(document, text, file)
    diff, old_ids = compare(old, new), [*document.walk()]
    ids = np.array([*old_ids, 0], np.int64)[diff.sources]
    changed = [diff.pairs[number] for number in diff.changed]
    named = [id for _, node in changed for id in mentioned_ids(node.components)]
    named += mentioned_ids(new.settings)
    # An id that the file now gives or names may be one that the document chose for another entity.
    if np.isin(named, ids[new.ids == 0]).any() or any(
        node.id != was.id if was else node.id and node.id in document for was, node in changed
    ):
        return replacing_edits(document, text, file)
    document.reserved_ids.update(named, (node.id for _, node in changed if node.id))
    for number in np.flatnonzero(diff.sources == NEW).tolist():
        ids[number] = new.ids[number] or document.new_id()
    edits = [*_edits(new, diff, old_ids, ids.tolist()), SetComponents(TOP, new.settings)]
    return edits, SceneText(new, ids.tolist())


def _edits(
    new: SceneFile, diff: SceneDiff, old_ids: Sequence[int], ids: Sequence[int]
) -> Iterator[Edit]:
    """An entity that has moved is removed and inserted again, with its descendants."""
    places = {
        children[index]: (TOP if parent == matching.TOP else ids[parent], index)
        for parent, children, misplaced in diff.reorderings
        for index in misplaced
    }
    tops, inserted = list[int](), set[int]()
    for number in sorted(places):
        if number not in inserted:
            tops.append(number)
            inserted.update(range(number, number + new.outline["size"][number]))
    yield from (Remove(old_ids[number]) for number in diff.removed)
    yield from (Remove(ids[number]) for number in places if diff.sources[number] != NEW)
    numbers = sorted({*inserted, *diff.pairs}) if inserted else []
    own = iter([ids[number] for number in numbers])
    trees = tuple([numbered(node, lambda _: next(own)) for node in new.subset(numbers).entities])
    nodes = dict(zip(numbers, Prefab(trees).walk(), strict=True))
    yield from (Insert(nodes[number], *places[number]) for number in tops)
    for number in diff.changed:
        if number not in inserted:
            node = diff.pairs[number][1]
            yield from (Rename(ids[number], node.name), SetComponents(ids[number], node.components))
