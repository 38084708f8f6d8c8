"""Thirteen workloads beside Panda3D, each against its target.

python benchmarks/compare.py [NAME ...]
"""

import subprocess
import sys
from functools import partial

import play_entities
import play_physics
import play_ui
import workloads
from measuring import interleaved, steady, verdict


def grid_frame(engine, workload):
    return engine(workload).frame


WORKLOADS = {
    **play_entities.WORKLOADS,
    **play_ui.WORKLOADS,
    **play_physics.WORKLOADS,
    **{
        name: (
            partial(grid_frame, workloads.Footlight, workload),
            partial(grid_frame, workloads.Panda, workload),
            workload.target,
        )
        for name, workload in workloads.WORKLOADS.items()
    },
}


def measure(name):
    ours, theirs, target = WORKLOADS[name]
    own, other = interleaved([ours(), theirs()], rounds=9, times=30)
    text = f"{name:9} Footlight {own * 1e3:5.2f} ms  Panda3D {other * 1e3:5.2f} ms"
    return verdict(f"{text}  {other / own:6.2f}x, target {target}x", other / own >= target)


if __name__ == "__main__":
    steady()
    if len(names := sys.argv[1:] or list(WORKLOADS)) == 1:
        sys.exit(not measure(names[0]))
    # A process for each, so that none inherits another's heap or Panda3D's state.
    sys.exit(max(subprocess.run([sys.executable, __file__, name]).returncode for name in names))
