import pytest
from lsp_client import Session


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    with Session(tmp_path_factory.mktemp("workspace")) as session:
        yield session


@pytest.fixture
def project(server, tmp_path):
    """Write a project's files, and give a function that opens one."""
    yield lambda files={}: server.project(tmp_path / "my gamé", files)
    server.close_documents()
    assert not server.client.messages
