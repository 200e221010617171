"""What a job keeps in the store: its data set until it ends, and its report."""

from datetime import datetime
from pathlib import PurePosixPath
from typing import IO

from kernelgate.errors import JobError
from kernelgate.v1.report_pb2 import Report
from kernelgate_server.store.bucket import Bucket


class JobFiles:
    def __init__(self, bucket: Bucket) -> None:
        self._bucket = bucket

    def put_upload(self, job: str, archive: IO[bytes]) -> None:
        self._bucket.write(f"uploads/{job}.zip", archive)

    def get_upload(self, job: str, archive: IO[bytes]) -> None:
        try:
            self._bucket.download(f"uploads/{job}.zip", archive)
        except FileNotFoundError:
            raise JobError("The job's data set is no longer in the store; submit the job again.") from None

    def remove_upload(self, job: str) -> None:
        self._bucket.delete(f"uploads/{job}.zip")

    def uploads(self) -> dict[str, datetime]:
        """When each job's data set was written."""
        return {PurePosixPath(file["path"]).stem: file["last_modified"] for file in self._bucket.files("uploads")}

    def put_report(self, job: str, report: Report) -> None:
        self._bucket.write(f"reports/{job}.binpb", report.SerializeToString())

    def report(self, job: str) -> Report:
        """An empty one if an operator has removed it."""
        try:
            return Report.FromString(self._bucket.read(f"reports/{job}.binpb"))
        except FileNotFoundError:
            return Report()
