import numpy as np
import pytest
from sklearn.decomposition import PCA, KernelPCA

from kernelgate_core.svm.fitting.kernel_pca import cluster_kernel, clustered_kernel_pca, kernel_pca, linear_pca
from kernelgate_core.svm.kernels import Kernel


def blobs(count, features=6, seed=0):
    rng = np.random.default_rng(seed)
    centres = np.random.default_rng(99).normal(0, 3, (4, features))
    return centres[rng.integers(4, size=count)] + rng.normal(size=(count, features)) + 50


def assert_same_up_to_sign(ours, theirs):
    np.testing.assert_allclose(ours * np.sign((ours * theirs).sum(axis=0)), theirs, atol=1e-3)


@pytest.mark.parametrize("shape", [(80, 6), (20, 60)])
def test_linear_pca_is_scikit_learns(shape):
    rows, new = blobs(*shape), blobs(10, shape[1], seed=1)
    assert_same_up_to_sign(linear_pca(rows).decide(new), PCA(0.9).fit(rows).transform(new))


def test_kernel_pca_is_scikit_learns_and_holds_nine_tenths():
    rows, new = blobs(90), blobs(10, seed=1)
    ours = kernel_pca(rows)
    theirs = KernelPCA(kernel="rbf", gamma=ours.kernel.gamma).fit(rows)
    assert_same_up_to_sign(ours.decide(new), theirs.transform(new)[:, : ours.machines])
    held = np.cumsum(theirs.eigenvalues_) / theirs.eigenvalues_.sum()
    assert held[ours.machines - 2] < 0.9 <= held[ours.machines - 1]


def test_a_few_representatives_give_the_leading_components():
    rows = blobs(400, 3)
    full = kernel_pca(rows)
    few = clustered_kernel_pca(rows, 0, representatives=80, kernel=full.kernel)
    assert len(few.vectors) == 80
    assert abs(np.corrcoef(full.decide(rows)[:, 0], few.decide(rows)[:, 0])[0, 1]) > 0.99


def test_representatives_cover_a_small_cluster_before_repeating_a_large_one():
    rows = np.repeat([[0.0], [10.0], [20.0]], [300, 10, 5], axis=0)
    machine = clustered_kernel_pca(rows, 0, representatives=50, kernel=Kernel("rbf", 1.0))
    assert sorted((machine.vectors + machine.centre).ravel().round().tolist()) == [0, 10, 20]


def test_the_width_follows_the_scale_of_the_rows():
    rows = blobs(200)
    assert cluster_kernel(10 * rows, 0).gamma == pytest.approx(cluster_kernel(rows, 0).gamma / 100)


@pytest.mark.parametrize("reduce", [linear_pca, kernel_pca, lambda rows: clustered_kernel_pca(rows, 0)])
@pytest.mark.parametrize("rows", [np.ones((20, 3)), np.ones((1, 3)), np.eye(2), np.tile(np.eye(2), (40, 1))])
def test_degenerate_rows_give_finite_components(reduce, rows):
    components = reduce(rows.astype(np.float32)).decide(rows + 1)
    assert components.shape[1] >= 1
    assert np.isfinite(components).all()
