import re

import pytest
from saved_games import SLOT

FILES = {
    "main.scene.yaml": "entities: [{name: Game, transform: {}, scripts: [{path: game.py}]}]",
    "game.py": """
        import footlight as fl
        class Game(fl.Object):
            def on_start(self):
                self.every(0.1, lambda: self.translate(x=1))
                self.after(0.2, lambda: self.translate(y=1))
    """,
}


@pytest.mark.parametrize(
    ("key", "value", "calls", "codes"),
    [
        ("due", "-1e9", 1004, []),
        ("due", ".nan", 0, ["not-restored"]),
        ("seconds", ".nan", 0, ["not-restored"]),
    ],
)
def test_a_timer_with_a_bad_time_holds_nothing_up(start, key, value, calls, codes):
    (game := start(FILES)).scene.save(SLOT)
    text = (game.root / SLOT).read_text("utf-8")
    game = start({SLOT: re.sub(rf"\b{key}: [0-9.]+", f"{key}: {value}", text, count=1)}, SLOT)
    game.advance(0.35)
    assert game.scene.find("Game").position == (calls, 1, 0)
    assert [fault.code for fault in game.diagnostics] == codes


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("seconds: 0.3", "seconds: [[]]"),
        ("result: null", "result: x"),
        (r"awaits: .*\]\}, since", "awaits: 7, since"),
    ],
)
def test_a_task_whose_wait_is_damaged_is_reported_and_the_rest_goes_on(start, old, new):
    script = (
        FILES["game.py"].rstrip()
        + """
                self.start_task(self.rise())
            async def rise(self):
                await fl.wait(0.3)
                self.translate(z=1)
    """
    )
    (game := start(FILES | {"game.py": script})).scene.save(SLOT)
    text, count = re.subn(old, new, (game.root / SLOT).read_text("utf-8"))
    game = start({SLOT: text}, SLOT)
    game.advance(0.35)
    assert count == 1 and game.scene.find("Game").position.y == 1
    assert [fault.code for fault in game.diagnostics] == ["not-restored"]
