import os
import sys

from Cython.Build import cythonize
from setuptools import Extension, setup

# Some Pythons build with -O2, which leaves the kernels' loops rolled and their sums in memory.
OPTIMIZATION = [] if sys.platform == "win32" or "CXXFLAGS" in os.environ else ["-O3"]
WORKER_COUNT = min(os.process_cpu_count() or 1, 8)

# Cython's worker processes import this file again, under another name.
if __name__ == "__main__":
    extensions = [
        Extension("*", [f"{package}/**/*.pyx"], language="c++", extra_compile_args=OPTIMIZATION)
        for package in ("featurize/osc_featurize", "runtime/osc_screen")
    ]
    setup(
        ext_modules=cythonize(
            extensions,
            build_dir="build",
            nthreads=WORKER_COUNT,
            include_path=["featurize"],
            compiler_directives={
                "language_level": 3,
                "boundscheck": False,
                "wraparound": False,
                "cdivision": True,
                "initializedcheck": False,
                "auto_pickle": False,
            },
        ),
        options={"build_ext": {"parallel": WORKER_COUNT}},
    )
