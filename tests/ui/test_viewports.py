"""Elements under a camera are laid out in its viewport."""

import numpy as np

import footlight as fl


def halves(screen):
    cameras = (fl.Camera(viewport=(x, 0, 0.5, 1), pipeline="classic") for x in (0, 0.5))
    return [screen.add(camera) for camera in cameras]


def test_anchors_and_lengths_are_the_viewports(screen):
    left, right = halves(screen)
    bars = [
        screen.add(fl.Picture(anchor="bottom_right", margin=0, width="50vw", height="10%"), camera)
        for camera in (left, right)
    ]
    assert [bar.rect for bar in bars] == [(50, 90, 50, 10), (150, 90, 50, 10)]
    wanted = np.zeros((200, 400), bool)
    wanted[180:, 100:200] = wanted[180:, 300:] = True
    assert (screen.picture(2).any(axis=2) == wanted).all()
    right.viewport, left.active = (0, 0, 1, 0.5), False
    assert bars[1].rect == (100, 45, 100, 5) and screen.ink() == (100, 45, 200, 50)


def test_an_element_is_clipped_and_clicked_only_within_its_viewport(screen):
    left, _ = halves(screen)
    button = screen.add(fl.Button(color="white", width=60, height=200, offset=(50, 0)), left)
    clicks = screen.listen(button, "click")
    assert screen.ink()[::2] == (70, 100)
    screen.do("click", 110, 50)
    assert clicks == []
    screen.do("click", 90, 50)
    assert clicks == ["click"]
    screen.add(fl.Camera(viewport=(0.4, 0, 0.2, 1)))
    screen.do("click", 90, 50)
    assert clicks == ["click"] and screen.ink()[::2] == (70, 80)


def test_the_windows_elements_lie_over_every_viewport(screen):
    shared = screen.add(fl.Picture(color="red", width=20, height=20))
    for camera in halves(screen):
        screen.add(fl.Picture(color="blue", width="100%", height="100%", solid=True), camera)
    shared.solid = True
    assert screen.picture()[50, [0, 95, 105, 199], 0].tolist() == [0, 255, 255, 0]
    screen.do("move_mouse", 105, 50)
    assert shared.hovered


def test_a_picture_has_the_size_of_its_cameras_output(screen):
    picture = screen.add(fl.Picture(fl.RenderTexture(name="map")))
    screen.add(fl.Camera(output=fl.RenderTexture(40, 30, "map")))
    assert picture.rect[2:] == (40, 30)
