"""The lifecycle that all languages share: create all, resolve all, then start all, in order."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from footlight.api.registry import Registry
from footlight.api.scene import Scene
from footlight.assets.library import Library
from footlight.assets.prefab import Node
from footlight.assets.project import ProjectSettings
from footlight.scene.input import Action
from footlight.scene.prefabs import component_data
from footlight.scene.scripts import Attachment, StartLog
from footlight.scripting.doriax.session import Session
from footlight.scripting.faults import ScriptErrors
from footlight.scripting.language import Language, language_of
from footlight.scripting.python import Python
from footlight.timing.scheduler import Scheduler


class ScriptHost:
    """An engine's scripts. It runs one scene at a time."""

    def __init__(self, library: Library, settings: ProjectSettings, *, starts: bool) -> None:
        """Unless it `starts` scripts, it only runs and reloads the project's `modules`."""
        self._library, self._starts = library, starts
        self.faults = ScriptErrors(library)
        self.python = Python(library, settings, self.faults)
        self.languages: dict[str, Language] = {"python": self.python}
        self.classes: dict[tuple[str, str], type] = {}
        """Those that Python has attached as objects, in any scene so far, by path and name."""
        self.suppressed: list[Exception] = []
        """What scripts have raised while a saved game was being loaded."""
        self._finders: dict[int, dict[Attachment, None]] = {}
        """By entity id, the scripts whose start looked it up."""
        self._session = Session(library, settings)
        self._pending: dict[Attachment, None] = {}
        self.started: dict[Attachment, None] = {}
        self._failed: dict[Attachment, None] = {}
        self._waiting: dict[int, dict[Attachment, None]] = {}
        """By entity id, the scripts whose references to it have led nowhere so far."""
        self._closing = False
        self.initial_actions: dict[str, Action] = {}
        """The input's actions as the scene's first starts left them."""

    def run_modules(self, engine: Registry) -> None:
        """Run the project's `modules`, and call the `setup` of each with the engine."""
        self.python.run_modules(engine)

    def begin(
        self,
        scene: Scene,
        first: Iterable[Attachment] | None = None,
        former_start: Callable[[Attachment], StartLog] | None = None,
    ) -> None:
        """Start a scene's scripts, and from now on those that are added to it.

        Loading a saved game starts only the `first`, and tells what each start did before.
        """
        self._former_start = former_start
        self._scene, world = scene, scene.world
        self._session.begin(scene)
        for language in self.languages.values():
            language.begin(scene)
        world.send_errors_to(self._report)
        self._pending |= dict.fromkeys(self._attachments() if first is None else first)
        world.scripts.added.add(self._pending.setdefault, self)
        world.scripts.edited.add(self.apply, self)
        world.scripts.removed.add(self._stop, self)
        world.destroying.add(self._stop_row, self)
        world.toggled.add(self._toggled, self)
        world.flush.add(self._start_pending, self)
        world.events.shutdown.add(lambda: setattr(self, "_closing", True), self)
        self._start_pending()
        self.python.register_properties()
        self.initial_actions = dict(world.runtime.input.actions)

    def start_the_rest(self) -> None:
        """Start those that `begin` left out, and resolve every reference anew."""
        self._former_start = None
        for attachment in list(self.started):
            self._resolve(attachment)
        waiting = (item for item in self._attachments() if item.running is None)
        self._pending |= dict.fromkeys(item for item in waiting if item not in self._failed)
        self._start_pending()

    def _report(self, error: Exception) -> None:
        (self.suppressed.append if self._scene.world.runtime.loading else self.faults)(error)

    def _attachments(self) -> Iterator[Attachment]:
        world = self._scene.world
        for row in world.store.descendants(0):
            yield from world.scripts.attached.get(row, ())

    def update(self, dt: float) -> None:
        """Runs each frame after `on_update`."""
        self._start_pending()

    def reloaded(self) -> None:
        """Take up changed code, and try again the scripts that could not start."""
        self.faults.withdraw_running()
        jobs = self._scene.world.system(Scheduler).jobs
        earlier = set(jobs)
        for language in list(self.languages.values()):
            language.reload([item for item in self.started if item.running is language])
        for row in self._scene.world.disabled:  # New code has subscribed anew.
            self._toggled(row)
        for job in jobs.keys() - earlier:
            if job.owner in self._scene.world.disabled:
                job.hold()
        self._pending |= self._failed
        self._failed.clear()
        self._start_pending()
        for id in list(self._waiting):
            self._resolve_again(id)
        self.python.register_properties()

    def end(self) -> None:
        """Stop the scene's scripts in the order in which they started, those in C++ last.

        Python's `on_destroy` comes before any has stopped, so that it can save the whole game.
        """
        world = self._scene.world
        world.flush.remove(self)
        for attachment in list(self.started):
            if attachment.running is self.python:
                self.python.notify_of_end(attachment)
        while world.runtime.when_started:
            world.system(Scheduler).call(world.runtime.when_started.pop(0))
        cpp = self.languages.get("cpp")
        for attachment in sorted([*self.started, *self._failed], key=lambda a: a.running is cpp):
            self._stop(attachment)
        for language in self.languages.values():
            language.end()
            if self._closing:
                language.close()
        for event in (world.scripts.added, world.scripts.edited, world.scripts.removed):
            event.remove(self)
        world.destroying.remove(self)
        world.toggled.remove(self)
        world.events.shutdown.remove(self)
        world.send_errors_to(None)
        self._pending.clear()
        self._waiting.clear()
        self._finders.clear()
        self.classes |= world.scripts.classes

    def _start_pending(self) -> None:
        if not self._starts:
            self._pending.clear()
        if not self._pending:
            return
        entries = ((attachment, attachment.entry) for attachment in self._pending)
        batch = [item for item, entry in entries if entry.enabled and (entry.path or entry.header)]
        self._pending.clear()
        ids = [self._scene.world.ids[attachment.row] for attachment in batch if self._waiting]
        for attachment in batch:
            self._failed[attachment] = None
        for attachment in batch:
            if attachment in self._failed:  # Else a file that ran before has destroyed it.
                self._create(attachment)
        self.python.register_properties()
        for attachment in batch:
            self._resolve(attachment)
        for attachment in batch:
            if attachment.running is not None:
                self.started[attachment] = None
                self._start(attachment)
        for attachment in batch:
            if attachment.running is not None and attachment.running.finish(attachment):
                self._resolve(attachment)
        for id in ids:
            self._resolve_again(id)

    def _start(self, attachment: Attachment) -> None:
        if self._former_start is not None:
            attachment.start_log = self._former_start(attachment)
            self._resolve(attachment)  # An earlier start may have made what it refers to.
        world, row = self._scene.world, attachment.row
        began_disabled = row in world.disabled
        if (runtime := world.runtime).probe is None:
            attachment.running.start(attachment)
        else:
            with runtime.span("scripts", attachment.running.class_name(attachment)):
                attachment.running.start(attachment)
        if row in world.disabled:
            self._toggled(row)
            if began_disabled:  # The timers that it has set wait for the entity too.
                world.system(Scheduler).toggled(row)
        if (log := attachment.start_log) is not None and attachment.running is not None:
            for id in log.found - log.made.keys():
                self._finders.setdefault(id, {})[attachment] = None

    def _toggled(self, row: int) -> None:
        world = self._scene.world
        for attachment in world.scripts.attached.get(row, ()):
            if attachment in self.started:
                attachment.running.suspend(attachment, row in world.disabled)

    def _keep_for_finders(self, row: int) -> None:
        """Remember a doomed entity for the starts that found it: loading runs those again."""
        world = self._scene.world
        if finders := self._finders.pop(id := world.ids[row], None):
            with suppress(ValueError):  # A script holds what its field cannot.
                node = Node(world.names[row], component_data(world, row), id=id)
                for log in filter(None, (finder.start_log for finder in finders)):
                    log.destroyed[id] = world.ids[world.store.parent(row)], node

    def _create(self, attachment: Attachment) -> None:
        entry = attachment.entry
        with self.faults.of(attachment, entry.where):
            known = (entry.path, entry.class_name) in self._scene.world.scripts.classes
            language = self.python if known else self.language(language_of(entry))
            language.create(attachment)
            attachment.running = language
            self._failed.pop(attachment, None)

    def language(self, name: str) -> Language:
        """Return `python`, `lua` or `cpp`, loading it if need be."""
        if name not in self.languages:
            if name == "lua":
                from footlight.scripting.lua.language import Lua

                self.languages[name] = Lua(self._library, self.faults, self._session)
            else:
                from footlight.scripting.cpp.language import Cpp

                self.languages[name] = Cpp(self._library, self.faults, self._session)
            self.languages[name].begin(self._scene)
        return self.languages[name]

    def _resolve(self, attachment: Attachment) -> None:
        if attachment.running is not None:
            with self.faults.of((attachment, "references"), attachment.entry.where):
                for id in attachment.running.resolve(attachment):
                    self._waiting.setdefault(id, {})[attachment] = None

    def _resolve_again(self, id: int) -> None:
        for attachment in self._waiting.pop(id, ()):
            self._resolve(attachment)

    def apply(self, attachment: Attachment) -> None:
        """Give a running script the properties of its entry."""
        if attachment.running is not None:
            with self.faults.of(attachment, attachment.entry.where):
                attachment.running.apply(attachment)
            self._resolve(attachment)

    def _stop_row(self, row: int) -> None:
        if self._finders:
            self._keep_for_finders(row)
        if attached := self._scene.world.scripts.attached.get(row):
            for attachment in list(attached):
                self._stop(attachment)

    def _stop(self, attachment: Attachment) -> None:
        started = attachment in self.started
        for table in (self._pending, self._failed, self.started):
            table.pop(attachment, None)
        for owner in (attachment, (attachment, "references"), (attachment, "reload")):
            self.faults.disown(owner)
        for id in attachment.start_log.found if attachment.start_log else ():
            self._finders.get(id, {}).pop(attachment, None)
        language, attachment.running = attachment.running, None
        if language is not None:
            language.made.pop(attachment, None)
            language.stop(attachment, started)
