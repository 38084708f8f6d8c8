"""Editing a prefab in its own tab never takes other files' overrides to other parts."""

from contextlib import suppress
from pathlib import Path

import pytest
from editor.street import FENCES, painted

from footlight.core.data import resolved
from footlight.editor import commands, sections
from footlight.editor.sections import Part
from footlight.editor.session import Editor


def reorder(editor):
    commands.reparent(editor, [3], 1, before=2)


def rename_parent(editor):
    commands.rename(editor, 1, "Hedge")


def delete_first(editor):
    editor.select([2])
    commands.delete(editor)


def delete_painted(editor):
    editor.select([3])
    commands.delete(editor)


@pytest.fixture
def fence(opened):
    editor = opened(FENCES)
    editor.open(Path("fence.prefab.yaml"))
    return editor


@pytest.mark.parametrize("edit", [reorder, rename_parent, delete_first])
def test_overrides_stay_on_their_parts_at_any_depth(fence, edit):
    before = (fence.root / "main.scene.yaml").read_text("utf-8")
    edit(fence)
    fence.save()
    assert painted(fence.root) == ["builtin:sphere"] * 2
    after = (fence.root / "main.scene.yaml").read_text("utf-8")
    assert after == before.replace("Fence/#2", "3") == fence.tabs[0].document.text()
    assert not any(tab.dirty or tab.changed_on_disk for tab in fence.tabs)
    fence.undo()
    fence.save()
    assert painted(fence.root) == ["builtin:sphere"] * 2


def test_a_save_that_changes_no_named_path_writes_no_other_file(fence):
    commands.create(fence, "Gate", {}, 1)
    fence.save()
    assert (fence.root / "main.scene.yaml").read_text("utf-8") == FENCES["main.scene.yaml"]


def test_the_override_of_a_deleted_part_never_gets_another(fence):
    delete_painted(fence)
    fence.save()
    fence.close_tab()
    fence.open(Path("fence.prefab.yaml"))
    for _ in range(3):
        commands.create(fence, "", {"mesh": {}})
    fence.save()
    assert painted(fence.root) == []


def test_unsaved_overrides_and_those_in_the_history_follow(fence):
    main, prefab = fence.tabs
    fence.switch(main)
    cone = next(id for id in fence.tree.walk() if fence.tree.label(id) == "cone")
    fence.select([cone])
    sections.change(fence, Part("mesh"), "color", "red")
    fence.select([1])
    commands.delete(fence)
    fence.switch(prefab)
    delete_first(fence)
    fence.save()
    fence.switch(main)
    fence.undo()
    assert main.dirty and [*resolved(main.document.components(1))["prefab"]["overrides"]] == [
        "3",
        "4",
    ]
    fence.save()
    assert painted(fence.root) == ["builtin:sphere", "builtin:cone", "builtin:sphere"]


def test_a_recovered_prefab_keeps_its_users_too(project, opened):
    opened(FENCES)
    with suppress(KeyboardInterrupt), Editor(project / "fence.prefab.yaml") as editor:
        delete_first(editor)
        raise KeyboardInterrupt
    editor = opened()
    editor.restore(*editor.leftovers)
    editor.save()
    assert painted(project) == ["builtin:sphere"] * 2
