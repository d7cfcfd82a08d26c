"""Concentration units, and their conversion to g/m³ by the ideal gas law."""

from gsl_ros.errors import InputError

GAS_CONSTANT = 8.314462  # J/(mol·K)

# Formula: common name, molar mass in g/mol.
GASES = {
    "CH4": ("methane", 16.043),
    "C2H6": ("ethane", 30.069),
    "C3H8": ("propane", 44.096),
    "C4H10": ("butane", 58.122),
    "C2H2": ("acetylene", 26.037),
    "C2H4": ("ethylene", 28.053),
    "C3H6": ("propylene", 42.080),
    "C4H8": ("isobutylene", 56.106),
    "C6H6": ("benzene", 78.112),
    "C2H6O": ("ethanol", 46.068),
    "C3H6O": ("acetone", 58.079),
    "CO": ("carbon monoxide", 28.010),
    "CO2": ("carbon dioxide", 44.009),
    "Cl2": ("chlorine", 70.906),
    "H2": ("hydrogen", 2.016),
    "H2S": ("hydrogen sulfide", 34.081),
    "NH3": ("ammonia", 17.031),
    "NO": ("nitric oxide", 30.006),
    "NO2": ("nitrogen dioxide", 46.006),
    "N2O": ("nitrous oxide", 44.013),
    "SF6": ("sulfur hexafluoride", 146.055),
    "SO2": ("sulfur dioxide", 64.064),
}
RATIO_UNITS = {"ppm": 1e-6, "ppb": 1e-9}
MASS_UNITS = {"mg/m3": 1e-3, "g/m3": 1.0}
_UNCALIBRATED = "a raw sensor signal, not a concentration; calibrate it to ppm first"
_REFUSED = {
    ("ohm", "ohms", "ω", "kohm", "kω"): f"ohms are {_UNCALIBRATED}",
    ("v", "volt", "volts", "mv"): f"volts are {_UNCALIBRATED}",
    ("a", "ampere", "amperes", "ma"): f"amperes are {_UNCALIBRATED}",
    ("ppm·m", "ppm*m", "ppm.m", "ppm-m", "ppmm", "ppmxm", "ppm_m"): (
        "ppm·m is integrated along a path; only point concentrations are supported"
    ),
}


def spell_unit(text: str) -> str:
    """The standard spelling of a concentration unit; any other unit is refused by name."""
    unit = text.lower().replace(" ", "").replace("³", "3").replace("^", "").replace("m-3", "/m3")
    unit = {"ppmv": "ppm", "ppbv": "ppb"}.get(unit, unit)
    if unit in RATIO_UNITS or unit in MASS_UNITS:
        return unit
    for spellings, reason in _REFUSED.items():
        if unit in spellings:
            raise InputError(reason)
    raise InputError(f"unknown unit '{text}'; use ppm, ppb, mg/m3 or g/m3")


def spell_gas(text: str) -> str:
    """The formula of a gas given by formula or by name, in any letter case."""
    for formula, (name, _) in GASES.items():
        if text.strip().lower().replace("sulph", "sulf") in (formula.lower(), name):
            return formula
    raise InputError(f"unknown gas '{text}'; use one of {', '.join(GASES)}, or mg/m3 with no gas")


def grams_per_cubic_metre(
    unit: str | None, gas: str | None, pressure_kpa: float, temperature_c: float
) -> float:
    """What a reading of 1 in `unit` is in g/m³."""
    if unit is None:
        raise InputError("the unit of the readings is not set; give unit: ppm, ppb, mg/m3 or g/m3")
    if unit in MASS_UNITS:
        return MASS_UNITS[unit]
    if gas is None:
        raise InputError(f"readings in {unit} need the gas to be set, such as CH4")
    moles_of_air = pressure_kpa * 1e3 / (GAS_CONSTANT * (temperature_c + 273.15))
    return RATIO_UNITS[unit] * moles_of_air * GASES[gas][1]
