"""The core's reports as messages."""

from kernelgate.convert import to_message
from kernelgate.v1 import report_pb2
from kernelgate_core.report import Report


def report_message(report: Report) -> report_pb2.Report:
    figures = [report_pb2.Figure(name=name, value=value) for name, value in report.figures.items()]
    return to_message(report_pb2.Report, report, figures=figures)
