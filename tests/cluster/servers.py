"""Real outside servers as child processes on loopback. Each keeps its address and its data across restarts."""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psycopg
import urllib3

from kernelgate_server.local import free_address

_TOOLS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kernelgate/tools/bin"


def tool(name):
    """The path of a program that install.sh installs. A missing one fails the test."""
    folders = [_TOOLS, *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True), *os.get_exec_path(), "/sbin"]
    found = shutil.which(name, path=os.pathsep.join(map(str, folders)))
    assert found, f"{name} is not installed; run tests/cluster/install.sh"
    return found


def run(name, *arguments, timeout=120, **options):
    """A program's standard output. If it fails, so does the test, with all that it printed."""
    done = subprocess.run([tool(name), *arguments], capture_output=True, text=True, timeout=timeout, **options)
    assert done.returncode == 0, f"{name} exited with {done.returncode}:\n{done.stdout}{done.stderr}"
    return done.stdout


def wait_for(condition, what, seconds=120):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Waited {seconds} s for {what}"
        time.sleep(0.1)
    return value


def responds(url):
    with suppress(urllib3.exceptions.HTTPError):
        return urllib3.request("GET", url, timeout=5, retries=False).status == 200
    return False


class Server:
    """A subclass gives `command()` and `is_ready()`. `with` starts it, and at the end kills it and removes its data."""

    stop_signal, kill_signal = signal.SIGTERM, signal.SIGKILL

    def __init__(self):
        self.address = free_address()
        self.port = int(self.address.rpartition(":")[2])
        self.folder = Path(tempfile.mkdtemp(prefix=f"kernelgate-{type(self).__name__.lower()}-"))
        self.log = self.folder / "log"
        self.options = {"cwd": self.folder, "env": {"HOME": str(self.folder)}}  # none of the user's own settings
        self.process = None

    def launch(self):
        """Does nothing if it is running."""
        if not self.process or self.process.poll() is not None:
            with self.log.open("ab") as log:
                self.process = subprocess.Popen(
                    self.command(), stdin=subprocess.DEVNULL, stdout=log, stderr=log, **self.options
                )

    def start(self):
        """Launches it, and returns once it answers."""
        self.launch()
        wait_for(lambda: self.process.poll() is not None or self.is_ready(), type(self).__name__)
        assert self.process.poll() is None, self.log.read_text()[-2000:]

    def stop(self):
        self._end(self.stop_signal)

    def kill(self):
        """As a crash would, with no goodbye to its clients."""
        self._end(self.kill_signal)

    def _end(self, number):
        if self.process:
            self.process.send_signal(number)
            self.process.wait(60)

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.remove()
            raise
        return self

    def __exit__(self, *_):
        self.remove()

    def remove(self):
        self.kill()
        shutil.rmtree(self.folder, ignore_errors=True)


class Postgres(Server):
    """`url` names an empty database, and `new_database()` gives another."""

    # SIGTERM would wait for every client to leave, and SIGKILL would leave the server's children running.
    stop_signal, kill_signal = signal.SIGINT, signal.SIGQUIT

    def __init__(self):
        super().__init__()
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            shutil.chown(self.folder, "nobody")
            self.options["user"] = "nobody"
        self.password = secrets.token_hex(8)
        self.url = self._url("postgres")
        (self.folder / "password").write_text(self.password)
        login = ("--username=kernelgate", "--pwfile=password", "--auth=scram-sha-256")
        run("initdb", "--pgdata=data", "--encoding=UTF8", "--no-sync", *login, **self.options)

    @property
    def env(self):
        return {"KERNELGATE_DATABASE": self.url}

    def new_database(self):
        name = f"jobs_{secrets.token_hex(4)}"
        with psycopg.connect(self.url, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def command(self):
        return [tool("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", "", "-c", "fsync=off"]

    def is_ready(self):
        with suppress(psycopg.OperationalError), psycopg.connect(self.url, connect_timeout=5):
            return True
        return False

    def _url(self, database):
        return f"postgresql://kernelgate:{self.password}@{self.address}/{database}"


class S3(Server):
    """MinIO with one bucket. `url` names an empty store in it, and `new_store()` gives another."""

    def __init__(self):
        super().__init__()
        user, password = "kernelgate", secrets.token_hex(8)
        self.url = self.new_store()
        self.credentials = {
            "AWS_ACCESS_KEY_ID": user,
            "AWS_SECRET_ACCESS_KEY": password,
            "AWS_REGION": "us-east-1",
            "AWS_ENDPOINT_URL": f"http://{self.address}",
            "AWS_ALLOW_HTTP": "true",
        }
        self.options["env"] |= {"MINIO_ROOT_USER": user, "MINIO_ROOT_PASSWORD": password}
        self.options["env"] |= {"MINIO_BROWSER": "off", "MINIO_UPDATE": "off"}
        (self.folder / "data/kernelgate").mkdir(parents=True)  # on one drive, a folder is a bucket

    @property
    def env(self):
        return self.credentials | {"KERNELGATE_STORE": self.url}

    def new_store(self):
        return f"s3://kernelgate/{secrets.token_hex(4)}"

    def command(self):
        return [tool("minio"), "server", "data", "--quiet", "--address", self.address]

    def is_ready(self):
        return responds(f"http://{self.address}/minio/health/cluster")


class Certificates:
    """A throwaway authority, `ca`, and a `cert` and `key` that it signed for loopback and for `names`."""

    def __init__(self, folder, names=()):
        folder.mkdir(parents=True, exist_ok=True)
        self.ca, self.cert, self.key = folder / "ca.crt", folder / "tls.crt", folder / "tls.key"
        new = ("req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc", "-days", "2")
        run("openssl", *new, "-subj", "/CN=Test authority", "-keyout", folder / "ca.key", "-out", self.ca)
        hosts = ",".join(["IP:127.0.0.1", *(f"DNS:{name}" for name in ("localhost", *names))])
        signed = ("-CA", self.ca, "-CAkey", folder / "ca.key", "-subj", "/CN=kernelgate")
        extensions = ("-addext", f"subjectAltName={hosts}", "-addext", "basicConstraints=CA:FALSE")
        run("openssl", *new, *signed, *extensions, "-keyout", self.key, "-out", self.cert)
