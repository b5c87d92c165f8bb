# SPDX-License-Identifier: GPL-2.0-only
"""Usage: PYTHON tests/python/stage.py FOLDER PACKAGE...

Makes a small copy of this Python for a guest, as FOLDER/bin/python3, with these packages.

Files get new dates on their way into a guest, which would make it compile every module again, and
that is slow under emulation. So the modules are compiled here, to files that are never checked
against their source.
"""

import compileall
import importlib.util
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from py_compile import PycInvalidationMode

UNUSED = ["__pycache__", "tests", "*.po", "*.mo", "*.c", "*.html", "admin", "gis", "postgres"]
UNUSED_LIBRARY = ["__pycache__", "*-packages", "config-3*", "test", "_test*", "*tkinter*",
                  "distutils", "ensurepip", "idlelib", "lib2to3", "pydoc_data", "sitecustomize.py"]


def copy(source: Path, folder: Path) -> None:
    if source.is_dir():
        shutil.copytree(source, folder / source.name, ignore=shutil.ignore_patterns(*UNUSED))
    else:
        shutil.copy(source, folder)


def copy_package(name: str, folder: Path) -> None:
    spec = importlib.util.find_spec(name)
    if not spec or not spec.origin:
        sys.exit(f"{sys.executable} has no package {name}: run scripts/setup python libraries")
    source = Path(spec.origin).parent if spec.submodule_search_locations else Path(spec.origin)
    parent = folder.joinpath(*name.split(".")[:-1])
    parent.mkdir(exist_ok=True)
    copy(source, parent)
    # Some packages read their version from their metadata.
    for path in source.parent.glob("*-info"):
        if path.name.lower().startswith(f"{name}-"):
            copy(path, folder)


def copy_shared_libraries(modules: Path, folder: Path) -> None:
    """conda's Python finds its own beside it. tests/vm/run copies those of the system."""
    listing = subprocess.check_output(["ldd", *modules.glob("lib-dynload/*.so")], text=True)
    for path in set(re.findall(rf"=> ({re.escape(str(modules))}/\S+)", listing)):
        shutil.copy(path, folder)


def stage(folder: Path, packages: list[str]) -> None:
    source = Path(sysconfig.get_path("stdlib"))
    modules = folder / "lib" / source.name
    shutil.copytree(source, modules, ignore=shutil.ignore_patterns(*UNUSED_LIBRARY))
    (folder / "bin").mkdir()
    shutil.copy(sys.executable, folder / "bin/python3")
    copy_shared_libraries(source, folder / "lib")
    for name in packages:
        copy_package(name, modules)
    compileall.compile_dir(modules, quiet=2, workers=0,
                           invalidation_mode=PycInvalidationMode.UNCHECKED_HASH)


if __name__ == "__main__":
    # make must not find a folder that is half done.
    target, draft = Path(sys.argv[1]), Path(f"{sys.argv[1]}.draft")
    for old in target, draft:
        shutil.rmtree(old, ignore_errors=True)
    stage(draft, sys.argv[2:])
    draft.rename(target)
