"""The functions and constants that a formula may use. Nothing else can be called."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from suite.datasets.formulas.operators import blank, finite, real, unknown


class Function(NamedTuple):
    """`exact` functions take their arguments as they are: integers, and NaN too."""

    compute: Callable[..., Any]
    fewest: int = 1
    most: int = 1
    exact: bool = False

    def __call__(self, *arguments: Any) -> Any:
        if self.exact:
            return self.compute(*arguments)
        return blank(finite(np.asarray(self.compute(*map(real, arguments)))), unknown(*arguments))


def _special(name: str) -> Callable[..., Any]:
    def compute(*arguments: Any) -> Any:
        import scipy.special  # slow to import, and seldom needed

        return getattr(scipy.special, name)(*arguments)

    return compute


def _gaus(x: Any, mean: Any = 0.0, sigma: Any = 1.0, normalised: Any = 0.0) -> Any:
    height = np.where(normalised, 1 / (math.sqrt(2 * math.pi) * sigma), 1.0)
    return height * np.exp(-0.5 * ((x - mean) / sigma) ** 2)


def _breit_wigner(x: Any, mean: Any = 0.0, width: Any = 1.0) -> Any:
    return width / ((x - mean) ** 2 + width**2 / 4) / (2 * math.pi)


def _constant(value: float) -> Function:
    return Function(lambda: value, 0, 0)


# Each function's names in C, and after the bar those in TMath.
_DEFINITIONS = {
    "abs fabs | Abs": Function(lambda x: x if x.dtype.kind in "bu" else np.abs(x), exact=True),
    "sqrt | Sqrt": Function(np.sqrt),
    "cbrt |": Function(np.cbrt),
    "sq | Sq": Function(np.square),
    "pow | Power": Function(np.power, 2, 2),
    "exp | Exp": Function(np.exp),
    "exp2 |": Function(np.exp2),
    "expm1 |": Function(np.expm1),
    "log | Log": Function(np.log),
    "log2 | Log2": Function(np.log2),
    "log10 | Log10": Function(np.log10),
    "log1p |": Function(np.log1p),
    "sin | Sin": Function(np.sin),
    "cos | Cos": Function(np.cos),
    "tan | Tan": Function(np.tan),
    "asin | ASin": Function(np.arcsin),
    "acos | ACos": Function(np.arccos),
    "atan | ATan": Function(np.arctan),
    "atan2 | ATan2": Function(np.arctan2, 2, 2),
    "sinh | SinH": Function(np.sinh),
    "cosh | CosH": Function(np.cosh),
    "tanh | TanH": Function(np.tanh),
    "asinh | ASinH": Function(np.arcsinh),
    "acosh | ACosH": Function(np.arccosh),
    "atanh | ATanH": Function(np.arctanh),
    "hypot | Hypot": Function(np.hypot, 2, 2),
    "min fmin | Min": Function(np.minimum, 2, 2, exact=True),
    "max fmax | Max": Function(np.maximum, 2, 2, exact=True),
    "| Range": Function(lambda low, high, x: np.clip(x, low, high), 3, 3),
    "floor | Floor FloorNint": Function(np.floor),
    "ceil | Ceil CeilNint": Function(np.ceil),
    "round |": Function(lambda x: np.trunc(x + np.copysign(0.5, x))),
    "rint | Nint": Function(np.rint),
    "int trunc |": Function(lambda x: np.trunc(x) if x.dtype.kind == "f" else x, exact=True),
    "double float |": Function(real),
    "fmod |": Function(np.fmod, 2, 2),
    "sign |": Function(lambda x: np.where(x < 0, -1.0, 1.0)),
    "copysign | Sign": Function(np.copysign, 2, 2),
    "| Even": Function(lambda x: np.trunc(x) % 2 == 0),
    "| Odd": Function(lambda x: np.trunc(x) % 2 == 1),
    "isnan | IsNaN": Function(np.isnan, exact=True),
    "isinf |": Function(np.isinf, exact=True),
    "isfinite | Finite": Function(np.isfinite, exact=True),
    "erf | Erf": Function(_special("erf")),
    "erfc | Erfc": Function(_special("erfc")),
    "| ErfInverse": Function(_special("erfinv")),
    "| ErfcInverse": Function(_special("erfcinv")),
    "| Freq": Function(_special("ndtr")),
    "| NormQuantile": Function(_special("ndtri")),
    "tgamma | Gamma": Function(_special("gamma")),
    "lgamma | LnGamma": Function(_special("gammaln")),
    "| Factorial": Function(_special("factorial")),
    "| Prob": Function(lambda chi2, ndf: _special("chdtrc")(np.trunc(ndf), chi2), 2, 2),
    "| Gaus": Function(_gaus, 1, 4),
    "| BreitWigner": Function(_breit_wigner, 1, 3),
    "| Pi": _constant(math.pi),
    "| TwoPi": _constant(2 * math.pi),
    "| PiOver2": _constant(math.pi / 2),
    "| PiOver4": _constant(math.pi / 4),
    "| InvPi": _constant(1 / math.pi),
    "| E": _constant(math.e),
    "| Sqrt2": _constant(math.sqrt(2)),
    "| Ln10": _constant(math.log(10)),
    "| LogE": _constant(math.log10(math.e)),
    "| DegToRad": _constant(math.pi / 180),
    "| RadToDeg": _constant(180 / math.pi),
    "| C": _constant(299_792_458.0),
    "| QuietNaN": _constant(math.nan),
    "TVector2::Phi_mpi_pi |": Function(lambda phi: (phi + math.pi) % (2 * math.pi) - math.pi),
    "TVector2::Phi_0_2pi |": Function(lambda phi: phi % (2 * math.pi)),
}
FUNCTIONS = {
    prefix + name: function
    for names, function in _DEFINITIONS.items()
    for prefix, spellings in zip(("", "TMath::"), names.split("|"), strict=True)
    for name in spellings.split()
}
# ROOT's functions of lists, with the number of arguments that each takes.
LIST_FUNCTIONS = {
    "Alt$": 2,
    "Length$": 1,
    "Sum$": 1,
    "Min$": 1,
    "Max$": 1,
    "MinIf$": 2,
    "MaxIf$": 2,
}
COUNTERS = ("Entry$", "LocalEntry$", "Iteration$")
CONSTANTS = {"pi": math.pi, "M_PI": math.pi, "true": 1, "false": 0, "kTRUE": 1, "kFALSE": 0}
