"""Settings are only parsed here, so nothing listens."""

import os

import pytest

from kernelgate import InputError
from kernelgate_server.runtime.settings import SERVICES, read_settings


@pytest.fixture(autouse=True)
def no_variables(monkeypatch):
    for variable in [variable for variable in os.environ if variable.startswith("KERNELGATE_")]:
        monkeypatch.delenv(variable)


@pytest.fixture
def tls(tmp_path):
    (file := tmp_path / "tls.pem").touch()
    return [f"--tls-cert={file}", f"--tls-key={file}"]


@pytest.mark.parametrize("service", ["all", *SERVICES])
def test_by_default_everything_is_on_loopback(service):
    settings = read_settings([service])
    assert [address.rpartition(":")[0] for address in (settings.address, settings.metrics_address)] == ["127.0.0.1"] * 2


@pytest.mark.parametrize("host", ["127.0.0.1", "127.0.0.9", "[::1]", "localhost"])
def test_loopback_needs_neither_tls_nor_a_token(host):
    assert read_settings([f"--listen={host}:8500"]).address == f"{host}:8500"


@pytest.mark.parametrize("host", ["0.0.0.0", "[::]", "192.0.2.1", "0", "localhost.example", "127.0.0.1.example"])
@pytest.mark.parametrize(
    ("service", "own", "other"),
    [("all", "manage", "inner"), ("gateway", "manage", "inner"), ("features", "inner", "manage")],
)
def test_beyond_loopback_it_takes_tls_and_the_services_own_token(host, service, own, other, tls):
    listen = [service, f"--listen={host}:8500"]
    for flags in ([], tls, [f"--{own}-token=t"], [*tls, f"--{other}-token=t"], [*tls, f"--{own}-token= , "]):
        with pytest.raises(InputError, match=f"needs --tls-cert, --tls-key and KERNELGATE_{own.upper()}_TOKEN"):
            read_settings([*listen, *flags])
    for flags in ([*tls, f"--{own}-token=t", f"--{other}-token=u"], ["--insecure"]):
        assert read_settings([*listen, *flags]).address == f"{host}:8500"


@pytest.mark.parametrize("service", SERVICES)
def test_a_gateway_with_tokens_cannot_have_inner_services_with_none(service):
    with pytest.raises(InputError, match="KERNELGATE_INNER_TOKEN"):
        read_settings([service, "--manage-token=t"])


@pytest.mark.parametrize("token", ["secret\nmore", "secreté"])
def test_a_token_that_no_header_could_carry_is_refused_and_not_shown(token, monkeypatch):
    monkeypatch.setenv("KERNELGATE_INNER_TOKEN", token)
    with pytest.raises(InputError, match="printable ASCII") as refusal:
        read_settings([])
    assert "secret" not in str(refusal.value)


def test_a_misspelt_variable_is_refused_since_it_could_be_a_token(monkeypatch):
    monkeypatch.setenv("KERNELGATE_MANAGER_TOKEN", "secret")
    with pytest.raises(InputError, match="KERNELGATE_MANAGER_TOKEN is not a setting"):
        read_settings([])


def test_printed_settings_hold_no_secret():
    flags = [f"--{name}=secret" for name in ("predict-token", "manage-token", "inner-token", "database")]
    assert "secret" not in repr(read_settings(flags))
