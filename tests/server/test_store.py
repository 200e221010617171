import pytest

from tests.server.store_suite import StoreSuite


class TestFolder(StoreSuite):
    @pytest.fixture
    def location(self, tmp_path):
        return str(tmp_path / "store")
