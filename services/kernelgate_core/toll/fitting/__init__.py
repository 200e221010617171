"""Training and evaluating a model that screens records."""

from kernelgate_core.toll.fitting.task import evaluate, train

__all__ = ["evaluate", "train"]
