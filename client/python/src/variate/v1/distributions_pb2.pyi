from variate.v1 import tensor_pb2 as _tensor_pb2
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Bernoulli(_message.Message):
    __slots__ = ["p", "p_array"]
    P_ARRAY_FIELD_NUMBER: _ClassVar[int]
    P_FIELD_NUMBER: _ClassVar[int]
    p: float
    p_array: _tensor_pb2.Tensor
    def __init__(self, p: _Optional[float] = ..., p_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ...) -> None: ...

class Beta(_message.Message):
    __slots__ = ["a", "a_array", "b", "b_array"]
    A_ARRAY_FIELD_NUMBER: _ClassVar[int]
    A_FIELD_NUMBER: _ClassVar[int]
    B_ARRAY_FIELD_NUMBER: _ClassVar[int]
    B_FIELD_NUMBER: _ClassVar[int]
    a: float
    a_array: _tensor_pb2.Tensor
    b: float
    b_array: _tensor_pb2.Tensor
    def __init__(self, a: _Optional[float] = ..., a_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ..., b: _Optional[float] = ..., b_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ...) -> None: ...

class Binomial(_message.Message):
    __slots__ = ["n", "n_array", "p", "p_array"]
    N_ARRAY_FIELD_NUMBER: _ClassVar[int]
    N_FIELD_NUMBER: _ClassVar[int]
    P_ARRAY_FIELD_NUMBER: _ClassVar[int]
    P_FIELD_NUMBER: _ClassVar[int]
    n: int
    n_array: _tensor_pb2.Tensor
    p: float
    p_array: _tensor_pb2.Tensor
    def __init__(self, n: _Optional[int] = ..., n_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ..., p: _Optional[float] = ..., p_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ...) -> None: ...

class Brownian(_message.Message):
    __slots__ = ["row_ids", "times"]
    ROW_IDS_FIELD_NUMBER: _ClassVar[int]
    TIMES_FIELD_NUMBER: _ClassVar[int]
    row_ids: _tensor_pb2.Tensor
    times: _tensor_pb2.Tensor
    def __init__(self, times: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ..., row_ids: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ...) -> None: ...

class Cauchy(_message.Message):
    __slots__ = ["loc", "loc_array", "scale", "scale_array"]
    LOC_ARRAY_FIELD_NUMBER: _ClassVar[int]
    LOC_FIELD_NUMBER: _ClassVar[int]
    SCALE_ARRAY_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    loc: float
    loc_array: _tensor_pb2.Tensor
    scale: float
    scale_array: _tensor_pb2.Tensor
    def __init__(self, loc: _Optional[float] = ..., loc_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ..., scale: _Optional[float] = ..., scale_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ...) -> None: ...

class ChiSquare(_message.Message):
    __slots__ = ["df", "df_array"]
    DF_ARRAY_FIELD_NUMBER: _ClassVar[int]
    DF_FIELD_NUMBER: _ClassVar[int]
    df: float
    df_array: _tensor_pb2.Tensor
    def __init__(self, df: _Optional[float] = ..., df_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ...) -> None: ...

class Dirichlet(_message.Message):
    __slots__ = ["alpha", "row_ids"]
    ALPHA_FIELD_NUMBER: _ClassVar[int]
    ROW_IDS_FIELD_NUMBER: _ClassVar[int]
    alpha: _tensor_pb2.Tensor
    row_ids: _tensor_pb2.Tensor
    def __init__(self, alpha: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ..., row_ids: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ...) -> None: ...

class Exponential(_message.Message):
    __slots__ = ["scale", "scale_array"]
    SCALE_ARRAY_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    scale: float
    scale_array: _tensor_pb2.Tensor
    def __init__(self, scale: _Optional[float] = ..., scale_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ...) -> None: ...

class F(_message.Message):
    __slots__ = ["dfden", "dfden_array", "dfnum", "dfnum_array"]
    DFDEN_ARRAY_FIELD_NUMBER: _ClassVar[int]
    DFDEN_FIELD_NUMBER: _ClassVar[int]
    DFNUM_ARRAY_FIELD_NUMBER: _ClassVar[int]
    DFNUM_FIELD_NUMBER: _ClassVar[int]
    dfden: float
    dfden_array: _tensor_pb2.Tensor
    dfnum: float
    dfnum_array: _tensor_pb2.Tensor
    def __init__(self, dfnum: _Optional[float] = ..., dfnum_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ..., dfden: _Optional[float] = ..., dfden_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ...) -> None: ...

class Gamma(_message.Message):
    __slots__ = ["alpha", "alpha_array", "log", "scale", "scale_array"]
    ALPHA_ARRAY_FIELD_NUMBER: _ClassVar[int]
    ALPHA_FIELD_NUMBER: _ClassVar[int]
    LOG_FIELD_NUMBER: _ClassVar[int]
    SCALE_ARRAY_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    alpha: float
    alpha_array: _tensor_pb2.Tensor
    log: bool
    scale: float
    scale_array: _tensor_pb2.Tensor
    def __init__(self, alpha: _Optional[float] = ..., alpha_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ..., scale: _Optional[float] = ..., scale_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ..., log: bool = ...) -> None: ...

class Geometric(_message.Message):
    __slots__ = ["p", "p_array"]
    P_ARRAY_FIELD_NUMBER: _ClassVar[int]
    P_FIELD_NUMBER: _ClassVar[int]
    p: float
    p_array: _tensor_pb2.Tensor
    def __init__(self, p: _Optional[float] = ..., p_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ...) -> None: ...

class Gumbel(_message.Message):
    __slots__ = ["loc", "loc_array", "scale", "scale_array"]
    LOC_ARRAY_FIELD_NUMBER: _ClassVar[int]
    LOC_FIELD_NUMBER: _ClassVar[int]
    SCALE_ARRAY_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    loc: float
    loc_array: _tensor_pb2.Tensor
    scale: float
    scale_array: _tensor_pb2.Tensor
    def __init__(self, loc: _Optional[float] = ..., loc_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ..., scale: _Optional[float] = ..., scale_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ...) -> None: ...

class Hypergeometric(_message.Message):
    __slots__ = ["nbad", "nbad_array", "ngood", "ngood_array", "nsample", "nsample_array"]
    NBAD_ARRAY_FIELD_NUMBER: _ClassVar[int]
    NBAD_FIELD_NUMBER: _ClassVar[int]
    NGOOD_ARRAY_FIELD_NUMBER: _ClassVar[int]
    NGOOD_FIELD_NUMBER: _ClassVar[int]
    NSAMPLE_ARRAY_FIELD_NUMBER: _ClassVar[int]
    NSAMPLE_FIELD_NUMBER: _ClassVar[int]
    nbad: int
    nbad_array: _tensor_pb2.Tensor
    ngood: int
    ngood_array: _tensor_pb2.Tensor
    nsample: int
    nsample_array: _tensor_pb2.Tensor
    def __init__(self, ngood: _Optional[int] = ..., ngood_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ..., nbad: _Optional[int] = ..., nbad_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ..., nsample: _Optional[int] = ..., nsample_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ...) -> None: ...

class Integers(_message.Message):
    __slots__ = ["high", "high_array", "high_decimal", "low", "low_array", "low_decimal"]
    HIGH_ARRAY_FIELD_NUMBER: _ClassVar[int]
    HIGH_DECIMAL_FIELD_NUMBER: _ClassVar[int]
    HIGH_FIELD_NUMBER: _ClassVar[int]
    LOW_ARRAY_FIELD_NUMBER: _ClassVar[int]
    LOW_DECIMAL_FIELD_NUMBER: _ClassVar[int]
    LOW_FIELD_NUMBER: _ClassVar[int]
    high: int
    high_array: _tensor_pb2.Tensor
    high_decimal: str
    low: int
    low_array: _tensor_pb2.Tensor
    low_decimal: str
    def __init__(self, low: _Optional[int] = ..., low_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ..., low_decimal: _Optional[str] = ..., high: _Optional[int] = ..., high_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ..., high_decimal: _Optional[str] = ...) -> None: ...

class Laplace(_message.Message):
    __slots__ = ["loc", "loc_array", "scale", "scale_array"]
    LOC_ARRAY_FIELD_NUMBER: _ClassVar[int]
    LOC_FIELD_NUMBER: _ClassVar[int]
    SCALE_ARRAY_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    loc: float
    loc_array: _tensor_pb2.Tensor
    scale: float
    scale_array: _tensor_pb2.Tensor
    def __init__(self, loc: _Optional[float] = ..., loc_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ..., scale: _Optional[float] = ..., scale_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ...) -> None: ...

class Logistic(_message.Message):
    __slots__ = ["loc", "loc_array", "scale", "scale_array"]
    LOC_ARRAY_FIELD_NUMBER: _ClassVar[int]
    LOC_FIELD_NUMBER: _ClassVar[int]
    SCALE_ARRAY_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    loc: float
    loc_array: _tensor_pb2.Tensor
    scale: float
    scale_array: _tensor_pb2.Tensor
    def __init__(self, loc: _Optional[float] = ..., loc_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ..., scale: _Optional[float] = ..., scale_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ...) -> None: ...

class Lognormal(_message.Message):
    __slots__ = ["loc", "loc_array", "scale", "scale_array"]
    LOC_ARRAY_FIELD_NUMBER: _ClassVar[int]
    LOC_FIELD_NUMBER: _ClassVar[int]
    SCALE_ARRAY_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    loc: float
    loc_array: _tensor_pb2.Tensor
    scale: float
    scale_array: _tensor_pb2.Tensor
    def __init__(self, loc: _Optional[float] = ..., loc_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ..., scale: _Optional[float] = ..., scale_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ...) -> None: ...

class Logseries(_message.Message):
    __slots__ = ["p", "p_array"]
    P_ARRAY_FIELD_NUMBER: _ClassVar[int]
    P_FIELD_NUMBER: _ClassVar[int]
    p: float
    p_array: _tensor_pb2.Tensor
    def __init__(self, p: _Optional[float] = ..., p_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ...) -> None: ...

class Multinomial(_message.Message):
    __slots__ = ["logits", "min_p", "min_p_array", "replacement", "row_ids", "temperature", "temperature_array", "top_k", "top_k_array", "top_p", "top_p_array", "weights"]
    LOGITS_FIELD_NUMBER: _ClassVar[int]
    MIN_P_ARRAY_FIELD_NUMBER: _ClassVar[int]
    MIN_P_FIELD_NUMBER: _ClassVar[int]
    REPLACEMENT_FIELD_NUMBER: _ClassVar[int]
    ROW_IDS_FIELD_NUMBER: _ClassVar[int]
    TEMPERATURE_ARRAY_FIELD_NUMBER: _ClassVar[int]
    TEMPERATURE_FIELD_NUMBER: _ClassVar[int]
    TOP_K_ARRAY_FIELD_NUMBER: _ClassVar[int]
    TOP_K_FIELD_NUMBER: _ClassVar[int]
    TOP_P_ARRAY_FIELD_NUMBER: _ClassVar[int]
    TOP_P_FIELD_NUMBER: _ClassVar[int]
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    logits: _tensor_pb2.Tensor
    min_p: float
    min_p_array: _tensor_pb2.Tensor
    replacement: bool
    row_ids: _tensor_pb2.Tensor
    temperature: float
    temperature_array: _tensor_pb2.Tensor
    top_k: int
    top_k_array: _tensor_pb2.Tensor
    top_p: float
    top_p_array: _tensor_pb2.Tensor
    weights: _tensor_pb2.Tensor
    def __init__(self, weights: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ..., logits: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ..., replacement: bool = ..., temperature: _Optional[float] = ..., temperature_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ..., top_k: _Optional[int] = ..., top_k_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ..., top_p: _Optional[float] = ..., top_p_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ..., min_p: _Optional[float] = ..., min_p_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ..., row_ids: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ...) -> None: ...

class MultinomialCounts(_message.Message):
    __slots__ = ["n", "n_array", "row_ids", "weights"]
    N_ARRAY_FIELD_NUMBER: _ClassVar[int]
    N_FIELD_NUMBER: _ClassVar[int]
    ROW_IDS_FIELD_NUMBER: _ClassVar[int]
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    n: int
    n_array: _tensor_pb2.Tensor
    row_ids: _tensor_pb2.Tensor
    weights: _tensor_pb2.Tensor
    def __init__(self, n: _Optional[int] = ..., n_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ..., weights: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ..., row_ids: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ...) -> None: ...

class MultivariateHypergeometric(_message.Message):
    __slots__ = ["colors", "nsample", "nsample_array", "row_ids"]
    COLORS_FIELD_NUMBER: _ClassVar[int]
    NSAMPLE_ARRAY_FIELD_NUMBER: _ClassVar[int]
    NSAMPLE_FIELD_NUMBER: _ClassVar[int]
    ROW_IDS_FIELD_NUMBER: _ClassVar[int]
    colors: _tensor_pb2.Tensor
    nsample: int
    nsample_array: _tensor_pb2.Tensor
    row_ids: _tensor_pb2.Tensor
    def __init__(self, colors: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ..., nsample: _Optional[int] = ..., nsample_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ..., row_ids: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ...) -> None: ...

class MultivariateNormal(_message.Message):
    __slots__ = ["cov", "factor", "loc", "row_ids"]
    COV_FIELD_NUMBER: _ClassVar[int]
    FACTOR_FIELD_NUMBER: _ClassVar[int]
    LOC_FIELD_NUMBER: _ClassVar[int]
    ROW_IDS_FIELD_NUMBER: _ClassVar[int]
    cov: _tensor_pb2.Tensor
    factor: _tensor_pb2.Tensor
    loc: _tensor_pb2.Tensor
    row_ids: _tensor_pb2.Tensor
    def __init__(self, loc: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ..., factor: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ..., cov: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ..., row_ids: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ...) -> None: ...

class NegativeBinomial(_message.Message):
    __slots__ = ["n", "n_array", "p", "p_array"]
    N_ARRAY_FIELD_NUMBER: _ClassVar[int]
    N_FIELD_NUMBER: _ClassVar[int]
    P_ARRAY_FIELD_NUMBER: _ClassVar[int]
    P_FIELD_NUMBER: _ClassVar[int]
    n: float
    n_array: _tensor_pb2.Tensor
    p: float
    p_array: _tensor_pb2.Tensor
    def __init__(self, n: _Optional[float] = ..., n_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ..., p: _Optional[float] = ..., p_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ...) -> None: ...

class NoncentralChiSquare(_message.Message):
    __slots__ = ["df", "df_array", "nonc", "nonc_array"]
    DF_ARRAY_FIELD_NUMBER: _ClassVar[int]
    DF_FIELD_NUMBER: _ClassVar[int]
    NONC_ARRAY_FIELD_NUMBER: _ClassVar[int]
    NONC_FIELD_NUMBER: _ClassVar[int]
    df: float
    df_array: _tensor_pb2.Tensor
    nonc: float
    nonc_array: _tensor_pb2.Tensor
    def __init__(self, df: _Optional[float] = ..., df_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ..., nonc: _Optional[float] = ..., nonc_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ...) -> None: ...

class NoncentralF(_message.Message):
    __slots__ = ["dfden", "dfden_array", "dfnum", "dfnum_array", "nonc", "nonc_array"]
    DFDEN_ARRAY_FIELD_NUMBER: _ClassVar[int]
    DFDEN_FIELD_NUMBER: _ClassVar[int]
    DFNUM_ARRAY_FIELD_NUMBER: _ClassVar[int]
    DFNUM_FIELD_NUMBER: _ClassVar[int]
    NONC_ARRAY_FIELD_NUMBER: _ClassVar[int]
    NONC_FIELD_NUMBER: _ClassVar[int]
    dfden: float
    dfden_array: _tensor_pb2.Tensor
    dfnum: float
    dfnum_array: _tensor_pb2.Tensor
    nonc: float
    nonc_array: _tensor_pb2.Tensor
    def __init__(self, dfnum: _Optional[float] = ..., dfnum_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ..., dfden: _Optional[float] = ..., dfden_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ..., nonc: _Optional[float] = ..., nonc_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ...) -> None: ...

class Normal(_message.Message):
    __slots__ = ["loc", "loc_array", "scale", "scale_array"]
    LOC_ARRAY_FIELD_NUMBER: _ClassVar[int]
    LOC_FIELD_NUMBER: _ClassVar[int]
    SCALE_ARRAY_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    loc: float
    loc_array: _tensor_pb2.Tensor
    scale: float
    scale_array: _tensor_pb2.Tensor
    def __init__(self, loc: _Optional[float] = ..., loc_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ..., scale: _Optional[float] = ..., scale_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ...) -> None: ...

class Pareto(_message.Message):
    __slots__ = ["a", "a_array"]
    A_ARRAY_FIELD_NUMBER: _ClassVar[int]
    A_FIELD_NUMBER: _ClassVar[int]
    a: float
    a_array: _tensor_pb2.Tensor
    def __init__(self, a: _Optional[float] = ..., a_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ...) -> None: ...

class Permutation(_message.Message):
    __slots__ = ["n", "row_ids"]
    N_FIELD_NUMBER: _ClassVar[int]
    ROW_IDS_FIELD_NUMBER: _ClassVar[int]
    n: int
    row_ids: _tensor_pb2.Tensor
    def __init__(self, n: _Optional[int] = ..., row_ids: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ...) -> None: ...

class Poisson(_message.Message):
    __slots__ = ["rate", "rate_array"]
    RATE_ARRAY_FIELD_NUMBER: _ClassVar[int]
    RATE_FIELD_NUMBER: _ClassVar[int]
    rate: float
    rate_array: _tensor_pb2.Tensor
    def __init__(self, rate: _Optional[float] = ..., rate_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ...) -> None: ...

class Power(_message.Message):
    __slots__ = ["a", "a_array"]
    A_ARRAY_FIELD_NUMBER: _ClassVar[int]
    A_FIELD_NUMBER: _ClassVar[int]
    a: float
    a_array: _tensor_pb2.Tensor
    def __init__(self, a: _Optional[float] = ..., a_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ...) -> None: ...

class Rayleigh(_message.Message):
    __slots__ = ["scale", "scale_array"]
    SCALE_ARRAY_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    scale: float
    scale_array: _tensor_pb2.Tensor
    def __init__(self, scale: _Optional[float] = ..., scale_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ...) -> None: ...

class StudentT(_message.Message):
    __slots__ = ["df", "df_array"]
    DF_ARRAY_FIELD_NUMBER: _ClassVar[int]
    DF_FIELD_NUMBER: _ClassVar[int]
    df: float
    df_array: _tensor_pb2.Tensor
    def __init__(self, df: _Optional[float] = ..., df_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ...) -> None: ...

class Triangular(_message.Message):
    __slots__ = ["left", "left_array", "mode", "mode_array", "right", "right_array"]
    LEFT_ARRAY_FIELD_NUMBER: _ClassVar[int]
    LEFT_FIELD_NUMBER: _ClassVar[int]
    MODE_ARRAY_FIELD_NUMBER: _ClassVar[int]
    MODE_FIELD_NUMBER: _ClassVar[int]
    RIGHT_ARRAY_FIELD_NUMBER: _ClassVar[int]
    RIGHT_FIELD_NUMBER: _ClassVar[int]
    left: float
    left_array: _tensor_pb2.Tensor
    mode: float
    mode_array: _tensor_pb2.Tensor
    right: float
    right_array: _tensor_pb2.Tensor
    def __init__(self, left: _Optional[float] = ..., left_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ..., mode: _Optional[float] = ..., mode_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ..., right: _Optional[float] = ..., right_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ...) -> None: ...

class TruncatedNormal(_message.Message):
    __slots__ = ["high", "high_array", "loc", "loc_array", "low", "low_array", "scale", "scale_array"]
    HIGH_ARRAY_FIELD_NUMBER: _ClassVar[int]
    HIGH_FIELD_NUMBER: _ClassVar[int]
    LOC_ARRAY_FIELD_NUMBER: _ClassVar[int]
    LOC_FIELD_NUMBER: _ClassVar[int]
    LOW_ARRAY_FIELD_NUMBER: _ClassVar[int]
    LOW_FIELD_NUMBER: _ClassVar[int]
    SCALE_ARRAY_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    high: float
    high_array: _tensor_pb2.Tensor
    loc: float
    loc_array: _tensor_pb2.Tensor
    low: float
    low_array: _tensor_pb2.Tensor
    scale: float
    scale_array: _tensor_pb2.Tensor
    def __init__(self, loc: _Optional[float] = ..., loc_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ..., scale: _Optional[float] = ..., scale_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ..., low: _Optional[float] = ..., low_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ..., high: _Optional[float] = ..., high_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ...) -> None: ...

class Uniform(_message.Message):
    __slots__ = ["high", "high_array", "low", "low_array"]
    HIGH_ARRAY_FIELD_NUMBER: _ClassVar[int]
    HIGH_FIELD_NUMBER: _ClassVar[int]
    LOW_ARRAY_FIELD_NUMBER: _ClassVar[int]
    LOW_FIELD_NUMBER: _ClassVar[int]
    high: float
    high_array: _tensor_pb2.Tensor
    low: float
    low_array: _tensor_pb2.Tensor
    def __init__(self, low: _Optional[float] = ..., low_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ..., high: _Optional[float] = ..., high_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ...) -> None: ...

class VonMises(_message.Message):
    __slots__ = ["kappa", "kappa_array", "mu", "mu_array"]
    KAPPA_ARRAY_FIELD_NUMBER: _ClassVar[int]
    KAPPA_FIELD_NUMBER: _ClassVar[int]
    MU_ARRAY_FIELD_NUMBER: _ClassVar[int]
    MU_FIELD_NUMBER: _ClassVar[int]
    kappa: float
    kappa_array: _tensor_pb2.Tensor
    mu: float
    mu_array: _tensor_pb2.Tensor
    def __init__(self, mu: _Optional[float] = ..., mu_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ..., kappa: _Optional[float] = ..., kappa_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ...) -> None: ...

class Wald(_message.Message):
    __slots__ = ["mean", "mean_array", "scale", "scale_array"]
    MEAN_ARRAY_FIELD_NUMBER: _ClassVar[int]
    MEAN_FIELD_NUMBER: _ClassVar[int]
    SCALE_ARRAY_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    mean: float
    mean_array: _tensor_pb2.Tensor
    scale: float
    scale_array: _tensor_pb2.Tensor
    def __init__(self, mean: _Optional[float] = ..., mean_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ..., scale: _Optional[float] = ..., scale_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ...) -> None: ...

class Weibull(_message.Message):
    __slots__ = ["a", "a_array"]
    A_ARRAY_FIELD_NUMBER: _ClassVar[int]
    A_FIELD_NUMBER: _ClassVar[int]
    a: float
    a_array: _tensor_pb2.Tensor
    def __init__(self, a: _Optional[float] = ..., a_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ...) -> None: ...

class Zipf(_message.Message):
    __slots__ = ["a", "a_array"]
    A_ARRAY_FIELD_NUMBER: _ClassVar[int]
    A_FIELD_NUMBER: _ClassVar[int]
    a: float
    a_array: _tensor_pb2.Tensor
    def __init__(self, a: _Optional[float] = ..., a_array: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ...) -> None: ...
