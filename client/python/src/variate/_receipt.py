"""Receipts: a request and its result's SHA-256, as JSON that every client and `variate replay` read."""

import base64
import hashlib
import json
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from google.protobuf import json_format
from google.protobuf.descriptor import FieldDescriptor

from ._destination import get_bytes
from ._errors import ReceiptError, make_error
from ._files import write_atomically
from ._inputs import convert_result
from ._messages import read_request, write_request
from ._request import Request, freeze_request
from ._types import Array, Values
from .v1.sampler_service_pb2 import SampleRequest

_MEMBERS = ("name", "request", "sha256")
_INTEGER_TYPES = (FieldDescriptor.TYPE_INT64, FieldDescriptor.TYPE_UINT64)
_FLOAT_TYPES = (FieldDescriptor.TYPE_FLOAT, FieldDescriptor.TYPE_DOUBLE)


def compute_sha256(chunks: Iterable[Array]) -> str:
    digest = hashlib.sha256()
    for chunk in chunks:
        digest.update(get_bytes(chunk))
    return digest.hexdigest()


@dataclass(frozen=True)
class Receipt:
    """The record of a draw, from which any client recomputes and verifies it."""

    request: Request
    sha256: str
    """The digest of the result's raw little-endian bytes, in hexadecimal."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "request", freeze_request(self.request))

    @classmethod
    def of(cls, request: Request, result: Values) -> Self:
        """Returns the receipt for a computed result. `client.receipt(request)` creates one in constant memory."""
        return cls(request, compute_sha256([convert_result(result, request)]))

    def check(self, sha256: str) -> None:
        """Raises `ReceiptError` unless `sha256` is this receipt's digest."""
        if sha256 != self.sha256:
            raise ReceiptError(f"the result's SHA-256 is {sha256}, but the receipt's is {self.sha256}")

    def to_json(self) -> str:
        """Returns the receipt as one line of JSON."""
        message = SampleRequest()
        write_request(self.request, message)
        return json.dumps({"request": json_format.MessageToDict(message), "sha256": self.sha256})

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Parses one JSON object. Raises `ReceiptError` if it has an unknown member at any depth."""
        try:
            members = _parse_members(text)
            sha256 = members["sha256"].strip().lower()
            if not re.fullmatch(r"[0-9a-f]{64}", sha256):
                raise make_error("sha256", sha256, "must be 64 hexadecimal digits")
            _check_fields(members["request"], SampleRequest.DESCRIPTOR)
            return cls(read_request(json_format.ParseDict(members["request"], SampleRequest())), sha256)
        except (ValueError, RecursionError, json_format.Error) as error:
            raise ReceiptError(f"invalid receipt: {error}") from error

    def save(self, file: str | os.PathLike[str]) -> None:
        """Writes the receipt as a JSON file. A failure leaves an existing file unchanged."""
        write_atomically(file, f"{self.to_json()}\n".encode())

    @classmethod
    def load(cls, file: str | os.PathLike[str]) -> Self:
        """Reads a receipt that any client saved."""
        return cls.from_json(Path(file).read_bytes())


def _parse_members(text: str | bytes) -> dict[str, Any]:
    if not isinstance(text, str):
        if b"\0" in text:
            raise ValueError("it must be JSON in UTF-8, but is UTF-16 or binary")
        text = text.decode()
    try:
        members = json.loads(text.removeprefix("\ufeff"), object_pairs_hook=_build_object)
    except json.JSONDecodeError as error:
        raise ValueError(f"it must be one JSON object: {error}") from None
    if isinstance(members, dict) and (unknown := [name for name in members if name not in _MEMBERS]):
        raise make_error("member", unknown[0], f"must be one of {', '.join(_MEMBERS)}")
    match members:
        case {"request": dict(), "sha256": str()} if isinstance(members.get("name"), str | None):
            return dict(members)
    raise ValueError('it must be a JSON object with the object "request", the string "sha256" and any string "name"')


def _build_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for name, value in pairs:
        if name in members:
            raise make_error("member", name, "must appear only once")
        members[name] = _normalize_base64(value) if name == "data" and isinstance(value, str) else value
    return members


def _check_fields(members: dict[str, Any], descriptor: Any) -> None:
    """Protobuf's parser rounds an integer in float notation, and accepts Python's own spellings of a number."""
    for name, value in members.items():
        field = descriptor.fields_by_camelcase_name.get(name) or descriptor.fields_by_name.get(name)
        if field is None or field.type in (FieldDescriptor.TYPE_BOOL, FieldDescriptor.TYPE_STRING):
            continue
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, bool):
                raise make_error(name, item, "must not be true or false")
            if isinstance(item, dict) and field.message_type:
                _check_fields(item, field.message_type)
            elif field.type in _INTEGER_TYPES and _is_inexact_integer(item):
                raise make_error(name, item, "must be an integer in decimal digits, with no fraction or exponent")
            elif field.type in _FLOAT_TYPES and isinstance(item, str) and ("_" in item or not item.isascii()):
                raise make_error(name, item, "must be a number")


def _is_inexact_integer(value: object) -> bool:
    if isinstance(value, str):
        return not re.fullmatch(r"[-+]?[0-9]+", value)
    return isinstance(value, float) and abs(value) >= 2**53


def _normalize_base64(text: str) -> str:
    """Protobuf's parser skips invalid characters, and warns about the standard alphabet."""
    standard = text.replace("-", "+").replace("_", "/").rstrip("=")
    try:
        data = base64.b64decode(standard + "=" * (-len(standard) % 4), validate=True)
    except ValueError as error:
        raise make_error("data", text, f"must be base64: {error}") from None
    return base64.urlsafe_b64encode(data).decode()
