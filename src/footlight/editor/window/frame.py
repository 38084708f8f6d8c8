"""The Frame panel: the last frame's views, passes, batches, render targets and timings."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from weakref import WeakKeyDictionary

from imgui_bundle import imgui

from footlight.editor.window import gui, theme
from footlight.editor.window.shell import Shell
from footlight.editor.window.targets import PICTURE_PIXELS, TargetPictures
from footlight.render.graph import RenderPass
from footlight.render.renderer import Renderer
from footlight.render.statistics import StageCost
from footlight.scene.view import View

MAX_NAMED = 50


class FramePanel:
    def __init__(self, shell: Shell, redraw: Callable[[], None]) -> None:
        self._shell, self._editor, self._redraw = shell, shell.editor, redraw
        self._pictures: WeakKeyDictionary[Renderer, TargetPictures] = WeakKeyDictionary()
        self._breaks: dict[str, list[int]] = {}
        self._explained: object = None
        self._view = 0
        """Which of the frame's views has its passes and targets shown."""

    def hidden(self) -> None:
        self._editor.engine.renderer.explain = False

    def after_drawing(self) -> None:
        renderer = self._editor.engine.renderer
        if renderer.explain:
            if renderer not in self._pictures:
                self._pictures[renderer] = TargetPictures(renderer)
            self._pictures[renderer].take(renderer, self._view)

    def draw(self) -> None:
        renderer = self._editor.engine.renderer
        if not renderer.explain:
            renderer.explain = self._shell.busy = True
            self._redraw()
        stats = renderer.statistics
        counts = (
            f"{stats.draw_calls:,} draws    {stats.instances:,} instances    "
            f"{stats.triangles:,} triangles    {stats.pass_changes:,} pass changes    "
            f"{stats.visible:,} entities in view    {stats.lights:,} lights"
        )
        gui.write(counts, wrap=True)
        third = imgui.get_content_region_avail().x / 3
        for title, part in {
            "Views and passes": self._passes,
            "Why draws did not batch": self._batches,
            "Targets": self._targets,
        }.items():
            imgui.begin_child(title, (0 if title == "Targets" else third, 0))
            imgui.separator_text(title)
            part(renderer)
            imgui.end_child()
            imgui.same_line()
        imgui.new_line()

    def _passes(self, renderer: Renderer) -> None:
        stages, drawn = renderer.statistics.stages, renderer.views.drawn
        for index, (view, passes, _) in enumerate(drawn):
            if drawn[1:]:
                own = sum(cost.draw_calls for cost in stages if cost.view == index)
                title = f"{self._title(view)}  {view.size[0]}×{view.size[1]}, {own:,} draws"
                if imgui.selectable(f"{gui.plain(title)}###view {index}", index == self._view)[0]:
                    self._view = index
                    self._redraw()
            if index == min(self._view, len(drawn) - 1):
                costs = {(c.pipeline, c.stage): c for c in stages if c.view == index}
                self._view_passes(renderer, passes, costs)

    def _view_passes(
        self,
        renderer: Renderer,
        passes: Sequence[RenderPass],
        costs: dict[tuple[str, str], StageCost],
    ) -> None:
        listed, switches = [each for each in passes if each.listed], renderer.options.switches
        for number, each in enumerate(listed):
            key, main = (each.pipeline, each.name), each.pipeline in ("", listed[0].pipeline)
            name = each.name if main else f"{each.pipeline}: {each.name}"
            on = switches.get(key, each.enabled)
            if imgui.checkbox(f"{gui.plain(name)}##{number}", on)[0]:
                switches[key] = not on
                self._redraw()
            reads, writes = (", ".join(names) or "nothing" for names in (each.reads, each.writes))
            gui.tip(f"Reads {reads}; writes {writes}")
            if (cost := costs.get(key)) is not None:
                text = f"{cost.draw_calls:,} draws  {cost.seconds * 1000:6.2f} ms "
                with gui.font(self._shell.fonts.code):
                    gui.right_aligned(imgui.calc_text_size(text).x)
                    gui.write(text, theme.FAINT)
                gui.tip("CPU time to submit the pass")

    def _title(self, view: View) -> str:
        return self._editor.live.label(view.id) if view.id else "Viewport"

    def _batches(self, renderer: Renderer) -> None:
        editor = self._editor
        if renderer.statistics is not self._explained:
            self._explained, self._breaks = renderer.statistics, defaultdict(list)
            for id, why in renderer.statistics.breaks:
                self._breaks[why] += [id] if id else []
        for why, ids in sorted(self._breaks.items(), key=lambda pair: -len(pair[1])):
            if ids and imgui.tree_node(f"{len(ids):,} × {why}###{why}"):
                for number, id in enumerate(ids[:MAX_NAMED]):
                    if imgui.selectable(f"{gui.plain(editor.live.label(id))}##{number}", False)[0]:
                        self._shell.defer(editor.select, [id])
                imgui.tree_pop()

    def _targets(self, renderer: Renderer) -> None:
        side = gui.em(8)
        columns = max(int(imgui.get_content_region_avail().x / (side + gui.em(0.5))), 1)
        pictures = self._pictures.get(renderer)
        for number, (title, copy) in enumerate(pictures.by_title.items() if pictures else ()):
            if number % columns:
                imgui.same_line()
            imgui.begin_group()
            width, height = (side * pixels / PICTURE_PIXELS for pixels in copy.size)
            gui.picture(copy.colors[0].name, (width, height))
            gui.write(
                "\n".join(gui.shortened(line, side) for line in title.split("\n")), theme.FAINT
            )
            imgui.end_group()
            if imgui.begin_item_tooltip():
                gui.picture(copy.colors[0].name, (width * 3, height * 3))
                gui.write(title)
                imgui.end_tooltip()
