"""What the services of one process share."""

from joblib import cpu_count

from kernelgate_server.runtime import metrics
from kernelgate_server.runtime.settings import Settings
from kernelgate_server.runtime.streams import Streams
from kernelgate_server.runtime.workers import Workers
from kernelgate_server.store.bucket import Bucket
from kernelgate_server.store.cache import ModelCache
from kernelgate_server.store.versions import Versions


class Resources:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.ready = False  # what health checks say
        self.workers = Workers(settings.workers or cpu_count())  # joblib's count heeds the container's quota
        self.streams = Streams()
        self.bucket = Bucket(settings.store_location, metrics.STORE_FAILURES.inc)
        self.versions = Versions(self.bucket)
        self.models = ModelCache(self.versions, settings.cache_mib << 20)
