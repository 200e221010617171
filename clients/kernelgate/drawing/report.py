"""A job's report as one HTML page."""

from collections import defaultdict

from kernelgate.drawing import charts
from kernelgate.drawing.pages import render
from kernelgate.jobs import Job
from kernelgate.report import Trial


def report_page(job: Job) -> str:
    report = job.report
    confusion: dict[str, dict[str, int]] = defaultdict(dict)
    for cell in report.confusion:
        confusion[cell.truth][cell.said] = cell.count
    named = [*(figures.label for figures in report.classes), *confusion, *(cell.said for cell in report.confusion)]
    trials = [trial for trial in report.trials if trial.parameters]
    best: dict[str, Trial] = {}  # by kernel, the winner first
    for trial in sorted(trials, key=lambda trial: (-trial.score, trial.support_vectors)):
        best.setdefault(trial.kernel, trial)
    kernels = list(best.values())
    return render(
        "report.html",
        job=job,
        report=report,
        confusion=confusion,
        labels=list(dict.fromkeys(named)),
        curve=charts.precision_recall(report.curve) if report.curve else None,
        search=(charts.convergence(trials), charts.points_tried(trials, kernels[0])) if trials else None,
        kernels=kernels,
    )
