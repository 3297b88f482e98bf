import os
from pathlib import Path
from typing import List

from spack_repo.builtin.build_systems.cmake import CMakePackage
from spack_repo.builtin.build_systems.cuda import CudaPackage
from spack_repo.builtin.build_systems.python import PythonPipBuilder
from spack_repo.builtin.build_systems.rocm import ROCmPackage

from spack.package import (
    cache_extra_test_sources,
    conflicts,
    depends_on,
    extends,
    get_cmake_prefix_path,
    join_path,
    run_after,
    variant,
    version,
    when,
    which,
    working_dir,
)


class Cairn(CMakePackage, CudaPackage, ROCmPackage):
    """Algebraic multigrid and Krylov solvers for large sparse systems, on Kokkos and MPI."""

    # The recipe builds the git checkout that it lies in.
    git = Path(__file__).resolve().parents[5].as_uri()
    homepage = git

    test_requires_compiler = True

    version("main", branch="main")

    variant("openmp", default=False, description="Use Kokkos's OpenMP back end on the host")
    variant("hypre", default=False, description="Offer -pc_type hypre")
    variant("petsc", default=False, description="Build the plug-in for PETSc")
    variant("fortran", default=False, description="Build the Fortran module")
    variant("python", default=False, description="Build the Python package")
    variant("shared", default=True, description="Build a shared library")

    conflicts("+cuda", when="+rocm")
    conflicts("%gcc@:15", when="~cuda ~rocm", msg="Cairn needs GCC 16")
    conflicts("cuda_arch=none", when="+cuda", msg="Kokkos needs a CUDA architecture")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("fortran", type="build", when="+fortran")
    depends_on("cmake@4.4:", type=("build", "test"))
    depends_on("catch2@2.13:", type="test")
    depends_on("mpi")
    depends_on("lapack")
    depends_on("superlu@5.2:")
    depends_on("zlib-api")
    depends_on("nlohmann-json@3.9:", type=("build", "test"))
    depends_on("hypre@2.29: +mpi", when="+hypre")
    depends_on("petsc@3.19: +double ~complex +shared", when="+petsc")
    depends_on("kokkos@4.7 +pic +serial")
    depends_on("kokkos-kernels@4.7")

    with when("+python"):
        extends("python")
        depends_on("python@3.11:", type=("build", "link", "run"))
        depends_on("py-pip", type="build")
        depends_on("py-scikit-build-core@1.2:", type="build")
        depends_on("py-nanobind@3.1:", type="build")
        depends_on("py-numpy@2:", type="run")
        depends_on("py-scipy@1.15:", type="run")
        depends_on("py-mpi4py@4:", type="run")

    # Cairn runs on Kokkos's default execution space, so each back end is both demanded and refused.
    for backend in ("cuda", "openmp", "rocm"):
        depends_on(f"kokkos +{backend}", when=f"+{backend}")
        depends_on(f"kokkos ~{backend}", when=f"~{backend}")
    depends_on("kokkos +shared", when="+shared")
    depends_on("kokkos +cuda_lambda", when="+cuda")
    depends_on("kokkos +wrapper", when="+cuda %gcc")
    depends_on("kokkos-kernels +openmp", when="+openmp")

    for arch in CudaPackage.cuda_arch_values:
        depends_on(f"kokkos +cuda cuda_arch={arch}", when=f"+cuda cuda_arch={arch}")
        depends_on(f"kokkos-kernels +cuda cuda_arch={arch}", when=f"+cuda cuda_arch={arch}")
    # Kokkos Kernels has no ROCm variants; it takes the target from Kokkos.
    for arch in ROCmPackage.amdgpu_targets:
        depends_on(f"kokkos +rocm amdgpu_target={arch}", when=f"+rocm amdgpu_target={arch}")

    def toolchain_args(self, host_compiler: str = "") -> List[str]:
        """What Cairn and a project that uses it must be configured with alike."""
        compiler = host_compiler
        if self.spec.satisfies("+cuda"):
            compiler = self["kokkos"].kokkos_cxx
        elif self.spec.satisfies("+rocm"):
            compiler = self.spec["hip"].hipcc
        args = [
            self.define("Kokkos_ROOT", self.spec["kokkos"].prefix),
            self.define("KokkosKernels_ROOT", self.spec["kokkos-kernels"].prefix),
            self.define("MPI_CXX_COMPILER", self.spec["mpi"].mpicxx),
        ]
        if compiler:
            args.append(self.define("CMAKE_CXX_COMPILER", compiler))
        return args

    def cmake_args(self) -> List[str]:
        return [
            *self.toolchain_args(),
            self.define_from_variant("BUILD_SHARED_LIBS", "shared"),
            self.define_from_variant("CAIRN_BUILD_FORTRAN", "fortran"),
            self.define_from_variant("CAIRN_USE_HYPRE", "hypre"),
            self.define_from_variant("CAIRN_USE_PETSC", "petsc"),
            self.define("CAIRN_BUILD_TESTS", self.run_tests),
            self.define("CAIRN_BUILD_EXAMPLES", True),
            self.define("CAIRN_BUILD_BENCHMARKS", False),
        ]

    @run_after("install", when="+python")
    def install_python_package(self) -> None:
        settings = [self.define("cairn_ROOT", self.prefix), *self.toolchain_args()]
        self.spec["python"].command(
            "-m",
            "pip",
            *PythonPipBuilder.std_args(self),
            f"--prefix={self.prefix}",
            "--config-settings=cmake.args=" + ";".join(settings),
            join_path(self.stage.source_path, "lib", "python"),
        )

    @run_after("install")
    def keep_examples(self) -> None:
        cache_extra_test_sources(self, ["examples"])

    def test_examples(self) -> None:
        """build the examples against the installed package and run them on 2 ranks"""
        cmake = which(self.spec["cmake"].prefix.bin.cmake, required=True)
        ctest = which(self.spec["cmake"].prefix.bin.ctest, required=True)
        examples = join_path(self.test_suite.current_test_cache_dir, "examples")
        with working_dir(join_path(examples, "build"), create=True):
            cmake(
                examples,
                self.define("cairn_ROOT", self.prefix),
                self.define("CMAKE_PREFIX_PATH", get_cmake_prefix_path(self)),
                self.define("CMAKE_BUILD_TYPE", "Release"),
                *self.toolchain_args(os.environ["CXX"]),
            )
            cmake("--build", ".")
            ctest("--output-on-failure", "--no-tests=error")
