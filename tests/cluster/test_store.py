import pytest

from tests.server.store_suite import StoreSuite


class TestS3(StoreSuite):
    @pytest.fixture
    def location(self, s3, monkeypatch):
        for variable, value in s3.credentials.items():
            monkeypatch.setenv(variable, value)
        return s3.new_store()
