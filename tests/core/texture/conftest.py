import pytest

from tests.core.texture.pictures import dataset, membranes, mosaic, scattered, train


@pytest.fixture(scope="session")
def sparse_data():
    image, truth = mosaic()
    return dataset((image, scattered(truth)))


@pytest.fixture(scope="session")
def from_pixels(sparse_data):
    return train(sparse_data, class_names={2: "upright"})


@pytest.fixture(scope="session")
def classic(sparse_data):
    return train(sparse_data, recipe="classic")


@pytest.fixture(scope="session")
def from_masks():
    return train(dataset(*(membranes(seed, (56, 56)) for seed in range(5))))
