"""Models of the demo's data, each trained once in this process for all the tests that need only its answers."""

import io

from kernelgate.upload import pack
from kernelgate_core import training
from kernelgate_core.run import Options, Run
from kernelgate_server.demo.datasets import write_datasets
from kernelgate_server.trainer.archive import Archive


def train(task, data, path):
    pack(task, data, archive := io.BytesIO())
    path.write_bytes(training.train(task, Archive(archive), Run(Options(budget_seconds=1)))[0])
    return path


class Trained:
    def __init__(self, folder):
        self._folder, self.unseen = folder, folder / "unseen"
        self._data = write_datasets(folder)

    def install(self, client, *tasks):
        """Each model is named for its task."""
        for task in tasks:
            if not (path := self._folder / f"{task}.safetensors").exists():
                train(task, self._data[task], path)
            client.models.import_file(task, path)
