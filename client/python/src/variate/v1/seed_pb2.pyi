from variate.v1 import tensor_pb2 as _tensor_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Key(_message.Message):
    __slots__ = ["steps"]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    steps: _containers.RepeatedCompositeFieldContainer[PathStep]
    def __init__(self, steps: _Optional[_Iterable[_Union[PathStep, _Mapping]]] = ...) -> None: ...

class Keys(_message.Message):
    __slots__ = ["integers", "texts", "tuples"]
    INTEGERS_FIELD_NUMBER: _ClassVar[int]
    TEXTS_FIELD_NUMBER: _ClassVar[int]
    TUPLES_FIELD_NUMBER: _ClassVar[int]
    integers: _tensor_pb2.Tensor
    texts: _containers.RepeatedScalarFieldContainer[str]
    tuples: _containers.RepeatedCompositeFieldContainer[Key]
    def __init__(self, texts: _Optional[_Iterable[str]] = ..., integers: _Optional[_Union[_tensor_pb2.Tensor, _Mapping]] = ..., tuples: _Optional[_Iterable[_Union[Key, _Mapping]]] = ...) -> None: ...

class PathStep(_message.Message):
    __slots__ = ["integer", "text", "unsigned_integer"]
    INTEGER_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    UNSIGNED_INTEGER_FIELD_NUMBER: _ClassVar[int]
    integer: int
    text: str
    unsigned_integer: int
    def __init__(self, integer: _Optional[int] = ..., unsigned_integer: _Optional[int] = ..., text: _Optional[str] = ...) -> None: ...

class Seed(_message.Message):
    __slots__ = ["integer", "pair", "text", "unsigned_integer"]
    INTEGER_FIELD_NUMBER: _ClassVar[int]
    PAIR_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    UNSIGNED_INTEGER_FIELD_NUMBER: _ClassVar[int]
    integer: int
    pair: SeedPair
    text: str
    unsigned_integer: int
    def __init__(self, integer: _Optional[int] = ..., unsigned_integer: _Optional[int] = ..., text: _Optional[str] = ..., pair: _Optional[_Union[SeedPair, _Mapping]] = ...) -> None: ...

class SeedPair(_message.Message):
    __slots__ = ["first", "second", "unsigned_first", "unsigned_second"]
    FIRST_FIELD_NUMBER: _ClassVar[int]
    SECOND_FIELD_NUMBER: _ClassVar[int]
    UNSIGNED_FIRST_FIELD_NUMBER: _ClassVar[int]
    UNSIGNED_SECOND_FIELD_NUMBER: _ClassVar[int]
    first: int
    second: int
    unsigned_first: int
    unsigned_second: int
    def __init__(self, first: _Optional[int] = ..., unsigned_first: _Optional[int] = ..., second: _Optional[int] = ..., unsigned_second: _Optional[int] = ...) -> None: ...
