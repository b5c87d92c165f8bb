# SPDX-License-Identifier: MIT
"""Builds the extension module, with libkvcache compiled in. pyproject.toml has the rest."""

from glob import glob
from tempfile import TemporaryDirectory

from setuptools import Extension, setup

extension = Extension(
    "kvcache._kvcache",
    sources=sorted(glob("src/*.c") + glob("libkvcache/*.c")),
    include_dirs=["libkvcache"],
    define_macros=[("KVCACHE_BUNDLED", None), ("_GNU_SOURCE", "1")],
    extra_compile_args=["-fvisibility=hidden"],
    libraries=["m"],
)

# By default, setuptools leaves its work in the source folder.
with TemporaryDirectory() as work:
    setup(ext_modules=[extension],
          options={"build": {"build_base": work}, "egg_info": {"egg_base": work}})
