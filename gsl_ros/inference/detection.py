"""The smallest leak that the readings so far would have caught, for each patch of ground.

Each cell of a grid holds a few trial leaks, with dispersion drawn from the prior. A leak counts as
caught once the model puts it clearly above the noise in two separate readings.
"""

from dataclasses import replace

import numpy as np

from gsl_ros.arrays import Array
from gsl_ros.dispersion.interface import DispersionModel, Receptors
from gsl_ros.inference.prior import Prior
from gsl_ros.sensing.blocks import LAGS_S
from gsl_ros.sensing.sensor_state import STUCK_S
from gsl_ros.settings import Settings

UNSEEN_G_S = 1e6
"""The limit given for ground that the readings say nothing about."""
CELLS = 20
TRIALS = 10
"""Leaks in each cell. The cell's limit is the rate at which nine of the ten are caught."""
_MOST_BLOCKS = 1500
_TRAVEL_LAG = 6  # of blocks.LAGS_S: the wind of the last few seconds


def trial_leaks(settings: Settings, model: DispersionModel) -> Array:
    """Model hypotheses indexed [y, x, trial], from the lowest release up to the search height."""
    assert settings.area is not None
    random = np.random.default_rng(0)
    count = CELLS * CELLS
    height, *others = model.info.parameters
    top = float(np.clip(settings.altitude, height.low, height.high))
    air = Prior([replace(height, high=top), *others])
    strata = random.permuted(np.tile(np.arange(TRIALS), (count, len(air.names), 1)), axis=2)
    levels = (strata.transpose(0, 2, 1) + 0.5) / TRIALS
    levels[..., 0] = (np.arange(TRIALS) + 0.5) / TRIALS
    values = air.to_values(air.quantiles(levels))
    cells = np.column_stack([np.arange(count) % CELLS, np.arange(count) // CELLS])
    low, high = np.reshape(settings.area, (2, 2)).T
    places = low + (high - low) * (cells[:, None].repeat(TRIALS, axis=1) + 0.5) / CELLS
    return np.concatenate([places, values], axis=-1).reshape(CELLS, CELLS, TRIALS, -1)


class Exposure:
    """The two strongest unit-rate concentrations that each trial leak has brought to the sensor."""

    def __init__(self, settings: Settings, model: DispersionModel) -> None:
        self._model = model
        self._leaks = trial_leaks(settings, model).reshape(CELLS * CELLS * TRIALS, -1)
        self._strongest = np.zeros((2, len(self._leaks)))

    def add(self, blocks: Array) -> None:
        """Take in blocks of a sensor that is not stuck. Of very many, a random share stands for all."""
        blocks = blocks[blocks["flat_s"] < STUCK_S]
        if len(blocks) > _MOST_BLOCKS:
            blocks = blocks[
                np.random.default_rng(0).choice(len(blocks), _MOST_BLOCKS, replace=False)
            ]
        for start in range(0, len(blocks), 64):
            some = blocks[start : start + 64]
            wind = some["wind_run"][:, _TRAVEL_LAG] / LAGS_S[_TRAVEL_LAG]
            x, y, z = some["position"].T
            best, second = self._strongest
            for unit in self._model.predict(Receptors(x, y, z.clip(0), *wind.T), self._leaks).T:
                np.maximum(second, np.minimum(best, unit), out=second)
                np.maximum(best, unit, out=best)

    def limits(self, threshold: float) -> Array:
        """The rate at which each trial leak would have exceeded `threshold`, indexed [y, x, trial]."""
        rates = threshold / np.maximum(self._strongest[1], threshold / UNSEEN_G_S)
        return rates.reshape(CELLS, CELLS, TRIALS)


def limit_map(limits: Array) -> Array:
    """For each cell, the leak that had a 90% chance of being caught."""
    return np.sort(limits, axis=-1)[..., round(0.9 * TRIALS) - 1]


def overall_limit(cell_limits: Array) -> float:
    """The leak that had that chance over 90% of the area."""
    return float(np.quantile(cell_limits, 0.9, method="higher"))
