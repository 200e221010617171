"""A service's settings, from flags and `KERNELGATE_*` variables. A flag wins."""

import ipaddress
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    Field,
    FilePath,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    model_validator,
)
from pydantic_settings import BaseSettings, CliPositionalArg, CliSettingsSource, SettingsConfigDict, SettingsError

from kernelgate.errors import InputError
from kernelgate_server.runtime.usage import PlainHelp

ServiceName = Literal["gateway", "features", "classifier", "segmenter", "anomaly", "trainer"]
SERVICES: tuple[ServiceName, ...] = get_args(ServiceName)

_PREFIX = "KERNELGATE_"
_CLIENT_VARIABLES = ("gateway", "token", "ca")
_FIRST_PORT, _FIRST_METRICS_PORT = 8500, 9500


def host_and_port(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    if not host or not port.isdecimal() or int(port) > 65535:
        raise ValueError(f"'{address}' is not HOST:PORT")
    return host.strip("[]"), int(port)


def _address(address: str) -> str:
    if address:
        host_and_port(address)
    return address


def _is_loopback(address: str) -> bool:
    host = host_and_port(address)[0]
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def token_list(secret: SecretStr) -> list[str]:
    return [token.strip() for token in secret.get_secret_value().split(",") if token.strip()]


def _tokens(secret: SecretStr) -> SecretStr:
    if not all(token.isascii() and token.isprintable() for token in token_list(secret)):
        raise ValueError("a token has printable ASCII characters only")
    return secret


Address = Annotated[str, AfterValidator(_address)]
Tokens = Annotated[SecretStr, AfterValidator(_tokens)]
_NO_SECRET = SecretStr("")


class Settings(BaseSettings):
    """Run all six services on this machine, or one of them.

    Each flag has a variable: --data-dir is KERNELGATE_DATA_DIR.

    Example: kernelgate serve --listen 127.0.0.1:8500 --data-dir ./state
    """

    model_config = SettingsConfigDict(
        env_prefix=_PREFIX,
        frozen=True,
        use_attribute_docstrings=True,
        cli_prog_name="kernelgate serve",
        cli_kebab_case=True,
        cli_implicit_flags="toggle",
        cli_hide_none_type=True,
        cli_exit_on_error=False,
    )

    service: CliPositionalArg[Literal[ServiceName, "all"]] = "all"
    """The service to run: gateway, features, classifier, segmenter, anomaly or trainer."""
    listen: Address = ""
    """Where to serve gRPC. By default 127.0.0.1, on port 8500 to 8505 in the order of the services."""
    metrics_listen: Address = ""
    """Where to serve Prometheus metrics. By default 127.0.0.1, on port 9500 to 9505."""
    probe_listen: Address = ""
    """Where to serve gRPC health alone, with no TLS or token, for probes."""

    data_dir: Path = Path("~/.kernelgate")
    """The folder for models and jobs, unless --store and --database name other places."""
    store: str = ""
    """Where models and uploads go: s3://BUCKET/PREFIX, set up by AWS_* variables, or a folder."""
    database: SecretStr = _NO_SECRET
    """Where the trainer keeps jobs: a postgresql:// URL."""

    features_address: str = "127.0.0.1:8501"
    """Where a gateway that runs alone finds the features service. Calls spread over all of a name's addresses."""
    classifier_address: str = "127.0.0.1:8502"
    """The same for the classifier."""
    segmenter_address: str = "127.0.0.1:8503"
    """The same for the segmenter."""
    anomaly_address: str = "127.0.0.1:8504"
    """The same for the anomaly scorer."""
    trainer_address: str = "127.0.0.1:8505"
    """The same for the trainer."""

    tls_cert: FilePath | None = None
    """The PEM certificate chain to serve TLS with."""
    tls_key: FilePath | None = None
    """Its private key."""
    inner_ca: FilePath | None = None
    """The PEM certificates by which the gateway trusts the inner services, which it then dials with TLS."""
    predict_token: Tokens = _NO_SECRET
    """The token that may predict and list models. Give several, with commas, while you replace one."""
    manage_token: Tokens = _NO_SECRET
    """The token, or tokens, that may also train and change models."""
    inner_token: Tokens = _NO_SECRET
    """The token, or tokens, that inner services demand. The gateway sends the first."""
    insecure: bool = False
    """Listen beyond loopback without TLS and a token."""

    workers: PositiveInt | None = None
    """Compute threads. By default the cores that the container's CPU quota allows."""
    cache_mib: PositiveInt = 1024
    """The most that the files of loaded models may add up to. A loaded model takes about twice its file's size."""
    max_streams: PositiveInt = 32
    """The most video streams open at once."""
    job_limit_seconds: PositiveFloat = 3600
    """How long a job may go on past its search budget before it fails."""
    job_lapse_seconds: PositiveFloat = 20
    """How long a trainer may be silent before another adopts its job."""
    drain_seconds: Annotated[float, Field(ge=0)] = 0.5
    """How long to keep answering after SIGTERM, while callers move to other replicas."""
    grace_seconds: PositiveFloat = 20
    """How long the calls in progress may then take."""
    connection_seconds: PositiveFloat = 60
    """How often callers are made to look for new replicas. Open streams go on undisturbed."""
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    """At debug, every call is logged."""

    @model_validator(mode="after")
    def _safe_to_listen(self) -> Self:
        if bool(self.tls_cert) != bool(self.tls_key):
            raise ValueError("--tls-cert and --tls-key go together")
        public = self.service in ("all", "gateway")
        tokens = (self.predict_token, self.manage_token) if public else (self.inner_token,)
        if not (_is_loopback(self.address) or self.insecure or (self.tls_cert and any(map(token_list, tokens)))):
            raise ValueError(
                f"listening on {self.address} needs --tls-cert, --tls-key and "
                f"{_PREFIX}{'MANAGE' if public else 'INNER'}_TOKEN, or else --insecure"
            )
        guarded = token_list(self.predict_token) or token_list(self.manage_token)
        if guarded and not (self.service == "all" or token_list(self.inner_token) or self.insecure):
            raise ValueError(f"without {_PREFIX}INNER_TOKEN, callers could go around the gateway and its tokens")
        return self

    @property
    def address(self) -> str:
        return self.listen or self._usual(_FIRST_PORT)

    @property
    def metrics_address(self) -> str:
        return self.metrics_listen or self._usual(_FIRST_METRICS_PORT)

    @property
    def store_location(self) -> str:
        return self.store or str(self._own_folder() / "store")

    @property
    def database_url(self) -> str:
        return self.database.get_secret_value() or f"sqlite:///{self._own_folder() / 'jobs.sqlite'}"

    def _own_folder(self) -> Path:
        folder = self.data_dir.expanduser().resolve()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return folder

    def _usual(self, first_port: int) -> str:
        return f"127.0.0.1:{first_port + (0 if self.service == 'all' else SERVICES.index(self.service))}"


def read_settings(arguments: Sequence[str]) -> Settings:
    for variable in os.environ:
        name = variable.removeprefix(_PREFIX).lower()
        if variable.startswith(_PREFIX) and name not in (*Settings.model_fields, *_CLIENT_VARIABLES):
            raise InputError(f"{variable} is not a setting; `kernelgate serve --help` lists them.")
    try:
        return Settings(
            _cli_settings_source=CliSettingsSource(Settings, cli_parse_args=list(arguments), formatter_class=PlainHelp)
        )
    except SettingsError as error:
        raise InputError(f"Cannot start: {str(error).removeprefix('error parsing CLI: ')}.") from error
    except ValidationError as error:
        first = error.errors()[0]
        place = f"{str(first['loc'][0]).replace('_', '-')}: " if first["loc"] else ""
        raise InputError(f"Cannot start: {place}{first['msg'].removeprefix('Value error, ')}.") from None
