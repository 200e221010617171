import shutil

import pytest

from kernelgate_server.local import free_address


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("train fire m nowhere", "Cannot read 'nowhere': no such file or directory."),
        ("train toll m nowhere.csv", "nowhere.csv"),
        ("train smoke m crops", "There is no task 'smoke'"),
        ("train camera-classify ../m crops", "not a valid model name"),
        ("train camera-classify m crops", "only one class, 'car'"),
        ("train camera-classify m crops --optimizer bees", "There is no optimizer 'bees'"),
        ("train camera-classify m crops --inspect-rate 0.1", "inspect-rate does not apply"),
        ("predict nobody crops", "There is no model 'nobody'"),
        ("predict table@9 crops", "There is no model 'table@9'"),
        ("predict table crops/car/000.png", "000.png"),
        ("watch table film.mp4", "'table' is a table model"),
        ("watch film.mp4", "Cannot open 'film.mp4': no such file"),
        ("jobs show nothing", "There is no job 'nothing'"),
    ],
)
def test_a_mistake_gets_one_sentence(kernelgate, trained, data, tmp_path, words, cause):
    trained("table")
    shutil.copytree(data["camera-classify"] / "car", tmp_path / "crops" / "car")
    assert cause in kernelgate.refusal(*words.split())


def test_a_gateway_that_is_down_is_named(kernelgate):
    address = free_address()
    assert f"Cannot reach the gateway at {address}" in kernelgate.refusal("models", "list", "--gateway", address)


def test_a_port_in_use_is_not_shared(deployment, kernelgate):
    flags = ["--listen", deployment.address, "--metrics-listen", free_address(), "--data-dir", "state"]
    assert f"Cannot listen on {deployment.address}" in kernelgate.refusal("serve", "classifier", *flags)
