import asyncio
import re
import shutil
import signal
import time

import numpy as np
import polars as pl
import pytest
from PIL import Image

from kernelgate import AsyncClient, InputError, JobError, StateError


def until(condition):
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


def test_ctrl_c_leaves_the_job_running_and_cancel_stops_it(deployment, client, kernelgate, data, name, tmp_path):
    rng = np.random.default_rng(0)  # labels that are noise make every fit slow
    pl.DataFrame(rng.normal(size=(5000, 8))).with_columns(label=rng.choice(list("abcd"), 5000)).write_csv(
        tmp_path / "slow.csv"
    )
    with kernelgate.start("train", "table", name, "slow.csv", "--kernel", "compare") as training:
        [job] = until(lambda: [j for j in client.jobs.list() if j.model == name and j.progress.best_score])
        training.send_signal(signal.SIGINT)
        advice = training.communicate()[1]
    assert f"kernelgate jobs show {job.id} --wait" in advice
    assert f"kernelgate jobs cancel {job.id}" in advice
    assert [line["state"] for line in kernelgate.lines("jobs", "show", job.id)] == ["running"]
    kernelgate("jobs", "cancel", job.id)
    with pytest.raises(JobError, match="cancelled"):
        client.jobs.attach(job.id).wait()
    assert client.train("table", name, data["table"]).wait().version == 1
    assert list(deployment["trainer"].log.parent.glob("state/store/uploads/*")) == []


def test_a_retry_with_the_same_request_id_is_the_same_job(client, data, name):
    jobs = [client.train("table", name, data["table"], request_id=name).wait() for _ in range(2)]
    assert jobs[0] == jobs[1]
    assert len(client.models.list(name)) == 1
    with pytest.raises(StateError, match="another job"):
        client.train("table", name, data["table"], seed=1, request_id=name)


@pytest.mark.parametrize("slip", [{"optimizer": "bees"}, {"kernel": "cubic"}, {"recipe": "x"}, {"budget_seconds": 0}])
def test_a_wrong_option_is_refused_without_waiting_in_the_queue(client, data, name, slip):
    with pytest.raises(InputError):
        client.train("table", name, data["table"], **slip)
    assert name not in [job.model for job in client.jobs.list()]


def test_a_seed_repeats_exactly_on_asyncio_too(deployment, trained, data, name):
    async def train():
        async with AsyncClient(deployment.address) as client:
            job = await (await client.train("table", name, data["table"], seed=0)).wait()
            return job, await client.models.get(name), await client.models.get("table")

    first = trained("table")
    job, model, earlier = asyncio.run(train())
    assert job.report == first.report
    assert (model.settings, model.data_sha256) == (earlier.settings, earlier.data_sha256)


def test_clutter_is_ignored_and_an_unreadable_image_is_named(kernelgate, data, name, tmp_path):
    folder = shutil.copytree(data["camera-classify"], tmp_path / "crops")
    for clutter in (".DS_Store", "README.md", "car/Thumbs.db", "bus/._000.png"):
        (folder / clutter).write_text("clutter")
    (folder / "car" / "cut.png").write_bytes((folder / "car" / "000.png").read_bytes()[:200])
    assert "car/cut.png: The image is damaged" in kernelgate.refusal("train", "camera-classify", name, folder)
    assert "car/cut.png" in kernelgate("jobs", "list")
    (folder / "car" / "cut.png").unlink()
    assert "It is live" in kernelgate("train", "camera-classify", name, folder)


def test_a_report_is_one_page_on_which_users_text_stays_text(kernelgate, trained, data, tmp_path):
    job = trained("camera-classify")
    folder = shutil.copytree(data["camera-classify"], tmp_path / "crops")
    Image.open(folder / "bus" / "000.png").save(folder / "car" / "<script>.png")
    [line] = kernelgate.lines("evaluate", "camera-classify", folder, "--report", "check.html")
    assert line["report"]["figures"][1] == {"name": "accuracy", "value": pytest.approx(90 / 91)}
    kernelgate("jobs", "show", job.id, "--report", "train.html")
    check, train = ((tmp_path / page).read_text() for page in ("check.html", "train.html"))
    assert "car/&lt;script&gt;.png" in check
    assert "<script>" not in check
    assert re.findall(r'src="(\w+:[^;]*)', check + train) == ["data:image/jpeg", *["data:image/svg+xml"] * 2]


@pytest.mark.parametrize("task", ["camera-detect", "fire", "texture", "table"])
def test_each_task_is_evaluated_by_its_own_measure(client, trained, data, task):
    headline = trained(task).report.figures[0].name
    assert client.evaluate(task, data[task]).wait().report.figure(headline) > 0.9
