"""The interface in play: changing labels and moving pictures beside Panda3D, and other changes.

python benchmarks/play_ui.py [NAME ...]
"""

import itertools
import sys

import numpy as np
from measuring import interleaved, steady
from workloads import SIZE, panda

import footlight as fl

LABELS, SPRITES, SPRITE_SIDE, TEXT_SIZE = 200, 1000, 8, 8
CORNER = {"anchor": "top_left", "margin": 0}


def places(count):
    return np.random.default_rng(1).uniform(0, np.subtract(SIZE, 20), (count, 2)).tolist()


def pixels(seed=0):
    return np.random.default_rng(seed).integers(0, 256, (16, 16, 4), np.uint8)


def new_scene():
    scene = fl.Scene(background=(0, 0, 0))
    scene.add(fl.Camera(pipeline="classic"))
    return scene


def running(scene, change):
    """Return a function that calls `change` with the frame's number, and runs the frame."""
    engine, numbers = fl.Engine(scene, size=SIZE), itertools.count(1)

    def frame():
        change(next(numbers))
        engine.step()
        engine.draw(*SIZE)

    frame.engine = engine
    return frame


def panda_running(root, change):
    """Like `running`, for a root whose units are pixels, with Z up."""
    p, pipe = panda()
    graphics, wanted = p.GraphicsEngine(pipe), p.FrameBufferProperties()
    wanted.set_rgba_bits(8, 8, 8, 8)
    size, flags = p.WindowProperties.size(*SIZE), p.GraphicsPipe.BF_refuse_window
    buffer = graphics.make_output(pipe, "", 0, wanted, size, flags)
    lens = p.OrthographicLens()
    lens.set_film_size(*SIZE)
    lens.set_film_offset(SIZE[0] / 2, SIZE[1] / 2)
    lens.set_near_far(-1, 1)
    root.set_depth_test(False)
    root.set_depth_write(False)
    root.set_bin("unsorted", 0)
    # All are in view, so it need not keep up their bounds or cull them.
    root.node().set_bounds(p.OmniBoundingVolume())
    root.node().set_final(True)
    buffer.make_display_region().set_camera(root.attach_new_node(p.Camera("", lens)))
    numbers = itertools.count(1)

    def frame():
        change(next(numbers))
        graphics.render_frame()

    frame.buffer = buffer
    return frame


def add_labels(scene, count, parent=None):
    texts = (fl.Text("Score 0", size=TEXT_SIZE, offset=at, **CORNER) for at in places(count))
    return [scene.add(text, parent) for text in texts]


def add_pictures(scene, count, images=1):
    sources = itertools.cycle([fl.Image.from_array(pixels(n)) for n in range(images)])
    return [
        scene.add(fl.Picture(next(sources), width=SPRITE_SIDE, position=(x, y, 0), **CORNER))
        for x, y in places(count)
    ]


def count_up(labels, number):
    """No text is shown twice, so that no cache of whole texts serves."""
    for index, label in enumerate(labels):
        label.text = f"Score {number * len(labels) + index}"


def footlight_labels():
    labels = add_labels(scene := new_scene(), LABELS)
    return running(scene, lambda number: count_up(labels, number))


def panda_labels():
    p, _ = panda()
    root, labels = p.NodePath("root"), [p.TextNode("") for _ in range(LABELS)]
    for label, (x, y) in zip(labels, places(LABELS), strict=True):
        node = root.attach_new_node(label)
        node.set_scale(TEXT_SIZE)
        node.set_pos(x, 0, y)
    return panda_running(root, lambda number: count_up(labels, number))


def footlight_sprites(images=1):
    pictures = add_pictures(scene := new_scene(), SPRITES, images)
    starts = places(SPRITES)

    def change(number):
        shift = number % 12
        for picture, (x, y) in zip(pictures, starts, strict=True):
            picture.position = x + shift, y + shift, 0

    return running(scene, change)


def panda_sprites():
    p, _ = panda()
    texture = p.Texture()
    texture.setup_2d_texture(16, 16, p.Texture.T_unsigned_byte, p.Texture.F_rgba)
    texture.set_ram_image(pixels().tobytes())
    card = p.CardMaker("")
    card.set_frame(0, SPRITE_SIDE, 0, SPRITE_SIDE)
    root, starts = p.NodePath("root"), places(SPRITES)
    group = root.attach_new_node(p.RigidBodyCombiner(""))
    group.set_texture(texture)
    group.set_transparency(p.TransparencyAttrib.M_alpha)
    nodes = [group.attach_new_node(card.generate()) for _ in starts]
    for node, (x, y) in zip(nodes, starts, strict=True):
        node.set_pos(x, 0, y)
    group.node().collect()

    def change(number):
        shift = number % 12
        for node, (x, y) in zip(nodes, starts, strict=True):
            node.set_pos(x + shift, 0, y + shift)

    return panda_running(root, change)


WORKLOADS = {
    "labels": (footlight_labels, panda_labels, 2),
    "sprites": (footlight_sprites, panda_sprites, 4),
}


def still():
    add_labels(scene := new_scene(), 2500)
    add_pictures(scene, 2500)
    return running(scene, lambda number: None)


def one_label():
    labels = add_labels(scene := new_scene(), 5000)
    return running(scene, lambda number: setattr(labels[0], "text", "x" * (number % 20)))


def long_list():
    scene = new_scene()
    column = scene.add(fl.Panel(layout="column", gap=2, **CORNER))
    rows = [scene.add(fl.Text(f"Row {n}", size=TEXT_SIZE), column) for n in range(5000)]
    return scene, column, rows


def one_row():
    scene, _, rows = long_list()
    return running(scene, lambda number: setattr(rows[3], "text", "x" * (number % 20)))


def scrolling():
    scene, column, _ = long_list()
    return running(scene, lambda number: setattr(column, "y", -3.3 * number))


def clipped_scrolling():
    scene, column, _ = long_list()
    column.scroll = True
    return running(scene, lambda number: setattr(column, "scroll_offset", (0, 3.3 * number)))


def form(change):
    scene = new_scene()
    panel = scene.add(fl.Panel(layout="grid", columns=2, scroll=True))
    for kind in (fl.TextInput, fl.Slider, fl.Checkbox, fl.Dropdown) * 5:
        scene.add(kind(autofocus=True, tooltip="Help"), panel)
    return (frame := running(scene, lambda number: change(frame.engine.input, number)))


def log():
    scene, column, rows = long_list()

    def change(number):
        rows.pop(0).destroy()
        rows.append(scene.add(fl.Text(f"Line {number}", size=TEXT_SIZE), column))

    return running(scene, change)


def moving_panel():
    scene = new_scene()
    panel = scene.add(fl.Panel(width="100%", height="100%", padding=0))
    add_labels(scene, 1000, panel)
    return running(scene, lambda number: setattr(panel, "x", number % 10 * 1.3))


def pointer():
    for picture in add_pictures(scene := new_scene(), 5000):
        picture.solid = True
    frame = running(scene, lambda n: frame.engine.input.move_mouse(n * 7 % 300, n * 3 % 160))
    return frame


def setting(name, value, make=add_pictures, count=1000):
    def build():
        elements = make(scene := new_scene(), count)

        def change(number):
            for index, element in enumerate(elements):
                setattr(element, name, value(number + index))

        return running(scene, change)

    return build


def add_panels(scene, count):
    panels = (fl.Panel(width=20, height=20, offset=at, **CORNER) for at in places(count))
    return [scene.add(panel) for panel in panels]


def flipbooks():
    scene, sheet = new_scene(), fl.Image.from_array(pixels())
    for at in places(1000):
        scene.add(fl.Sprite(sheet, columns=4, fps=12, offset=at, **CORNER))
    return running(scene, lambda number: None)


def dialogue():
    scene, words = new_scene(), "A line of talk, typed out letter by letter. " * 7
    text = scene.add(fl.Text(size=TEXT_SIZE, width=200))
    return running(scene, lambda n: setattr(text, "text", f"{words[: 200 + n % 100]}{n}"))


def shade(number):
    return 1, number % 50 / 50, 0


SOURCES = [fl.Image.from_array(pixels(n)) for n in range(4)]
CHANGES = {
    "nothing, among 5,000": still,
    "one label among 5,000": one_label,
    "one row of a column of 5,000": one_row,
    "that column scrolls": scrolling,
    "it scrolls in a clipping panel": clipped_scrolling,
    "it loses a row and gains one": log,
    "a wrapped text of 250 letters": dialogue,
    "nothing, in a form of 20 controls": lambda: form(lambda input, n: None),
    "a letter is typed in that form": lambda: form(lambda input, n: input.type("word "[n % 5])),
    "the pointer moves among 5,000": pointer,
    "a panel of 1,000 labels moves": moving_panel,
    "1,000 pictures of 8 images move": lambda: footlight_sprites(8),
    "1,000 pictures of 30 images move": lambda: footlight_sprites(30),
    "1,000 sprites play": flipbooks,
    "1,000 pictures: offset": setting("offset", lambda n: (n % 9, 0)),
    "1,000 pictures: visible": setting("visible", lambda n: n % 2),
    "1,000 pictures: opacity": setting("opacity", lambda n: n % 9 / 9),
    "1,000 pictures: order": setting("order", lambda n: n % 9),
    "1,000 pictures: color": setting("color", shade),
    "1,000 pictures: width": setting("width", lambda n: 4 + n % 9),
    "1,000 pictures: source": setting("source", lambda n: SOURCES[n % 4]),
    "200 labels: color": setting("color", shade, add_labels, 200),
    "200 panels: color": setting("color", shade, add_panels, 200),
}


def main():
    steady()
    for name, make in CHANGES.items():
        if all(word in name for word in sys.argv[1:]):
            frame = make()
            frame()
            [own] = interleaved([frame], rounds=5, times=10)
            print(f"{name:34} {own * 1e3:6.2f} ms  {frame.engine.stats.draw_calls} draws")
            frame.engine.close()


if __name__ == "__main__":
    main()
