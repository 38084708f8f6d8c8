import socket
import sys

import numpy as np
import pytest
from PIL import Image, ImageSequence

from footlight.cli import farm, rendering

from support import write

# A white bar, one pixel of 32 wide, that stands in column N at frame N.
FILM = {
    "footlight.toml": "width = 32\nheight = 32",
    "main.scene.yaml": """
        environment: {background: [0, 0, 0]}
        entities:
          - {transform: {position: [0, 0, 5]}, camera: {size: 32, pipeline: classic}}
          - transform: {position: [-15.5, 0, 0], scale: [1, 32, 1]}
            mesh: {source: "builtin:quad", material: {shading: unlit}}
            scripts: [bar.py]
    """,
    "bar.py": """
        import footlight as fl

        class Bar(fl.Mesh):
            def on_update(self, dt):
                self.translate(x=1)
    """,
}
CHANCE = {
    "bar.py": """
        import random
        import footlight as fl

        class Bar(fl.Mesh):
            def on_update(self, dt):
                self.translate(x=1)
                self.color = (1, random.random(), self.scene.random.random())
    """
}


def column(picture):
    return int(np.asarray(picture.convert("L"))[16].argmax())


def columns(folder):
    return {path.name: column(Image.open(path)) for path in sorted(folder.iterdir())}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(
    ("frames", "name", "wanted"),
    [
        ("7", "a.png", {"a.png": 7}),
        ("7", "a.jpg", {"a.jpg": 7}),
        ("3:6", "a.png", {"a0003.png": 3, "a0004.png": 4, "a0005.png": 5}),
        ("8:13:4", "a_#_b.webp", {"a_08_b.webp": 8, "a_12_b.webp": 12}),
    ],
)
def test_frame_n_is_the_scene_after_n_steps(cli, tmp_path, frames, name, wanted):
    write(tmp_path / "film", FILM)
    result = cli("render", "film", "--frames", frames, "-o", f"out/{name}")
    assert (result.exit_code, result.stderr) == (0, "")
    assert columns(tmp_path / "out") == wanted


@pytest.mark.parametrize(
    ("name", "step", "milliseconds"), [("a.gif", 2, 200), ("a.webp", 1, 200), ("a.gif", 1, 240)]
)
def test_an_animation_has_its_frames_and_their_time(cli, tmp_path, name, step, milliseconds):
    write(tmp_path / "film", FILM)
    cli("render", "film", "--frames", f"0:12:{step}", "-o", name)
    with Image.open(tmp_path / name) as movie:
        shown = [(column(f), f.info["duration"]) for f in ImageSequence.Iterator(movie)]
    assert [place for place, _ in shown] == list(range(0, 12, step))
    assert sum(duration for _, duration in shown) == milliseconds


def test_an_animation_too_large_for_memory_is_refused(cli, tmp_path, monkeypatch):
    write(tmp_path / "film", FILM)
    monkeypatch.setattr(rendering, "MAX_ANIMATION_PIXELS", 32 * 32 * 5)
    result = cli("render", "film", "--frames", "0:6", "-o", "a.gif")
    assert result.exit_code == 2 and "at most 5 frames" in result.stderr


@pytest.mark.parametrize("frames", ["5:5", "6:2", "-1", "1:", "0:9:0", "a"])
def test_a_bad_range_is_misuse(cli, frames):
    assert cli("render", ".", "--frames", frames, "-o", "a.png").exit_code == 2


def test_the_seed_decides_all_chance(cli, tmp_path):
    write(tmp_path / "film", FILM | CHANCE)
    for name, seed in ("a", 1), ("b", 1), ("c", 2):
        cli("render", "film", "--frames", 3, "--seed", seed, "-o", f"{name}.png")
    a, b, c = (Image.open(tmp_path / f"{name}.png").getpixel((3, 16)) for name in "abc")
    assert a == b and a[1] != c[1] and a[2] != c[2]


def test_a_turntable_circles_the_target_once(cli, tmp_path):
    scene = """
        environment: {background: [0, 0, 0]}
        entities:
          - transform: {position: [0, 0, 20]}
            camera: {size: 32, pipeline: classic, target: [0, 0, 0]}
          - transform: {position: [8.5, 0, 3.5], scale: [1, 32, 1]}
            mesh: {material: {shading: unlit}}
    """
    write(tmp_path, {"a.scene.yaml": scene})
    cli("render", "a.scene.yaml", "--turntable", "--frames", "0:4", "--size=32x32", "-o", "o/#.png")
    assert list(columns(tmp_path / "o").values()) == [16 + 8, 16 - 4, 16 - 9, 16 + 3]


def test_a_turntable_never_crops_a_scene_without_a_camera(cli, tmp_path):
    scene = """
        environment: {background: [0, 0, 0]}
        entities: [{transform: {scale: [1, 1, 30]}, mesh: {material: {shading: unlit}}}]
    """
    write(tmp_path, {"a.scene.yaml": scene})
    cli("render", "a.scene.yaml", "--turntable", "--frames", "0:8", "--size=64x64", "-o", "o/#.png")
    pictures = np.array([Image.open(path) for path in (tmp_path / "o").iterdir()])
    assert pictures.reshape(8, -1).any(axis=1).all()
    assert not pictures[:, [0, -1]].any() and not pictures[:, :, [0, -1]].any()


@pytest.fixture(scope="module")
def cluster():
    from distributed import LocalCluster

    # Its status pages would otherwise listen on every interface.
    quiet = {"dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(host="127.0.0.1", n_workers=2, threads_per_worker=1, **quiet) as local:
        yield local


def on_cluster(cli, tmp_path, cluster, *words):
    """Render there and here; return the first's result, once the frames have proved equal."""
    address = cluster.scheduler_address
    result = cli("render", "film", *words, "-o", "farm/a.png", "--scheduler", address)
    serial = cli("render", "film", *words, "-o", "serial/a.png")
    assert contents(tmp_path / "farm") == contents(tmp_path / "serial")
    assert result.exit_code == serial.exit_code
    return result


@pytest.mark.parametrize(("frames", "count"), [("2:21", 19), ("4:5", 1)])
def test_a_cluster_draws_the_same_frames(cli, tmp_path, cluster, frames, count):
    write(tmp_path / "film", FILM | CHANCE)
    result = on_cluster(cli, tmp_path, cluster, "--frames", frames, "--seed", 5)
    assert (result.exit_code, result.stderr) == (0, "")
    assert len(set(contents(tmp_path / "farm").values())) == count


def test_a_cluster_draws_the_same_where_frames_linger(cli, tmp_path, cluster):
    trails = """
        material Show { technique { pass { lighting off
            depth_check off
            texture_unit { } } } }
        compositor Trails { technique {
            texture sum target_width target_height PF_R8G8B8
            target sum { only_initial on
                pass clear { } }
            target sum { pass render_scene { } }
            target_output { pass render_quad { material Show
                input 0 sum } }
        } }
    """
    scene = FILM["main.scene.yaml"].replace("classic", "classic, effects: [Trails]")
    write(tmp_path / "film", FILM | {"main.scene.yaml": scene, "trails.compositor": trails})
    result = on_cluster(cli, tmp_path, cluster, "--frames", "0:12")
    assert "one worker draws the rest" in result.stderr
    assert np.asarray(Image.open(tmp_path / "farm/a0011.png"))[16, :12].all()


def test_a_workers_faults_are_told_once(cli, tmp_path, cluster):
    write(tmp_path / "film", FILM | {"bar.py": FILM["bar.py"].replace("x=1", "x=1 / 0")})
    result = on_cluster(cli, tmp_path, cluster, "--frames", "0:6")
    assert (result.exit_code, result.stderr.count("bar.py:5: error: ZeroDivisionError")) == (1, 1)


def test_a_killed_worker_loses_no_frame(cli, tmp_path, cluster):
    workers = [nanny.pid for nanny in cluster.workers.values()]
    # The first worker to reach frame 9 is killed in the middle of its batch.
    script = f"""
        import os
        import footlight as fl

        class Bar(fl.Mesh):
            def on_update(self, dt):
                self.translate(x=1)
                if self.position.x > -7 and os.getppid() in {workers}:
                    try:
                        os.mkdir({str(tmp_path / "killed")!r})
                    except FileExistsError:
                        return
                    os.kill(os.getppid(), 9)
                    os._exit(9)
    """
    write(tmp_path / "film", FILM | {"bar.py": script})
    assert on_cluster(cli, tmp_path, cluster, "--frames", "0:16").exit_code == 0
    assert (tmp_path / "killed").exists()
    assert list(columns(tmp_path / "farm").values()) == list(range(16))


def test_a_scheduler_that_does_not_answer(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(farm, "CONNECT_SECONDS", 0.3)
    write(tmp_path, FILM)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        result = cli("render", ".", "-o", "a.png", "--scheduler", address)
    assert result.exit_code == 1 and f"no Dask scheduler answers at {address}" in result.stderr


def test_a_model_whose_upright_axis_is_z(cli, tmp_path):
    spike = "mtllib a.mtl\nusemtl red\nv -1 0 0\nv 1 0 0\nv 0 0 4\nf 1 2 3"
    write(tmp_path, {"a.obj": spike, "a.mtl": "newmtl red\nKd 1 0 0"})
    cli("render", "a.obj", "--up", "Z", "--size", "32x32", "-o", "a.png")
    pixels = np.asarray(Image.open(tmp_path / "a.png"), int)
    widths = (pixels[..., 0] > pixels[..., 2] + 40).sum(axis=1)
    assert 0 < widths[8] < widths[16] < widths[26]


def test_a_folder_with_no_scene_is_misuse(cli, tmp_path):
    result = cli("render", write(tmp_path, {"a.material": ""}), "-o", "a.png")
    assert result.exit_code == 2 and "name a file in it" in result.stderr


def test_the_faults_of_other_scripts_are_only_counted(cli, tmp_path):
    files = {
        f"{n}.material": f"material M{n} {{ technique {{ pass {{ oops 1\n}} }} }}" for n in range(9)
    }
    write(
        tmp_path,
        files | {"a.scene.yaml": "entities: [{mesh: {material: M3}}, {mesh: {material: X}}]"},
    )
    told = cli("render", "a.scene.yaml", "--size", "8x8", "-o", "a.png").stderr.splitlines()[::2]
    assert sorted(line.partition(":")[0] for line in told) == [
        "3.material",
        "a.scene.yaml",
        "warning",
    ]
    assert "8 faults in other scripts" in told[2]


def test_a_missing_material_points_to_the_folder_next_door(cli, tmp_path):
    scene = "entities: [{mesh: {material: Skin}}]"
    write(tmp_path, {"models/a.scene.yaml": scene, "materials/a.material": ""})
    result = cli("render", "models/a.scene.yaml", "--size", "8x8", "-o", "a.png")
    assert f"--assets {tmp_path}" in result.stderr


@pytest.mark.parametrize("words", [("render", ".", "-o"), ("edit", "--screenshot")])
def test_a_kind_of_picture_that_cannot_be_written_is_refused_at_once(cli, words):
    result = cli(*words, "out.psd")
    assert result.exit_code == 2 and "name a picture" in result.output


@pytest.mark.parametrize(
    ("module", "extra", "words"),
    [
        ("imgui_bundle", "editor", ["edit"]),
        ("PyInstaller", "export", ["export", "-o", "dist"]),
        ("distributed", "farm", ["render", ".", "-o", "a.png", "--scheduler", "unused"]),
    ],
)
def test_a_missing_extra_says_how_to_install_it(cli, tmp_path, monkeypatch, module, extra, words):
    monkeypatch.setitem(sys.modules, module, None)
    write(tmp_path, FILM)
    result = cli(*words)
    assert result.exit_code == 1
    assert f"""pip install ".[{extra}]" in Footlight's folder""" in result.output
