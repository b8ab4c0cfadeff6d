"""Writes polynomials.h to standard output. Its coefficients decide v1's bytes.

Each is the Chebyshev interpolant, which is within a small factor of the best polynomial.
"""

import struct
from collections.abc import Callable
from dataclasses import dataclass

import mpmath as mp

mp.mp.dps = 80


@dataclass(frozen=True)
class Fit:
    low: float
    high: float
    terms: int
    center: float = 0.0


def normal_ratio(w: mp.mpf) -> mp.mpf:
    x = mp.sqrt(-mp.expm1(-w))
    return mp.sqrt(2) * mp.erfinv(x) / x if x else mp.sqrt(mp.pi / 2)


def atanh_rest(z: mp.mpf) -> mp.mpf:
    s = mp.sqrt(z)
    return (2 * mp.atanh(s) / s - 2) / z


# Name, meaning, function, then the float and double fits.
POLYNOMIALS: list[tuple[str, str, Callable[[mp.mpf], mp.mpf], Fit | None, Fit | None]] = [
    ("LogRest", "(log(1 + x) - x) / x^2", lambda x: (mp.log1p(x) - x) / x**2, Fit(-0.2929, 0.4143, 8), None),
    ("AtanhRest", "(2 atanh(s) / s - 2) / x, with x = s^2", atanh_rest, None, Fit(1e-20, 0.02944, 7)),
    (
        "ExpRest",
        "(exp(x) - 1 - x) / x^2",
        lambda x: (mp.expm1(x) - x) / x**2,
        Fit(-0.3466, 0.3467, 5),
        Fit(-0.3466, 0.3467, 11),
    ),
    (
        "SineRatio",
        "sin(pi s / 2) / s, with x = s^2",
        lambda x: mp.sinpi(mp.sqrt(x) / 2) / mp.sqrt(x),
        Fit(1e-20, 1, 5),
        Fit(1e-20, 1, 9),
    ),
    (
        "NormalBodyRatio",
        "sqrt(2) erfinv(s) / s, with x = log(1 - s^2) + 3",
        lambda x: normal_ratio(3 - x),
        None,
        Fit(-3.25, 3, 24),
    ),
    (
        "NormalTail",
        "sqrt(2) erfinv(s), with x^2 = -log(1 - s^2)",
        lambda x: normal_ratio(x * x) * mp.sqrt(-mp.expm1(-x * x)),
        Fit(3.2, 6.61, 9, 4.875),
        Fit(2.49, 6.61, 29, 4.5),
    ),
]


def format_literal(value: mp.mpf, kind: str) -> str:
    if kind == "F64":
        return repr(float(value))
    return f"{struct.unpack('f', struct.pack('f', float(value)))[0]:#.9g}F"


def define_polynomial(name: str, meaning: str, function: Callable[[mp.mpf], mp.mpf], kind: str, fit: Fit) -> str:
    interval = [mp.mpf(end) - fit.center for end in (fit.low, fit.high)]
    highest_first, error = mp.chebyfit(lambda y: function(y + fit.center), interval, fit.terms, error=True, asc=False)
    argument = f"x - {fit.center}" if fit.center else "x"
    coefficients = ", ".join(format_literal(c, kind) for c in reversed(highest_first))
    return (
        f"// {meaning}, on [{fit.low}, {fit.high}], within {float(error):.0e} before rounding.\n"
        f"VARIATE_INLINE {kind} {name}({kind} x) {{ return Polynomial({argument}, {coefficients}); }}\n"
    )


def define_normal_octaves(octaves: int = 16, terms: int = 8) -> str:
    def fit(octave: int) -> list[mp.mpf]:
        def ratio(x: mp.mpf) -> mp.mpf:
            tail = (1.5 - x) / 2 ** (octave + 1)
            return normal_ratio(-mp.log(tail * (2 - tail)))

        return list(reversed(mp.chebyfit(ratio, [-0.5, 0.5], terms, asc=False)))

    by_power = zip(*map(fit, range(octaves)), strict=True)
    rows = ", ".join("{" + ", ".join(format_literal(c, "F32") for c in row) + "}" for row in by_power)
    return (
        "// sqrt(2) erfinv(s) / s, with 1 - s = (1.5 - x) / 2^(octave + 1), on [-0.5, 0.5]. "
        "Row k holds x^k's factors.\n"
        "VARIATE_INLINE const auto& GetNormalOctaveTable() {\n"
        f"alignas(64) static constexpr float kTable[{terms}][{octaves}] = {{{rows}}};\n"
        "return kTable;\n}\n"
    )


def main() -> None:
    print("// Written by fit_polynomials.py.\n#pragma once\n")
    print('#include "core/math/polynomial.h"\n\nnamespace variate::VARIATE_TARGET {\n')
    for name, meaning, function, *fits in POLYNOMIALS:
        for kind, fit in zip(("F32", "F64"), fits, strict=True):
            if fit:
                print(define_polynomial(name, meaning, function, kind, fit))
    print(define_normal_octaves())
    print("}  // namespace variate::VARIATE_TARGET")


if __name__ == "__main__":
    main()
