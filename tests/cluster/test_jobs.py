"""Jobs outlive their trainers, and publish once."""

import os
import resource
import secrets
import signal
from contextlib import contextmanager

import numpy as np
import polars as pl
import pytest

from kernelgate import Client, JobError, UnavailableError
from kernelgate_server.local import ServiceProcess, running
from kernelgate_server.store.bucket import Bucket
from kernelgate_server.store.job_files import JobFiles
from tests.cluster.servers import wait_for
from tests.server.rig import crash, events, frozen, is_alive, revive, spawned_by

FLAGS = ["--drain-seconds=0", "--workers=1", "--job-lapse-seconds=4"]
NEVER_ADOPT = "--job-lapse-seconds=3600"


class Site:
    """A gateway in front of some trainers."""

    def __init__(self, folder, count, env=None, flags=()):
        self.trainers = [ServiceProcess(folder, "trainer", [*FLAGS, *flags], env) for _ in range(count)]
        addresses = ",".join(trainer.address for trainer in self.trainers)
        self.gateway = ServiceProcess(folder, "gateway", [*FLAGS, f"--trainer-address=ipv4:{addresses}"], env)
        self.store = (env or {}).get("KERNELGATE_STORE", str(folder / "state/store"))
        self.client = Client(self.gateway.address, timeout=10)

    @contextmanager
    def running(self):
        with running(self.gateway, *self.trainers), self.client:
            self.mend()
            yield self
        assert not any(events(process, "unexpected failure") for process in (self.gateway, *self.trainers))

    def mend(self):
        for trainer in self.trainers:
            if trainer.process.poll() is not None:
                revive(trainer)
        wait_for(self.answers, "the gateway to reach a trainer")

    def answers(self):
        try:
            return self.client.jobs.list() is not None
        except UnavailableError:
            return False

    def submit(self):
        """A job that searches for all of its budget, since its labels are noise. Its model is named for it."""
        rng, name = np.random.default_rng(0), secrets.token_hex(4)
        table = pl.DataFrame(rng.normal(size=(1200, 8))).with_columns(label=rng.choice(list("abcd"), 1200))
        return self.client.train("table", name, table, budget_seconds=2, request_id=name, promote=True)

    def attempts(self, job):
        """The trainer of each attempt so far."""
        starts = [(e["timestamp"], t) for t in self.trainers for e in events(t, "job started") if job.id in e.values()]
        return [trainer for _, trainer in sorted(starts, key=lambda start: start[0])]

    def trainer_of(self, job, attempt=1):
        return wait_for(lambda: self.attempts(job)[attempt - 1 :], f"attempt {attempt}")[0]

    @contextmanager
    def in_mid_job(self):
        """A job and its trainer. The fit has begun, and is held there until the block ends."""
        job = self.submit()
        trainer = self.trainer_of(job)
        wait_for(lambda: job.status().progress.stage not in ("", "starting"), "the fit")
        [fitter] = spawned_by(trainer.process.pid)
        with frozen(fitter):
            assert job.status().state == "running"
            yield job, trainer

    def assert_published_once(self, job):
        ended = job.wait(timeout=200)
        assert (ended.version, ended.live, bool(ended.report.figures)) == (1, True, True)
        assert [model.version for model in self.client.models.list(job.id)] == [1]
        self.assert_upload_removed(job)

    def assert_upload_removed(self, job):
        wait_for(lambda: job.id not in JobFiles(Bucket(self.store)).uploads(), "the upload's removal")


@pytest.fixture(scope="module")
def shared_site(tmp_path_factory, postgres, s3):
    with pytest.MonkeyPatch.context() as patch:
        for variable, value in s3.credentials.items():
            patch.setenv(variable, value)
        with Site(tmp_path_factory.mktemp("jobs"), 2, postgres.env | s3.env).running() as site:
            yield site


@pytest.fixture
def site(shared_site, postgres, s3):
    postgres.start()
    s3.start()
    shared_site.mend()
    return shared_site


def test_trainers_share_the_queue(site):
    with site.in_mid_job() as (first, trainer):
        second = site.submit()
        site.assert_published_once(second)
        assert site.attempts(second) != [trainer]
    site.assert_published_once(first)
    assert site.attempts(first) == [trainer]


@pytest.mark.parametrize("returns", [False, True])
def test_a_killed_trainers_job_finishes_once(site, returns):
    with site.in_mid_job() as (job, trainer):
        [fitter] = spawned_by(trainer.process.pid)
        crash(trainer)
    if returns:
        trainer.start()
    site.assert_published_once(job)
    assert len(site.attempts(job)) == 2
    assert not is_alive(fitter)


def test_a_frozen_trainer_that_wakes_gives_its_job_up_and_takes_others(site):
    with site.in_mid_job() as (job, sleeper), frozen(sleeper.process.pid):
        [fitter] = spawned_by(sleeper.process.pid)
        heir = site.trainer_of(job, attempt=2)
        wait_for(lambda: job.id in str(events(heir, "job succeeded")), "the heir to finish")
    wait_for(lambda: not is_alive(fitter), "the first fit to be stopped")
    site.assert_published_once(job)
    assert heir.stop() == 0
    site.assert_published_once(site.submit())
    assert sleeper.stop() == 0


def test_a_job_whose_process_keeps_dying_fails_with_the_reason(site):
    with site.in_mid_job() as (job, trainer):
        for _ in range(3):
            [fitter] = wait_for(lambda: spawned_by(trainer.process.pid), "a fitting process")
            os.kill(fitter, signal.SIGKILL)
            wait_for(lambda: not is_alive(fitter), "its end")  # noqa: B023
    with pytest.raises(JobError, match="died 3 times, last with SIGKILL, which usually means that memory ran out"):
        job.wait(timeout=200)
    site.assert_upload_removed(job)


def test_a_job_whose_trainers_keep_dying_fails_with_the_reason(site):
    job = site.submit()
    for attempt in (1, 2, 3):
        crash(trainer := site.trainer_of(job, attempt))
        trainer.start()
    site.mend()
    with pytest.raises(JobError, match="The trainer died 3 times"):
        job.wait(timeout=200)
    assert len(site.attempts(job)) == 3
    site.assert_upload_removed(job)


def test_a_fit_goes_on_while_postgres_is_down_and_no_job_starts(site, postgres):
    with site.in_mid_job() as (job, trainer):
        postgres.kill()
    with pytest.raises(UnavailableError, match="job database cannot be reached"):
        site.submit()
    for each in site.trainers:  # for longer than a heartbeat takes to lapse
        wait_for(lambda: len(events(each, "tidying failed")) > 6, "the outage to last")  # noqa: B023
    postgres.start()
    site.mend()
    site.assert_published_once(job)
    assert site.attempts(job) == [trainer]


def test_a_trainer_stops_and_starts_while_postgres_is_down_and_says_why_it_is_not_ready(site, postgres):
    postgres.kill()
    assert [trainer.stop() for trainer in site.trainers] == [0, 0]
    trainer = site.trainers[0]
    trainer.start()

    def is_told():
        with pytest.raises(UnavailableError) as refusal:
            site.submit()
        return "job database cannot be reached" in str(refusal.value)

    wait_for(is_told, "the reason")
    assert not trainer.is_ready()
    postgres.start()
    trainer.wait_until_ready()
    site.assert_published_once(site.submit())
    assert postgres.password not in trainer.log.read_text()


def test_a_fitted_model_waits_for_s3_and_no_job_starts(site, s3):
    with site.in_mid_job() as (job, trainer):
        s3.kill()
    with pytest.raises(UnavailableError, match="model store cannot be reached"):
        site.submit()
    wait_for(lambda: job.status().progress.stage.startswith("waiting for the store"), "the job to say why it waits")
    s3.start()
    site.assert_published_once(job)
    assert site.attempts(job) == [trainer]


def test_a_trainer_that_stops_hands_its_job_on_and_uses_up_no_attempt(tmp_path, postgres):
    postgres.start()
    with Site(tmp_path, 2, {"KERNELGATE_DATABASE": postgres.new_database()}, [NEVER_ADOPT]).running() as site:
        with site.in_mid_job() as (job, trainer):
            assert trainer.stop() == 0
        assert site.trainer_of(job, 2).stop() == 0
        revive(trainer)
        assert site.trainer_of(job, 3).stop() == 0
        site.mend()
        site.assert_published_once(job)
        assert len(site.attempts(job)) == 4


def test_on_sqlite_running_and_queued_jobs_outlive_a_kill_and_a_stop(tmp_path):
    with Site(tmp_path, 1).running() as site:
        with site.in_mid_job() as (job, trainer):
            queued = site.submit()
            crash(trainer)
        trainer.start()
        site.trainer_of(queued)
        trainer.wait_until_ready()
        assert trainer.stop() == 0
        site.mend()
        for each in (job, queued):
            site.assert_published_once(each)


def test_on_sqlite_a_job_outlasts_a_full_disk(tmp_path):
    with Site(tmp_path, 1).running() as site:
        with site.in_mid_job() as (job, trainer):
            usual = resource.prlimit(trainer.process.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
        for refused in (site.submit, job.cancel):
            with pytest.raises(UnavailableError, match=r"cannot (hold the upload|be reached or written)"):
                refused()
        resource.prlimit(trainer.process.pid, resource.RLIMIT_FSIZE, usual)
        site.assert_published_once(job)


def test_a_job_that_hangs_is_stopped_at_its_time_limit(tmp_path):
    with Site(tmp_path, 1, flags=["--job-limit-seconds=1"]).running() as site:
        [fitter] = spawned_by(site.trainers[0].process.pid)
        with frozen(fitter):
            job = site.submit()
            with pytest.raises(JobError, match="time limit of 3 seconds"):
                job.wait(timeout=200)
            assert not is_alive(fitter)
        site.assert_upload_removed(job)


def test_on_one_machine_a_killed_trainer_comes_back_and_finishes_its_job(tmp_path):
    site = Site(tmp_path, 0)
    site.gateway = ServiceProcess(tmp_path, flags=FLAGS)
    site.client = Client(site.gateway.address)
    with site.running():
        job = site.submit()
        wait_for(lambda: job.status().progress.stage not in ("", "starting"), "the fit")
        [trainer] = spawned_by(site.gateway.process.pid)
        os.kill(trainer, signal.SIGKILL)
        site.assert_published_once(job)
        [trainer] = spawned_by(site.gateway.process.pid)
        family = [trainer, *spawned_by(trainer)]
        crash(site.gateway)
        wait_for(lambda: not any(map(is_alive, family)), "the orphans to end")
