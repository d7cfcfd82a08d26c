"""The smallest leak that the readings so far would have caught, for each patch of ground.

Each cell of a grid holds a few trial leaks. For each, a matched filter correlates the readings with
the plume g that the leak would give at unit rate. In clean air of noise σ its output is standard
normal; a leak of rate q raises it by q·‖g − ḡ‖/σ. A leak is caught when the output passes ALARM.
"""

from dataclasses import replace

import numpy as np

from gsl_ros.arrays import Array
from gsl_ros.dispersion.interface import DispersionModel, Receptors
from gsl_ros.inference.observations import CLEAR_SIGMAS, Observations
from gsl_ros.inference.prior import Prior
from gsl_ros.sensing.blocks import LAGS_S
from gsl_ros.settings import Settings

UNSEEN_G_S = 1e6
"""The limit given for ground that the readings say nothing about."""
CELLS = 20
TRIALS = 10
"""Leaks in each cell. The cell's limit is the rate at which nine of the ten are caught."""
ALARM = 4.5
SURELY_CAUGHT = ALARM + 1.28
"""The expected output that passes ALARM nine times in ten."""
MOST_REPEATS = 30.0  # averaging stops helping here, since backgrounds drift
_MOST_BLOCKS = 1000
_TRAVEL_LAG = 5  # of LAGS_S: the wind of the last few seconds


def trial_leaks(settings: Settings, model: DispersionModel) -> Array:
    """Model hypotheses indexed [cell, trial], from the lowest release up to the search height.

    Height decides what is caught near the source, and the air what is caught far from it. So the
    low leaks get typical air, and the others get ever more unusual air.
    """
    assert settings.area is not None
    height, *others = model.info.parameters
    top = float(np.clip(settings.altitude, height.low, height.high))
    air = Prior([replace(height, high=top), *others])
    rank = (np.arange(TRIALS)[:, None] + 0.5) / TRIALS
    signs = np.random.default_rng(0).choice((-1, 1), (TRIALS // 2, len(others))).repeat(2, axis=0)
    signs[::2] *= -1
    trials = air.to_values(air.quantiles(np.hstack([rank, 0.5 + 0.45 * signs * rank])))
    cells = np.column_stack(np.divmod(np.arange(CELLS**2), CELLS)[::-1])
    low, high = np.reshape(settings.area, (2, 2)).T
    places = (low + (high - low) * (cells + 0.5) / CELLS)[:, None].repeat(TRIALS, axis=1)
    return np.concatenate([places, np.tile(trials, (CELLS**2, 1, 1))], axis=-1)


class Exposure:
    """Running sums of the matched filters."""

    def __init__(self, settings: Settings, model: DispersionModel) -> None:
        self._model = model
        self._leaks = trial_leaks(settings, model).reshape(CELLS**2 * TRIALS, -1)
        self._plume, self._power, self._product, self._peak = np.zeros((4, len(self._leaks)))
        self._count = self._excess = 0.0
        self._serial = 0

    def add(self, observations: Observations) -> None:
        """Take in the observations not yet seen. Of very many, a random share stands for all."""
        serials = observations.blocks["serial"]
        new = np.flatnonzero((serials >= self._serial) & ~observations.stuck)
        if observations.hits.any() and len(new) < 16 and self._count:
            return  # with gas in the air nobody steers by this, so wait for a cheaper, larger batch
        self._serial = serials[-1] + 1
        if len(new) > _MOST_BLOCKS:
            new = np.random.default_rng(0).choice(new, _MOST_BLOCKS, replace=False)
        for start in range(0, len(new), 64):
            some = new[start : start + 64]
            blocks, excess = observations.blocks[some], observations.excess[some]
            wind = blocks["wind_run"][:, _TRAVEL_LAG] / LAGS_S[_TRAVEL_LAG]
            x, y, z = blocks["position"].T
            unit = self._model.predict(Receptors(x, y, z.clip(0), *wind.T), self._leaks)
            unit = np.ascontiguousarray(unit.T, float)
            self._plume += unit.sum(axis=0)
            self._power += (unit * unit).sum(axis=0)
            self._product += excess @ unit
            self._peak = np.maximum(self._peak, unit.max(axis=0))
            self._count += len(some)
            self._excess += excess.sum()

    def assess(self, threshold: float) -> tuple[Array, bool]:
        """The rate at which each leak would be caught, as [y, x, trial], and whether any is."""
        noise, count = threshold / CLEAR_SIGMAS, max(self._count, 1)
        power = np.maximum(self._power - self._plume**2 / count, 0) + 1e-40
        repeats = power / (self._peak**2 + 1e-40)
        dilution = np.sqrt(1 + repeats / MOST_REPEATS)
        rates = np.minimum(SURELY_CAUGHT * noise * dilution / np.sqrt(power), UNSEEN_G_S)
        outputs = (self._product - self._plume * self._excess / count) / np.sqrt(power)
        alarm = bool(((outputs > ALARM * noise * dilution) & (rates < UNSEEN_G_S)).any())
        return rates.reshape(CELLS, CELLS, TRIALS), alarm


def limit_map(limits: Array) -> Array:
    """For each cell, the leak that had a 90% chance of being caught."""
    return np.sort(limits, axis=-1)[..., round(0.9 * TRIALS) - 1]


def overall_limit(cell_limits: Array) -> float:
    """The leak that had that chance over 90% of the area."""
    return float(np.sort(cell_limits, axis=None)[round(0.9 * cell_limits.size) - 1])
