"""What 100,000 live particles cost beside Panda3D's, and what torches cost.

    python benchmarks/particles.py [COUNT]

Both engines run a fountain under gravity: textured, blended sprites that live two seconds, growing
and fading. Each figure is process CPU time for a frame (step and draw) at 320×180, the median of
interleaved runs, on Mesa's no-op driver, which leaves only the engine's own work.
"""

import statistics
import subprocess
import sys

from measuring import cpu_seconds, environment

SIZE = 320, 180
LIFETIME = 2.0
RUNS, FRAMES = 3, 30


def milliseconds(frame, warm_up=5, frames=FRAMES):
    cpu_seconds(frame, warm_up)
    return cpu_seconds(frame, frames) * 1000


def playing(*objects):
    """Return an engine that runs these, and a function that makes one frame."""
    import footlight as fl

    scene = fl.Scene(background=(0, 0, 0))
    scene.add(fl.Camera(position=(0, 1, 12), pipeline="classic"))
    for each in objects:
        scene.add(each)
    game = fl.Engine(scene)
    game.runtime.size = SIZE

    def frame():
        game.step()
        game.draw(*SIZE)

    return game, frame


def footlight(count, blend):
    import footlight as fl

    renderables = {"blend": blend, "growth": (1, 2), "capacity": 2 * count}
    fountain = fl.Particles(rate=count / LIFETIME, lifetime=LIFETIME, warm_up=3, **renderables)
    _, frame = playing(fountain)
    return milliseconds(frame), fountain.living


def panda3d(count, renderer):
    from panda3d import core, physics

    core.load_prc_file_data(
        "",
        f"load-display p3headlessgl\nwindow-type offscreen\nwin-size {SIZE[0]} {SIZE[1]}\n"
        "audio-library-name null\ntransform-cache 0\nsync-video 0\nnotify-level fatal\n"
        "print-pipe-types 0",
    )
    from direct.particles.ParticleEffect import ParticleEffect
    from direct.particles.Particles import Particles
    from direct.showbase.ShowBase import ShowBase

    base = ShowBase()
    base.enableParticles()
    base.cam.set_pos(0, -12, 1)
    clock = core.ClockObject.get_global_clock()
    clock.mode, clock.dt = core.ClockObject.M_non_real_time, 1 / 60
    particles = Particles(poolSize=count + count // 50)
    particles.setFactory("PointParticleFactory")
    particles.setEmitter("PointEmitter")
    particles.setRenderer(renderer)
    particles.setBirthRate(1 / 60)
    particles.setLitterSize(round(count / LIFETIME / 60))
    particles.factory.setLifespanBase(LIFETIME)
    particles.emitter.setOffsetForce((0, 0, 3))
    particles.renderer.setAlphaMode(physics.BaseParticleRenderer.PR_ALPHA_OUT)
    if renderer == "SpriteParticleRenderer":
        dot = core.PNMImage(64, 64, 4)
        dot.render_spot((1, 1, 1, 1), (1, 1, 1, 0), 0, 1)
        texture = core.Texture()
        texture.load(dot)
        sprites = particles.renderer
        sprites.setTexture(texture, 64)
        for axis in "XY":
            getattr(sprites, f"set{axis}ScaleFlag")(True)
            getattr(sprites, f"setInitial{axis}Scale")(0.2)
            getattr(sprites, f"setFinal{axis}Scale")(0.4)
        attrib = core.ColorBlendAttrib
        sprites.setColorBlendMode(attrib.M_add, attrib.O_incoming_alpha, attrib.O_one)
    gravity, holder = physics.LinearVectorForce(0, 0, -4), physics.ForceNode("gravity")
    holder.add_force(gravity)
    base.render.attach_new_node(holder)
    particles.addLinearForce(gravity)
    ParticleEffect(particles=particles).start(base.render, base.render)
    return milliseconds(
        base.task_mgr.step, round(LIFETIME * 60) + 5
    ), particles.getLivingParticles()


def fires():
    import footlight as fl

    _, empty = playing()

    def torches(count):
        return playing(*(fl.Particles("builtin:fire", warm_up=2, x=n) for n in range(count)))[1]

    bare = milliseconds(empty, 50, 1000)
    for count in (1, 30, 300):
        name, frame = f"{count} × builtin:fire", torches(count)
        print(f"{name:30}{milliseconds(frame, 20, 200) - bare:8.3f} ms more than an empty frame")


CASES = {
    "Footlight, added": lambda count: footlight(count, "add"),
    "Footlight, blended and sorted": lambda count: footlight(count, "alpha"),
    "Panda3D, added sprites": lambda count: panda3d(count, "SpriteParticleRenderer"),
    "Panda3D, plain points": lambda count: panda3d(count, "PointParticleRenderer"),
}


def run(count, case):
    command = [sys.executable, __file__, str(count), case]
    return subprocess.check_output(command, env=environment(rasterise=False), text=True)


def main(count="100000", case=None):
    if case == "fires":
        fires()
    elif case:
        print(*CASES[case](int(count)))
    else:
        runs = [[run(count, name).split()[-2:] for name in CASES] for _ in range(RUNS)]
        each = []
        for name, results in zip(CASES, zip(*runs, strict=True), strict=True):
            frame = statistics.median(float(result[0]) for result in results)
            living = int(results[0][1])
            each.append(frame / living * 1e6)
            print(f"{name:30}{frame:8.2f} ms for {living:,}: {each[-1]:.0f} ns a particle")
        print(f"{each[0] / each[2]:.0%} of the cost of Panda3D's sprites")
        print(run(count, "fires"), end="")


if __name__ == "__main__":
    main(*sys.argv[1:])
