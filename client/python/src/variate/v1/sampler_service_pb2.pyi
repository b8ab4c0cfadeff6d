from variate.v1 import distributions_pb2 as _distributions_pb2
from variate.v1 import seed_pb2 as _seed_pb2
from variate.v1 import tensor_pb2 as _tensor_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor
ENCODING_RAW: Encoding
ENCODING_UNSPECIFIED: Encoding
ENCODING_VALUES: Encoding

class DeviceInfo(_message.Message):
    __slots__ = ["description", "in_use", "name", "problem"]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    IN_USE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    PROBLEM_FIELD_NUMBER: _ClassVar[int]
    description: str
    in_use: bool
    name: str
    problem: str
    def __init__(self, name: _Optional[str] = ..., description: _Optional[str] = ..., in_use: bool = ..., problem: _Optional[str] = ...) -> None: ...

class GetServerInfoRequest(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...

class GetServerInfoResponse(_message.Message):
    __slots__ = ["algorithms", "devices", "distributions", "limits", "version"]
    class LimitsEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    ALGORITHMS_FIELD_NUMBER: _ClassVar[int]
    DEVICES_FIELD_NUMBER: _ClassVar[int]
    DISTRIBUTIONS_FIELD_NUMBER: _ClassVar[int]
    LIMITS_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    algorithms: _containers.RepeatedScalarFieldContainer[str]
    devices: _containers.RepeatedCompositeFieldContainer[DeviceInfo]
    distributions: _containers.RepeatedScalarFieldContainer[str]
    limits: _containers.ScalarMap[str, int]
    version: str
    def __init__(self, version: _Optional[str] = ..., algorithms: _Optional[_Iterable[str]] = ..., distributions: _Optional[_Iterable[str]] = ..., devices: _Optional[_Iterable[_Union[DeviceInfo, _Mapping]]] = ..., limits: _Optional[_Mapping[str, int]] = ...) -> None: ...

class SampleBatchRequest(_message.Message):
    __slots__ = ["requests"]
    REQUESTS_FIELD_NUMBER: _ClassVar[int]
    requests: _containers.RepeatedCompositeFieldContainer[SampleRequest]
    def __init__(self, requests: _Optional[_Iterable[_Union[SampleRequest, _Mapping]]] = ...) -> None: ...

class SampleBatchResponse(_message.Message):
    __slots__ = ["results"]
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    results: _containers.RepeatedCompositeFieldContainer[SampleResult]
    def __init__(self, results: _Optional[_Iterable[_Union[SampleResult, _Mapping]]] = ...) -> None: ...

class SampleError(_message.Message):
    __slots__ = ["code", "message"]
    CODE_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    code: int
    message: str
    def __init__(self, code: _Optional[int] = ..., message: _Optional[str] = ...) -> None: ...

class SampleRequest(_message.Message):
    __slots__ = ["algorithm", "bernoulli", "beta", "binomial", "brownian", "cauchy", "chi_square", "dirichlet", "dtype", "encoding", "exponential", "f", "gamma", "geometric", "gumbel", "hypergeometric", "integers", "keys", "laplace", "logistic", "lognormal", "logseries", "multinomial", "multinomial_counts", "multivariate_hypergeometric", "multivariate_normal", "negative_binomial", "noncentral_chi_square", "noncentral_f", "normal", "pareto", "path", "permutation", "poisson", "power", "rayleigh", "seed", "shape", "student_t", "triangular", "truncated_normal", "uniform", "von_mises", "wald", "weibull", "window", "zipf"]
    ALGORITHM_FIELD_NUMBER: _ClassVar[int]
    BERNOULLI_FIELD_NUMBER: _ClassVar[int]
    BETA_FIELD_NUMBER: _ClassVar[int]
    BINOMIAL_FIELD_NUMBER: _ClassVar[int]
    BROWNIAN_FIELD_NUMBER: _ClassVar[int]
    CAUCHY_FIELD_NUMBER: _ClassVar[int]
    CHI_SQUARE_FIELD_NUMBER: _ClassVar[int]
    DIRICHLET_FIELD_NUMBER: _ClassVar[int]
    DTYPE_FIELD_NUMBER: _ClassVar[int]
    ENCODING_FIELD_NUMBER: _ClassVar[int]
    EXPONENTIAL_FIELD_NUMBER: _ClassVar[int]
    F_FIELD_NUMBER: _ClassVar[int]
    GAMMA_FIELD_NUMBER: _ClassVar[int]
    GEOMETRIC_FIELD_NUMBER: _ClassVar[int]
    GUMBEL_FIELD_NUMBER: _ClassVar[int]
    HYPERGEOMETRIC_FIELD_NUMBER: _ClassVar[int]
    INTEGERS_FIELD_NUMBER: _ClassVar[int]
    KEYS_FIELD_NUMBER: _ClassVar[int]
    LAPLACE_FIELD_NUMBER: _ClassVar[int]
    LOGISTIC_FIELD_NUMBER: _ClassVar[int]
    LOGNORMAL_FIELD_NUMBER: _ClassVar[int]
    LOGSERIES_FIELD_NUMBER: _ClassVar[int]
    MULTINOMIAL_COUNTS_FIELD_NUMBER: _ClassVar[int]
    MULTINOMIAL_FIELD_NUMBER: _ClassVar[int]
    MULTIVARIATE_HYPERGEOMETRIC_FIELD_NUMBER: _ClassVar[int]
    MULTIVARIATE_NORMAL_FIELD_NUMBER: _ClassVar[int]
    NEGATIVE_BINOMIAL_FIELD_NUMBER: _ClassVar[int]
    NONCENTRAL_CHI_SQUARE_FIELD_NUMBER: _ClassVar[int]
    NONCENTRAL_F_FIELD_NUMBER: _ClassVar[int]
    NORMAL_FIELD_NUMBER: _ClassVar[int]
    PARETO_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    PERMUTATION_FIELD_NUMBER: _ClassVar[int]
    POISSON_FIELD_NUMBER: _ClassVar[int]
    POWER_FIELD_NUMBER: _ClassVar[int]
    RAYLEIGH_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    STUDENT_T_FIELD_NUMBER: _ClassVar[int]
    TRIANGULAR_FIELD_NUMBER: _ClassVar[int]
    TRUNCATED_NORMAL_FIELD_NUMBER: _ClassVar[int]
    UNIFORM_FIELD_NUMBER: _ClassVar[int]
    VON_MISES_FIELD_NUMBER: _ClassVar[int]
    WALD_FIELD_NUMBER: _ClassVar[int]
    WEIBULL_FIELD_NUMBER: _ClassVar[int]
    WINDOW_FIELD_NUMBER: _ClassVar[int]
    ZIPF_FIELD_NUMBER: _ClassVar[int]
    algorithm: str
    bernoulli: _distributions_pb2.Bernoulli
    beta: _distributions_pb2.Beta
    binomial: _distributions_pb2.Binomial
    brownian: _distributions_pb2.Brownian
    cauchy: _distributions_pb2.Cauchy
    chi_square: _distributions_pb2.ChiSquare
    dirichlet: _distributions_pb2.Dirichlet
    dtype: _tensor_pb2.Dtype
    encoding: Encoding
    exponential: _distributions_pb2.Exponential
    f: _distributions_pb2.F
    gamma: _distributions_pb2.Gamma
    geometric: _distributions_pb2.Geometric
    gumbel: _distributions_pb2.Gumbel
    hypergeometric: _distributions_pb2.Hypergeometric
    integers: _distributions_pb2.Integers
    keys: _seed_pb2.Keys
    laplace: _distributions_pb2.Laplace
    logistic: _distributions_pb2.Logistic
    lognormal: _distributions_pb2.Lognormal
    logseries: _distributions_pb2.Logseries
    multinomial: _distributions_pb2.Multinomial
    multinomial_counts: _distributions_pb2.MultinomialCounts
    multivariate_hypergeometric: _distributions_pb2.MultivariateHypergeometric
    multivariate_normal: _distributions_pb2.MultivariateNormal
    negative_binomial: _distributions_pb2.NegativeBinomial
    noncentral_chi_square: _distributions_pb2.NoncentralChiSquare
    noncentral_f: _distributions_pb2.NoncentralF
    normal: _distributions_pb2.Normal
    pareto: _distributions_pb2.Pareto
    path: _containers.RepeatedCompositeFieldContainer[_seed_pb2.PathStep]
    permutation: _distributions_pb2.Permutation
    poisson: _distributions_pb2.Poisson
    power: _distributions_pb2.Power
    rayleigh: _distributions_pb2.Rayleigh
    seed: _seed_pb2.Seed
    shape: _containers.RepeatedScalarFieldContainer[int]
    student_t: _distributions_pb2.StudentT
    triangular: _distributions_pb2.Triangular
    truncated_normal: _distributions_pb2.TruncatedNormal
    uniform: _distributions_pb2.Uniform
    von_mises: _distributions_pb2.VonMises
    wald: _distributions_pb2.Wald
    weibull: _distributions_pb2.Weibull
    window: _containers.RepeatedCompositeFieldContainer[Slice]
    zipf: _distributions_pb2.Zipf
    def __init__(self, shape: _Optional[_Iterable[int]] = ..., dtype: _Optional[_Union[_tensor_pb2.Dtype, str]] = ..., seed: _Optional[_Union[_seed_pb2.Seed, _Mapping]] = ..., path: _Optional[_Iterable[_Union[_seed_pb2.PathStep, _Mapping]]] = ..., window: _Optional[_Iterable[_Union[Slice, _Mapping]]] = ..., algorithm: _Optional[str] = ..., encoding: _Optional[_Union[Encoding, str]] = ..., keys: _Optional[_Union[_seed_pb2.Keys, _Mapping]] = ..., uniform: _Optional[_Union[_distributions_pb2.Uniform, _Mapping]] = ..., integers: _Optional[_Union[_distributions_pb2.Integers, _Mapping]] = ..., normal: _Optional[_Union[_distributions_pb2.Normal, _Mapping]] = ..., truncated_normal: _Optional[_Union[_distributions_pb2.TruncatedNormal, _Mapping]] = ..., gamma: _Optional[_Union[_distributions_pb2.Gamma, _Mapping]] = ..., multinomial: _Optional[_Union[_distributions_pb2.Multinomial, _Mapping]] = ..., permutation: _Optional[_Union[_distributions_pb2.Permutation, _Mapping]] = ..., bernoulli: _Optional[_Union[_distributions_pb2.Bernoulli, _Mapping]] = ..., geometric: _Optional[_Union[_distributions_pb2.Geometric, _Mapping]] = ..., binomial: _Optional[_Union[_distributions_pb2.Binomial, _Mapping]] = ..., negative_binomial: _Optional[_Union[_distributions_pb2.NegativeBinomial, _Mapping]] = ..., poisson: _Optional[_Union[_distributions_pb2.Poisson, _Mapping]] = ..., exponential: _Optional[_Union[_distributions_pb2.Exponential, _Mapping]] = ..., beta: _Optional[_Union[_distributions_pb2.Beta, _Mapping]] = ..., dirichlet: _Optional[_Union[_distributions_pb2.Dirichlet, _Mapping]] = ..., lognormal: _Optional[_Union[_distributions_pb2.Lognormal, _Mapping]] = ..., gumbel: _Optional[_Union[_distributions_pb2.Gumbel, _Mapping]] = ..., laplace: _Optional[_Union[_distributions_pb2.Laplace, _Mapping]] = ..., logistic: _Optional[_Union[_distributions_pb2.Logistic, _Mapping]] = ..., cauchy: _Optional[_Union[_distributions_pb2.Cauchy, _Mapping]] = ..., chi_square: _Optional[_Union[_distributions_pb2.ChiSquare, _Mapping]] = ..., student_t: _Optional[_Union[_distributions_pb2.StudentT, _Mapping]] = ..., weibull: _Optional[_Union[_distributions_pb2.Weibull, _Mapping]] = ..., pareto: _Optional[_Union[_distributions_pb2.Pareto, _Mapping]] = ..., multivariate_normal: _Optional[_Union[_distributions_pb2.MultivariateNormal, _Mapping]] = ..., triangular: _Optional[_Union[_distributions_pb2.Triangular, _Mapping]] = ..., rayleigh: _Optional[_Union[_distributions_pb2.Rayleigh, _Mapping]] = ..., wald: _Optional[_Union[_distributions_pb2.Wald, _Mapping]] = ..., von_mises: _Optional[_Union[_distributions_pb2.VonMises, _Mapping]] = ..., power: _Optional[_Union[_distributions_pb2.Power, _Mapping]] = ..., f: _Optional[_Union[_distributions_pb2.F, _Mapping]] = ..., noncentral_f: _Optional[_Union[_distributions_pb2.NoncentralF, _Mapping]] = ..., noncentral_chi_square: _Optional[_Union[_distributions_pb2.NoncentralChiSquare, _Mapping]] = ..., zipf: _Optional[_Union[_distributions_pb2.Zipf, _Mapping]] = ..., logseries: _Optional[_Union[_distributions_pb2.Logseries, _Mapping]] = ..., hypergeometric: _Optional[_Union[_distributions_pb2.Hypergeometric, _Mapping]] = ..., multinomial_counts: _Optional[_Union[_distributions_pb2.MultinomialCounts, _Mapping]] = ..., multivariate_hypergeometric: _Optional[_Union[_distributions_pb2.MultivariateHypergeometric, _Mapping]] = ..., brownian: _Optional[_Union[_distributions_pb2.Brownian, _Mapping]] = ...) -> None: ...

class SampleResponse(_message.Message):
    __slots__ = ["algorithm", "seed", "tensor"]
    ALGORITHM_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    TENSOR_FIELD_NUMBER: _ClassVar[int]
    algorithm: str
    seed: _seed_pb2.Seed
    tensor: _tensor_pb2.Tensor
    def __init__(self, seed: _Optional[_Union[_seed_pb2.Seed, _Mapping]] = ..., algorithm: _Optional[str] = ..., tensor: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ...) -> None: ...

class SampleResult(_message.Message):
    __slots__ = ["error", "response"]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    RESPONSE_FIELD_NUMBER: _ClassVar[int]
    error: SampleError
    response: SampleResponse
    def __init__(self, error: _Optional[_Union[SampleError, _Mapping]] = ..., response: _Optional[_Union[SampleResponse, _Mapping]] = ...) -> None: ...

class SampleStreamRequest(_message.Message):
    __slots__ = ["max_chunk_elements", "offset", "request"]
    MAX_CHUNK_ELEMENTS_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    max_chunk_elements: int
    offset: int
    request: SampleRequest
    def __init__(self, request: _Optional[_Union[SampleRequest, _Mapping]] = ..., offset: _Optional[int] = ..., max_chunk_elements: _Optional[int] = ...) -> None: ...

class SampleStreamResponse(_message.Message):
    __slots__ = ["algorithm", "offset", "seed", "tensor"]
    ALGORITHM_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    TENSOR_FIELD_NUMBER: _ClassVar[int]
    algorithm: str
    offset: int
    seed: _seed_pb2.Seed
    tensor: _tensor_pb2.Tensor
    def __init__(self, seed: _Optional[_Union[_seed_pb2.Seed, _Mapping]] = ..., algorithm: _Optional[str] = ..., offset: _Optional[int] = ..., tensor: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ...) -> None: ...

class Slice(_message.Message):
    __slots__ = ["size", "start", "step"]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    size: int
    start: int
    step: int
    def __init__(self, start: _Optional[int] = ..., size: _Optional[int] = ..., step: _Optional[int] = ...) -> None: ...

class Encoding(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []
