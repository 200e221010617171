"""Synthetic green-channel ledgers with planted frauds. They say nothing about real fraud."""

from collections.abc import Sequence

import numpy as np
import polars as pl

FRAUDS = ("heavy", "light", "slow", "fee")
_DENSITY = {"白菜": 0.8, "苹果": 1.0, "活鱼": 1.25, "鸡蛋": 0.9, "菠菜": 0.6, "西瓜": 1.15}


def ledger(
    rows: int,
    seed: int = 0,
    fraud_share: float = 0,
    *,
    start: str = "2024-11-01",
    stations: int = 8,
    frauds: Sequence[str] = FRAUDS,
) -> pl.DataFrame:
    """Twenty days of trips between any two stations. The column `fraud` names the kind, or is empty."""
    places = np.random.default_rng(stations).permutation(stations) * 400 / stations  # km, the same for every seed
    rng = np.random.default_rng(seed)
    entry = rng.integers(stations, size=rows)
    leave = (entry + rng.integers(1, stations, rows)) % stations
    axles, cargo = rng.choice([2, 3, 4, 6], rows), rng.choice(list(_DENSITY), rows)
    kind = np.where(rng.random(rows) < fraud_share, rng.choice(frauds, rows), "")

    def noise(spread: float, **planted: float) -> np.ndarray:
        return np.asarray(
            rng.lognormal(0, spread, rows) * np.select([kind == k for k in planted], [*planted.values()], 1)
        )

    distance = np.abs(places[entry] - places[leave])
    weight = 6 * axles * np.array([_DENSITY[name] for name in cargo]) * noise(0.05, heavy=1.6, light=0.55)
    left = np.datetime64(start, "s") + np.sort(rng.integers(20 * 86_400, size=rows))
    entered = left - (distance / 70 * 3600 * noise(0.08, slow=2.2)).astype(int)
    return pl.DataFrame(
        {
            "plate": [f"鲁{chr(65 + n % 20)}{n:05}" for n in rng.integers(100_000, size=rows)],
            "phone": [f"138{n:08}" for n in rng.integers(10**8, size=rows)],
            "entry": [f"S{station:02}" for station in entry],
            "entered": np.strings.replace(entered.astype(str), "T", " "),
            "exit": [f"S{station:02}" for station in leave],
            "left": np.strings.replace(left.astype(str), "T", " "),
            "axles": axles,
            "cargo": cargo,
            "weight": weight.round(2),
            "fee": (distance * (0.5 + 0.3 * axles) * noise(0.02, fee=1.5)).round(),
            "lane": rng.integers(1, 4, rows),
            "fraud": kind,
        }
    )
