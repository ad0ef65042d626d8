"""Builds under pip with the same CMakeLists.txt as colcon, and ships its install tree."""

import os
import shutil
import subprocess
import sys
import tempfile
from importlib.metadata import distribution
from pathlib import Path

from setuptools import Command, Distribution, setup

ROOT = Path(__file__).resolve().parent


class InstallInterfaces(Command):
    """Stands in for install_data, whose files land under sys.prefix in editable installs too."""

    user_options = []  # noqa: RUF012

    def initialize_options(self):
        self.install_dir = None

    def finalize_options(self):
        self.set_undefined_options("install", ("install_data", "install_dir"))

    def get_outputs(self):
        return []

    def run(self):
        # Not sys.prefix: pip's isolated build environment is an overlay folder.
        prefix = Path(distribution("ros-ament-cmake-core").locate_file("")).parents[2]
        env = dict(os.environ, AMENT_PREFIX_PATH=str(prefix), CMAKE_PREFIX_PATH=str(prefix))
        env["PATH"] = f"{prefix / 'bin'}{os.pathsep}{env['PATH']}"
        with tempfile.TemporaryDirectory() as scratch:
            source, build, stage = (Path(scratch, name) for name in ("source", "build", "stage"))
            # A copy, since CMake rejects include paths under its source folder, as in a .venv.
            for folder in ("action", "cmake", "config", "hardware", "launch", "msg", "srv"):
                shutil.copytree(ROOT / folder, source / folder)
            for file in ("CMakeLists.txt", "package.xml"):
                shutil.copy(ROOT / file, source)
            options = [
                "-DBUILD_TESTING=OFF",
                "-DCOGNIZER_PIP_BUILD=ON",
                "-DCMAKE_INSTALL_LIBDIR=lib",
                f"-DCMAKE_INSTALL_PREFIX={stage}",
                f"-DPython3_EXECUTABLE={sys.executable}",
            ]
            for package in (source, source / "cmake/tf2_msgs"):
                folder = build / package.name
                configure = ["cmake", "-S", package, "-B", folder, "-GNinja", "-Wno-dev", *options]
                subprocess.check_call(configure, env=env)
                subprocess.check_call(["cmake", "--build", folder, "--target", "install"], env=env)
            (site,) = stage.glob("lib/python*/site-packages")
            (site / "cognizer_ros/__init__.py").unlink()  # rosidl's empty one would replace ours
            for litter in [*site.glob("*.egg-info"), *site.rglob("__pycache__")]:
                shutil.rmtree(litter)
            shutil.copytree(stage, self.install_dir, dirs_exist_ok=True)


class WithInterfaces(Distribution):
    def has_ext_modules(self):
        return True

    def has_data_files(self):
        return True

    def has_data(self):  # the name that an editable install asks for
        return True


setup(distclass=WithInterfaces, cmdclass={"install_data": InstallInterfaces})
