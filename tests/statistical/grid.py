"""The records' parameter grids, as exact distributions."""

from .fit import ExactDistribution
from .records import RECORDS

ELEMENTWISE_RECORDS = [record for record in RECORDS.values() if record.cdf]
FLOAT_RECORDS = [record for record in ELEMENTWISE_RECORDS if "float32" in record.dtypes]

# A family is one grid in one dtype.
FAMILIES = [
    [ExactDistribution(record.name, dtype, **parameters) for parameters in rows]
    for record in ELEMENTWISE_RECORDS
    for grid in record.grids
    for dtype, rows in grid.items()
]
GRID_CASES = [distribution for family in FAMILIES for distribution in family]
LONG_RUN_CASES = [
    ExactDistribution(record.name, **{"dtype": dtype} | parameters)
    for record in ELEMENTWISE_RECORDS
    for parameters in record.long_run
    for dtype in ([parameters["dtype"]] if "dtype" in parameters else record.dtypes)
    if dtype not in ("float16", "bfloat16")
]
