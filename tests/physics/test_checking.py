"""What `footlight check` says of physics."""

import footlight as fl
from footlight.engine.checking import check

SCENE = """entities:
  - {id: 1, transform: {}, body: dynamic, joint: {type: hinge, other: {entity: 9}}}
  - {id: 2, transform: {}, joint: fixed}
  - {id: 3, transform: {}, body: dynamic, joint: {type: rope, motor: 3}}
  - {id: 4, transform: {}, body: static, vehicle: {}}
  - {id: 5, transform: {}, body: {fast: true}}
  - {id: 6, transform: {}, body: dynamic, joint: {limits: [9, 1], other: {entity: 5}}}
  - {id: 7, transform: {}, body2d: dynamic, joint: {anchor: [1, 2]}}
"""


def test_each_fault_has_its_line(tmp_path):
    (tmp_path / "bad.scene.yaml").write_text(SCENE, "utf-8")
    with fl.Engine(fl.Scene(), root=tmp_path) as game:
        check(game, [game.library.find("bad.scene.yaml")])
        assert sorted((fault.line, fault.code) for fault in game.diagnostics) == [
            (2, "bad-joint"),
            (2, "missing-entity"),
            (3, "bad-joint"),
            (4, "ignored"),
            (5, "bad-value"),
            (6, "ignored"),
            (7, "bad-value"),
        ]
