"""The C extension; everything else is in pyproject.toml."""

import sys
from glob import glob

from setuptools import Extension, setup

setup(
    ext_modules=[
        Extension(
            "footlight.core._native",
            sources=sorted(glob("src/native/*.c")),
            depends=sorted(glob("src/native/*.h")),
            define_macros=[("Py_LIMITED_API", "0x030B0000")],
            py_limited_api=True,
            extra_compile_args=(
                ["/O2", "/std:c11"]
                if sys.platform == "win32"
                else ["-O3", "-std=c11", "-Wall", "-fvisibility=hidden", "-fno-math-errno"]
            ),
        )
    ],
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
