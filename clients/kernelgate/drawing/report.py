"""A job's report as one HTML page."""

from collections import defaultdict

from kernelgate.drawing import charts
from kernelgate.drawing.pages import render
from kernelgate.jobs import Job


def report_page(job: Job) -> str:
    report = job.report
    confusion: dict[str, dict[str, int]] = defaultdict(dict)
    for cell in report.confusion:
        confusion[cell.truth][cell.said] = cell.count
    named = [*(figures.label for figures in report.classes), *confusion, *(cell.said for cell in report.confusion)]
    trials = [trial for trial in report.trials if trial.parameters]
    best_by_kernel = {trial.kernel: trial for trial in sorted(trials, key=lambda t: (t.score, -t.support_vectors))}
    return render(
        "report.html",
        job=job,
        report=report,
        confusion=confusion,
        labels=list(dict.fromkeys(named)),
        curve=charts.precision_recall(report.curve) if report.curve else None,
        search=(charts.convergence(trials), charts.points_tried(trials)) if trials else None,
        kernels=list(best_by_kernel.values()),
    )
