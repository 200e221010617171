"""Training and evaluating fire models."""

from kernelgate_core.fire.fitting.task import evaluate, train

__all__ = ["evaluate", "train"]
