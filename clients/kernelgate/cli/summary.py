"""A report in a few lines of text."""

from kernelgate.cli.terminal import say, say_table
from kernelgate.report import Report


def headline(report: Report) -> str:
    return next((f"{figure.name.replace('_', ' ')} {figure.value:.3f}" for figure in report.figures), "")


def say_report(report: Report) -> None:
    for note in report.notes:
        say(note)
    say(report.method)
    if report.figures:
        say("  " + ", ".join(f"{figure.name.replace('_', ' ')} {figure.value:.3f}" for figure in report.figures))
    if report.classes:
        say()
        rows = (
            (
                c.label,
                f"{c.examples:,}",
                *(f"{v:.3f}" if c.examples else "-" for v in (c.precision, c.recall, c.f_measure)),
            )
            for c in report.classes
        )
        say_table(("class", "examples", "precision", "recall", "F-measure"), rows)
