"""The C extension and the templates; everything else is in pyproject.toml."""

import shutil
import sys
from glob import glob
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_py import build_py

MSVC_FLAGS = ["/O2", "/std:c11"]
# Clang would fuse multiplies and adds on ARM, and then `v.cross(v)` is not zero.
GCC_FLAGS = [
    "-O3",
    "-std=c11",
    "-ffp-contract=off",
    "-fno-math-errno",
    "-fvisibility=hidden",
    "-Wall",
]


class BuildWithTemplates(build_py):
    """Copies into the package the examples that `footlight new --template` starts from."""

    def run(self) -> None:
        super().run()
        if self.editable_mode:
            return
        target = Path(self.build_lib, "footlight/editor/examples")
        shutil.rmtree(target, ignore_errors=True)
        unwanted = shutil.ignore_patterns(".*", "__pycache__")
        for test in Path("examples").glob("*/test_game.py"):
            shutil.copytree(test.parent, target / test.parent.name, ignore=unwanted)


setup(
    cmdclass={"build_py": BuildWithTemplates},
    ext_modules=[
        Extension(
            "footlight.core._native",
            sources=sorted(glob("src/native/*.c")),
            depends=sorted(glob("src/native/*.h")),
            define_macros=[("Py_LIMITED_API", "0x030B0000")],
            py_limited_api=True,
            extra_compile_args=MSVC_FLAGS if sys.platform == "win32" else GCC_FLAGS,
        )
    ],
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
