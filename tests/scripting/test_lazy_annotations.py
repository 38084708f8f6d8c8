"""From Python 3.14, an annotation may name, unquoted, what is defined later or never."""

import sys

import pytest
from saved_games import save_and_load

import footlight as fl

from support import faults, write

pytestmark = pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are lazy from 3.14")

PLUGIN = """
    from typing import ClassVar
    import footlight as fl
    class Spin(fl.Component):
        key = "spin"
        usual: ClassVar[Spin | None] = None
        speed: float = 60.0
        def doubled(self) -> Spin: ...
    def turn(scene: Unknown, dt: Unknown) -> Unknown:
        for entity, spin in scene.each(Spin):
            entity.x += spin.speed * dt
    def setup(engine: Unknown):
        engine.add_component(Spin)
        engine.add_system(turn)
"""
SCRIPT = """
    from dataclasses import dataclass
    from typing import NamedTuple
    import footlight as fl
    total: Unknown = 0
    @dataclass
    class Node:
        value: int
        next: Node | None = None
    class Pair(NamedTuple):
        node: Node
        later: Counter | None = None
    class Counter(fl.Object):
        def on_start(self) -> Unknown:
            self.pair: Pair = Pair(Node(1, Node(2)))
            self.ticks = 0
            self.start_task(self.count(1))
            self.every(0.1, self.tick)
        def tick(self, step: Unknown = 1):
            self.ticks += step
        async def count(self, step: Unknown):
            global total
            def grown(by: Unknown) -> Node:
                return Node(self.pair.node.value + by * 1, self.pair.node)
            for _ in range(100):
                await fl.wait(0.1)
                self.pair = Pair(grown(step))
                total += 1
"""
FILES = {
    "footlight.toml": 'modules = ["spinning.py"]',
    "spinning.py": PLUGIN,
    "counter.py": SCRIPT,
    "main.scene.yaml": "entities:\n- {name: A, transform: {}, spin: {}, scripts: [counter.py]}",
}


def test_they_load_are_saved_and_reload(tmp_path):
    with fl.Engine(write(tmp_path, FILES)) as game:
        game.step(15)
        counter = save_and_load(game).find("A")
        game.step(6)
        assert (counter.pair.node.value, counter.pair.node.next.value, counter.ticks) == (4, 3, 3)
        assert counter.x == pytest.approx(21)
        write(tmp_path, {"counter.py": SCRIPT.replace("+= step", "+= 10 * step")})
        write(tmp_path, {"spinning.py": PLUGIN.replace("+= spin", "-= 1 * spin")})
        game.reload()
        game.step(6)
        assert game.diagnostics == []
        assert (counter.ticks, counter.x) == (13, pytest.approx(15))


@pytest.mark.parametrize("kind", ["Flaot", "Flaot | None", "list[Flaot]"])
def test_a_components_field_needs_a_type_that_is_defined(tmp_path, kind):
    files = FILES | {"spinning.py": PLUGIN.replace("float = 60.0", kind)}
    with fl.Engine(write(tmp_path, files)) as game:
        assert faults(game)[0] == ("spinning.py", 3, "script")
        assert "Flaot" in game.diagnostics[0].message
        assert "is not defined" in game.diagnostics[0].message
