"""What every kind of store must do. A subclass gives the fixture `location`."""

import io
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from sklearn.svm import OneClassSVM

from kernelgate import InputError, JobError, NotFoundError, StateError
from kernelgate.estimators import svm_request
from kernelgate_core import modelfile
from kernelgate_server.gateway.svm_import import svm_file
from kernelgate_server.store.bucket import Bucket
from kernelgate_server.store.job_files import JobFiles
from kernelgate_server.store.versions import Versions
from tests.server.rig import model_file

WRITERS = 6


def race(actions):
    """What each action returns, or the `StateError` that it raises, when all start together."""
    start = threading.Barrier(len(actions))

    def run(action):
        start.wait()
        try:
            return action()
        except StateError as error:
            return error

    with ThreadPoolExecutor(len(actions)) as pool:
        return list(pool.map(run, actions))


def signed(job):
    manifest, model = modelfile.load(model_file(1))
    return modelfile.dump(replace(manifest, job=job), model)


class StoreSuite:
    @pytest.fixture
    def bucket(self, location):
        return Bucket(location)

    @pytest.fixture
    def versions(self, bucket):
        return Versions(bucket)

    @pytest.fixture
    def writers(self, location):
        return [Versions(Bucket(location)) for _ in range(WRITERS)]

    def test_of_racing_creators_of_a_key_exactly_one_wins(self, bucket):
        for key in map(str, range(10)):
            won = race([partial(bucket.create, key, bytes([n]) * 50_000) for n in range(WRITERS)])
            assert won.count(True) == 1
            assert bucket.read(key) == bytes([won.index(True)]) * 50_000

    def test_racing_publishers_each_get_a_version_and_one_goes_live(self, writers, versions):
        files = [model_file(n) for n in range(WRITERS)]
        results = race([partial(w.publish, "m", file, promote=False) for w, file in zip(writers, files, strict=True)])
        assert sorted(version for version, _ in results) == list(range(1, WRITERS + 1))
        assert [versions.read("m", version) for version, _ in results] == files
        assert versions.record("m").history == tuple(version for version, live in results if live)
        assert len(versions.record("m").history) == 1

    def test_racing_attempts_of_one_job_publish_one_version(self, writers, versions):
        versions.publish("m", signed("earlier"), promote=False, job="earlier")
        results = race([partial(writer.publish, "m", signed("job"), promote=True, job="job") for writer in writers])
        assert results == [(2, True)] * WRITERS
        assert (list(versions.sizes("m")), versions.record("m").history) == ([1, 2], (1, 2))

    def test_a_late_attempt_of_a_job_undoes_no_newer_promotion(self, versions):
        results = [versions.publish("m", signed(job), promote=True, job=job) for job in ("old", "new", "old")]
        assert (results, versions.record("m").live) == ([(1, True), (2, True), (1, False)], 2)

    def test_racing_publishers_cannot_give_a_name_two_tasks(self, writers, versions):
        files = [model_file(1), svm_file(svm_request(OneClassSVM().fit(np.eye(4)), ()))]
        for name in "abcde":
            results = race([partial(w.publish, name, files[n % 2], promote=True) for n, w in enumerate(writers)])
            assert sum(isinstance(result, StateError) for result in results) == WRITERS / 2
            assert len({versions.load(name, version)[0].task for version in versions.sizes(name)}) == 1

    def test_racing_promotions_and_rollbacks_all_count(self, writers, versions):
        for _ in range(WRITERS + 1):
            versions.publish("m", model_file(1), promote=False)
        race([partial(writer.promote, f"m@{n}") for n, writer in enumerate(writers, 2)])
        history = versions.record("m").history
        assert sorted(history) == list(range(1, WRITERS + 2))
        assert sorted(race([partial(writer.rollback, "m") for writer in writers])) == sorted(history[:-1])
        with pytest.raises(StateError, match="none to go back to"):
            versions.rollback("m")

    def test_a_promotion_that_races_a_deletion_leaves_a_whole_version_live(self, versions):
        def promote(reference):
            try:
                return versions.promote(reference)
            except NotFoundError:
                return None

        versions.publish("m", model_file(1), promote=False)
        for _ in range(8):
            version, _ = versions.publish("m", model_file(2), promote=False)
            reference = f"m@{version}"
            promoted, deleted = race([partial(promote, reference), partial(versions.delete, reference, force=False)])
            assert (promoted == version) != (deleted == [version])
            assert versions.read(*versions.resolve("m")[:2]) in (model_file(1), model_file(2))

    def test_a_deleted_version_is_gone_and_its_number_is_not_reused(self, versions):
        for number in (1, 2):
            versions.publish("m", model_file(number), promote=False)
        with pytest.raises(StateError, match="is live"):
            versions.delete("m", force=False)
        assert versions.delete("m@2", force=False) == [2]
        for use in (versions.resolve, versions.promote, lambda _: versions.read("m", 2)):
            with pytest.raises(NotFoundError):
                use("m@2")
        assert versions.publish("m", model_file(3), promote=False) == (3, False)

    @pytest.mark.parametrize(
        "damage",
        [lambda data: data[:-1] + bytes([data[-1] ^ 1]), lambda data: data[:-20], lambda data: data[:5], bytes.upper],
        ids=["flipped", "cut", "stub", "garbled"],
    )
    def test_a_corrupt_version_never_goes_live_and_blocks_no_later_one(self, bucket, versions, damage):
        for number in (1, 2):
            versions.publish("m", model_file(number), promote=False)
        bucket.write("models/m/versions/00000002.safetensors", damage(model_file(2)))
        with pytest.raises(StateError, match="m@2 cannot be used"):
            versions.promote("m")
        assert versions.record("m").live == 1
        assert versions.publish("m", signed("job"), promote=True, job="job") == (3, True)
        assert versions.rollback("m") == 1
        assert versions.delete("m@2", force=False) == [2]

    def test_a_record_that_a_power_cut_emptied_leaves_the_one_before_in_force(self, bucket, versions):
        for number in (1, 2):
            versions.publish("m", model_file(number), promote=True)
        bucket.write("models/m/live/00000002.json", b"")
        assert versions.record("m").live == 1
        assert versions.promote("m@2") == versions.record("m").live == 2

    def test_what_other_programs_leave_in_the_store_is_ignored(self, bucket, versions):
        versions.publish("m", model_file(1), promote=False)
        for key in ("models/.snapshot/x", "models/README", "models/m/versions/.DS_Store", "models/m/live/Thumbs.db"):
            bucket.write(key, b"clutter")
        assert (versions.names(), list(versions.sizes("m")), versions.record("m").live) == (["m"], [1], 1)

    def test_a_name_that_begins_another_is_kept_apart(self, versions):
        for name in ("m", "m", "m.2", "m-"):
            versions.publish(name, model_file(1), promote=False)
        assert versions.delete("m", force=True) == [1, 2]
        assert [list(versions.sizes(name)) for name in ("m", "m.2", "m-")] == [[], [1], [1]]

    @pytest.mark.parametrize("name", ["", "..", "../m", "/m", "m/n", "m\\n", "m\0", "m\n", "%2e%2e", "é", "m" * 65])
    def test_a_name_cannot_hold_a_path(self, bucket, versions, name):
        publish = partial(versions.publish, data=model_file(1), promote=True)
        for use in (publish, versions.resolve, versions.rollback, partial(versions.delete, force=True)):
            with pytest.raises(InputError, match="not a valid model name"):
                use(name)
        assert bucket.files("") == []

    def test_an_upload_of_several_parts_comes_back_whole_and_is_removed(self, bucket):
        files, data, copy = JobFiles(bucket), np.random.default_rng(0).bytes(12 << 20), io.BytesIO()
        files.put_upload("job.1", io.BytesIO(data))
        files.get_upload("job.1", copy)
        assert (copy.getvalue() == data, list(files.uploads())) == (True, ["job.1"])
        for _ in range(2):
            files.remove_upload("job.1")
        with pytest.raises(JobError, match="no longer in the store"):
            files.get_upload("job.1", copy)
