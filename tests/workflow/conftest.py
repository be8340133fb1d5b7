import pytest

from support import hip_double
from support.cluster import Cluster
from support.site import Site, lmod_env, write_rocm_modules


@pytest.fixture(scope="session")
def double(tmp_path_factory):
    """The HIP test double's prefix."""
    return hip_double.install(tmp_path_factory.mktemp("double"))


@pytest.fixture
def site(tmp_path, double):
    """A working folder with Lmod modules rocm and amdclang, which lead to the test double."""
    write_rocm_modules(tmp_path / "modulefiles", double)
    return Site(tmp_path / "work", lmod_env(tmp_path / "modulefiles"))


@pytest.fixture
def cluster(site):
    """Slurm with partitions cpu (the default), mi200 and mi300a, which `site` then reaches."""
    with Cluster() as running:
        site.reach(running)
        yield running
