import cluster
import pytest
from hypothesis import HealthCheck, settings
from support import HAND, small_font

from glyphpress.app import embedded
from glyphpress.client import Client, references
from glyphpress.runtime.settings import Settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test whose tools are missing")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """In parallel, a file stays in one process, and all that need an export or Triton share one."""
    heavy = {item.path for item in items if "repository" in item.fixturenames}
    for item in items:
        item.add_marker(pytest.mark.xdist_group("triton" if item.path in heavy else item.path.stem))


@pytest.fixture(scope="session")
def needs(request):
    def check(present, reason):
        if not present:
            (pytest.fail if request.config.getoption("--no-skips") else pytest.skip)(reason)

    return check


@pytest.fixture(scope="session", autouse=True)
def _own_libraries(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GLYPHPRESS_DATA", str(tmp_path_factory.mktemp("data")))
        patch.delenv("GLYPHPRESS_REDIS", raising=False)
        yield


@pytest.fixture(scope="session")
def address():
    with embedded(Settings()) as bound:
        yield bound


@pytest.fixture(scope="session")
def client(address):
    with Client(address, timeout=300) as connected:
        yield connected


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    return cluster.export(tmp_path_factory.mktemp("repository"))


@pytest.fixture(scope="session")
def triton(needs, repository, tmp_path_factory):
    needs(cluster.TRITON.exists(), "Triton is not installed: run `make tools`")
    part = cluster.triton(tmp_path_factory.mktemp("triton"), repository).start()
    try:
        yield part.wait().address
    finally:
        part.stop()


@pytest.fixture(scope="session")
def hand():
    return references(HAND)


@pytest.fixture(scope="session")
def serif_path(tmp_path_factory):
    """Eight letters of Noto Serif, as a variable font."""
    path = tmp_path_factory.mktemp("fonts") / "serif.ttf"
    small_font("HOAgenas ").save(path)
    return path


@pytest.fixture(scope="session")
def serif(serif_path):
    return references(serif_path)
