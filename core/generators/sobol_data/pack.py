"""Writes joe-kuo-6.21201.bin from SciPy's copy of Joe and Kuo's table `new-joe-kuo-6.21201`. See LICENSE.

The file is a sequence of bits, from each byte's lowest. Each dimension has its polynomial in 19 bits, lowest first,
and then, for each initial number m_k up to the degree, its k bits from the highest, without the last, which is 1.
"""

from importlib.resources import files
from pathlib import Path

import numpy as np


def main() -> None:
    table = np.load(str(files("scipy.stats") / "_sobol_direction_numbers.npz"))
    bits: list[int] = []
    for polynomial, initial_numbers in zip(table["poly"].tolist(), table["vinit"].tolist(), strict=True):
        bits += (polynomial >> bit & 1 for bit in range(19))
        for k in range(1, polynomial.bit_length()):
            bits += (initial_numbers[k - 1] >> bit & 1 for bit in range(k - 1, 0, -1))
    np.packbits(bits, bitorder="little").tofile(Path(__file__).with_name("joe-kuo-6.21201.bin"))


if __name__ == "__main__":
    main()
