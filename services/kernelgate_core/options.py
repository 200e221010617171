"""Checking a job's options. It needs no fitting code, so a slip is refused before any data is uploaded."""

from dataclasses import asdict

from kernelgate_core.errors import InputError
from kernelgate_core.run import Options
from kernelgate_core.search.registry import algorithm_named
from kernelgate_core.svm.kernels import kernel_names
from kernelgate_core.tasks import task_named

MAX_BUDGET_SECONDS = 86_400
_FOR_EVERY_TASK = ("recipe", "optimizer", "kernel", "seed", "budget_seconds")


def check_options(name: str, options: Options) -> None:
    task, usual = task_named(name), asdict(Options())
    for option, value in asdict(options).items():
        if value != usual[option] and option not in (*_FOR_EVERY_TASK, *task.options):
            raise InputError(f"The option {option.replace('_', '-')} does not apply to the {name} task.")
    if options.recipe not in task.recipes:
        raise InputError(f"The {name} task has no recipe '{options.recipe}'; choose from {', '.join(task.recipes)}.")
    if not 0 < options.budget_seconds <= MAX_BUDGET_SECONDS:
        raise InputError(
            f"The budget is above 0 and at most {MAX_BUDGET_SECONDS:,} seconds, not {options.budget_seconds:g}."
        )
    algorithm_named(options.optimizer)
    kernel_names(options.kernel)
