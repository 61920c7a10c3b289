"""Builds the engine, a plain shared library that ctypes loads. One wheel therefore serves every Python."""

import sys
import sysconfig
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_ext import build_ext

# The games are exact only if a multiplication and an addition are never fused.
UNIX_FLAGS = ["-std=c++17", "-O3", "-g0", "-ffp-contract=off", "-fno-fast-math", "-fvisibility=hidden", "-pthread"]
EXPORTS = "cpp/include/exports.map"
FOR_WINDOWS = sysconfig.get_platform().startswith("win")  # .ci/windows sets this from Linux
LINK_FLAGS = {
    "win32": "-static",  # MinGW's own libraries, which a user lacks
    "darwin": "-Wl,-exported_symbol,_coinrun_*",
}.get("win32" if FOR_WINDOWS else sys.platform, f"-Wl,--version-script={EXPORTS}")
MSVC_FLAGS = ["/std:c++17", "/O2", "/fp:precise", "/EHsc"]


def engine_files(pattern: str) -> list[str]:
    return sorted(path.as_posix() for path in Path("cpp").glob(pattern) if path.parent.name != "checks")


class BuildLibrary(build_ext):
    def get_ext_filename(self, fullname: str) -> str:
        return str(Path(*fullname.split("."))) + (".dll" if FOR_WINDOWS else ".so")

    def get_export_symbols(self, ext: Extension) -> list[str]:
        return []  # it has no PyInit function

    def get_libraries(self, ext: Extension) -> list[str]:
        return []  # nor any use for libpython

    def build_extension(self, ext: Extension) -> None:
        msvc = self.compiler.compiler_type == "msvc"
        ext.extra_compile_args = MSVC_FLAGS if msvc else UNIX_FLAGS
        ext.extra_link_args = [] if msvc else ["-pthread", LINK_FLAGS]
        super().build_extension(ext)


class WheelForAnyPython(bdist_wheel):
    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", super().get_tag()[2]


setup(
    ext_modules=[
        Extension(
            "coinrun.env.libcoinrun",
            sources=engine_files("*/*.cpp"),
            depends=[*engine_files("*/*.h"), EXPORTS],
            include_dirs=["cpp", "cpp/include"],
            language="c++",
        )
    ],
    package_data={"coinrun": ["py.typed", "env/pack/**/*", "nets/pretrained/*", "inspector/static/*"]},
    cmdclass={"build_ext": BuildLibrary, "bdist_wheel": WheelForAnyPython},
)
