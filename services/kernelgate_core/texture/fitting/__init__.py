"""Training and evaluating texture models."""

from kernelgate_core.texture.fitting.task import evaluate, train

__all__ = ["evaluate", "train"]
