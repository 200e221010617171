"""Categories as features for an SVM: a 0 or a 1 for each common value."""

from dataclasses import dataclass

import numpy as np

from kernelgate_core.arrays import Flags, Ints, require_shape

MAX_INDICATORS = 1024


@dataclass(frozen=True)
class Indicators:
    categories: Ints  # for each feature, the index of its category
    codes: Ints  # and the code that it stands for

    def __post_init__(self) -> None:
        require_shape("categories", self.categories, None)
        require_shape("codes", self.codes, len(self.categories))
        if len(self.codes) > MAX_INDICATORS:
            raise ValueError(f"there are at most {MAX_INDICATORS:,} indicators")

    def of(self, codes: Ints) -> Flags:
        """(rows, categories) -> (rows, features)."""
        flags: Flags = codes[:, self.categories] == self.codes
        return flags


def common_values(codes: Ints, limit: int) -> Indicators:
    """For the commonest values that more than one row has, but not every row."""
    counted = sorted(
        (-count, category, code)
        for category, column in enumerate(codes.T)
        for code, count in enumerate(np.bincount(column).tolist())
        if 1 < count < len(codes)
    )
    _, categories, values = np.array(counted[:limit], np.int64).reshape(-1, 3).T
    return Indicators(categories, values)
