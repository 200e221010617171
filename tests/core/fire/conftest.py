import pytest

from kernelgate_core.fire import fitting
from kernelgate_core.run import Options, Run
from tests.core.fire.scenes import photos


@pytest.fixture(scope="session")
def trained():
    data = photos(16)
    return {recipe: fitting.train(data, Run(Options(recipe=recipe))) for recipe in ("default", "classic")}


@pytest.fixture(scope="session")
def model(trained):
    return trained["default"].model
