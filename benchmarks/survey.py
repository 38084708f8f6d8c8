"""Times every public per-frame call and every settable field, at N and at 10 N entities.

python benchmarks/survey.py [PATTERN] [-n 100] [--all] [--children]

A row does one thing to each entity and then runs a whole frame. It gives the microseconds for
each entity beyond an idle frame, so work that is put off until the frame counts. The rows come from
the registry, the schemas and the classes; survey_samples.py only supplies values for them.
"""

import argparse
import inspect
import re
import statistics
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from pathlib import Path

import survey_samples as samples
from measuring import cpu_seconds, steady

import footlight as fl
from footlight.api.views import ComponentAttribute
from footlight.core.fields import schema_of

SIZE = (320, 180)
SLOW_MICROSECONDS, STEEP_GROWTH = 50, 3


@dataclass(frozen=True)
class Row:
    """`statement` runs for each `it`, which `reach` gives for each entity that `make` does."""

    name: str
    make: Callable
    reach: Callable
    statement: str
    values: tuple = (None, None)
    """Frames take turns to have these as `value`."""


def member_rows(name, kind, make, reach, skipped=(), through="it"):
    """Yield a row for each public member of a class, or its name and why it has none."""
    for member in dir(kind):
        if member.startswith("_") or member in skipped or member in samples.NOT_PER_FRAME:
            continue
        label, found = f"{name}.{member}", inspect.getattr_static(kind, member)
        if isinstance(found, ComponentAttribute):
            continue
        if not callable(getattr(kind, member)):
            yield Row(label, make, reach, f"{through}.{member}")
            if label in samples.ASSIGNED or getattr(found, "fset", None):
                value = samples.ASSIGNED.get(label, f"{through}.{member}")
                yield Row(f"{label} =", make, reach, f"{through}.{member} = {value}")
        elif (arguments := samples.arguments(label, getattr(kind, member))) is None:
            yield label, "no sample for its arguments"
        else:
            call = f"{through}.{member}({arguments})"
            yield Row(f"{label}()", make, reach, f"list({call})" if member == "each" else call)


def field_rows(name, schema, make, reach, through="it"):
    for field in schema:
        if (values := samples.two_values(name, field)) is None:
            yield f"{name}.{field.name} =", "no sample of its kind"
        else:
            yield Row(
                f"{name}.{field.name} =", make, reach, f"{through}.{field.name} = value", values
            )
    if first := next(iter(schema), None):
        yield Row(f"{name}.{first.name}", make, reach, f"{through}.{first.name}")


def component_rows(game, key, component):
    wrapper = next((w for w in game.wrappers if w.__component__ is component), None)
    start, schema = samples.start(component), schema_of(component)
    if wrapper is not None:
        make, reach, through, kind = partial(wrapper, **start), same, "it", wrapper
        skipped = {*dir(fl.Object), *schema.fields}
    else:
        owner = fl.Camera if hasattr(fl.Camera, key) and not hasattr(fl.Mesh, key) else fl.Mesh
        make = partial(owner, **{key: start}, **samples.BESIDES.get(key, {}))
        if isinstance(getattr(owner, key, None), ComponentAttribute):
            reach, through, kind = same, f"it.{key}", getattr(owner, key).view
        else:
            reach, through, kind = partial(view_of, component), "it", fl.ComponentView
        skipped = {*dir(fl.ComponentView), *schema.fields}
    yield Row(f"{key} idle", make, same, "")
    yield from field_rows(key, schema, make, reach, through)
    for row in member_rows(key, kind, make, reach, skipped, through):
        member = row.name.rstrip("()").partition(".")[2] if isinstance(row, Row) else ""
        walks = key in ("body", "body2d") and member in samples.CHARACTERS
        yield replace(row, make=partial(fl.Mesh, **{key: "character"})) if walks else row
    yield Row(f"{key} get", make, same, "it.get(value)", (component, component))
    yield Row(f"{key} add, destroy", fl.Object, same, "scene.add(value()).destroy()", (make, make))


def same(entity):
    return entity


def view_of(component, entity):
    return fl.ComponentView(entity, component)


def all_rows(game):
    for key, component in game.components.items():
        if key != "enabled":  # It is timed as an attribute of objects.
            yield from component_rows(game, key, component)
    yield from member_rows("object", fl.Object, samples.actor, same)
    yield from member_rows("scene", fl.Scene, samples.obstacle, lambda entity: entity.scene)
    for name in "input", "debug", "navigation", "window":
        kind, reach = type(getattr(game.scene, name)), attrgetter(f"scene.{name}")
        yield from member_rows(name, kind, samples.obstacle, reach)
    for value in samples.VALUES:
        kind = type(value)
        yield from member_rows(kind.__name__, kind, fl.Object, lambda _, v=value: v, dir(tuple))
    painted = partial(fl.Mesh, material=fl.Material())
    for field in schema_of(fl.Material):
        statement = f"it.material = it.material.changed({field.name}=value)"
        if values := samples.two_values("material", field):
            yield Row(f"material.{field.name} =", painted, same, statement, values)
        else:
            yield f"material.{field.name} =", "no sample of its kind"
    for name, (make, statement) in samples.IDIOMS.items():
        yield Row(name, make, same, statement)


def microseconds(game, row, count, children):
    """Return what the row adds to a frame for each entity; with no statement, the frame itself."""
    scene = samples.stage()
    parent = scene.add(fl.Object(rotation=(0, 0, 10))) if children else None
    entities = [scene.add(samples.placed(row.make(), n), parent) for n in range(count)]
    game.load(scene)
    names = samples.names(scene, entities) | {"subjects": list(map(row.reach, entities))}
    loop = "" if row.statement.startswith("crowd") else "for it in subjects: "
    exec(f"def work(value, k):\n    {loop}{row.statement or 'break'}", names)

    def frame(turn=None):
        if turn is not None:
            names["work"](row.values[turn % 2], turn + 1.0)
        game.step()
        game.draw(*SIZE)

    frame()
    idle = min(cpu_seconds(frame) for _ in range(2))
    if not row.statement:
        game.load(samples.stage())
        frame()
        return max(idle - min(cpu_seconds(frame) for _ in range(2)), 0) / count * 1e6
    times = [cpu_seconds(partial(frame, turn)) for turn in range(5)]
    return max(statistics.median(times[2:]) - idle, 0) / count * 1e6


def survey(game, pattern, count, children):
    """Yield each row's name with its two times, or with why it could not be exercised."""
    for row in all_rows(game):
        if not re.search(pattern, row.name if isinstance(row, Row) else row[0]):
            continue
        if not isinstance(row, Row):
            yield row
            continue
        try:
            few = microseconds(game, row, count, children)
            # A very slow row would take minutes, and is known to be slow already.
            yield (
                row.name,
                (few, microseconds(game, row, 10 * count, children) if few < 2000 else few),
            )
        except Exception as error:
            yield row.name, f"{type(error).__name__}: {error}"


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("pattern", nargs="?", default="", help="only rows whose names match")
    parser.add_argument("-n", type=int, default=100, help="the smaller number of entities")
    parser.add_argument("--all", action="store_true", help="print each row, not only the worst")
    parser.add_argument("--children", action="store_true", help="put the entities under a parent")
    options = parser.parse_args()
    steady()
    timed, missed = {}, {}

    def show(name):
        few, many = timed[name]
        steep = many > max(STEEP_GROWTH * few, 10)
        note = "  GROWS" * steep + "  SLOW" * (many > SLOW_MICROSECONDS)
        print(f"{name:36} {few:9.2f} {many:9.2f}{note}", flush=True)

    print(f"{'µs an entity, among':36} {options.n:9} {10 * options.n:9}")
    with tempfile.TemporaryDirectory() as folder:
        samples.write_assets(Path(folder))
        with fl.Engine(root=folder, size=SIZE, on_diagnostic=None) as game:
            game.add_component(samples.Health)
            for name, result in survey(game, options.pattern, options.n, options.children):
                (missed if isinstance(result, str) else timed)[name] = result
                if options.all and name in timed:
                    show(name)
    if not options.all:
        for name in sorted(timed, key=lambda name: -timed[name][1])[:40]:
            show(name)
    middle = statistics.median([many for _, many in timed.values()] or [0])
    print(f"{len(timed)} rows, with a median of {middle:.2f} µs; {len(missed)} not exercised")
    for name, reason in missed.items():
        print(f"  {name}: {reason:.100}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
