from pathlib import Path

from spack.package import *


class Ampt(CMakePackage):
    """An automatic mixed-precision tuner for CUDA, C and C++ programs."""

    # The checkout that this file lies in.
    git = Path(__file__).resolve().parents[4].as_uri()

    version("main", branch="main")

    variant("cuda", default=True, description="Time kernels through CUPTI")

    depends_on("c", type="build")
    depends_on("cmake@3.22:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("random123", type="build")
    depends_on("cuda", when="+cuda")
    depends_on("glib@2.68:")
    depends_on("hdf5@1.10.7:")
    depends_on("jansson")
    depends_on("libyaml")
    depends_on("llvm@19: +clang")
    depends_on("openmpi@4:")
    depends_on("binutils", type="run")
    depends_on("diffutils", type="run")
    depends_on("patch", type="run")

    def cmake_args(self) -> list[str]:
        return [self.define_from_variant("AMPT_CUDA", "cuda")]
