"""The validated arguments of `connect`, for the blocking and the asyncio client."""

import dataclasses
import ipaddress
import os
import re
from collections.abc import Sequence
from pathlib import Path

from ._errors import format_violation


@dataclasses.dataclass(frozen=True)
class Tls:
    """TLS settings, as PEM files. By default the server's certificate is verified against the system's roots."""

    ca_file: str | os.PathLike[str] | None = None
    cert_file: str | os.PathLike[str] | None = None
    """With `key_file`, the client's own certificate, for mutual TLS."""
    key_file: str | os.PathLike[str] | None = None
    server_name: str | None = None
    """The name that the server's certificate must have, if it differs from the address's host."""

    def __post_init__(self) -> None:
        if (self.cert_file is None) != (self.key_file is None):
            raise ValueError(f"cert_file = {self.cert_file}, key_file = {self.key_file}: set both or neither")


@dataclasses.dataclass(frozen=True)
class Settings:
    addresses: tuple[str, ...]
    tls: Tls | None
    token: str | None = dataclasses.field(repr=False)
    timeout: float | None
    retries: int | None


def create_settings(
    address: str | Sequence[str], tls: Tls | bool | None, token: str | None, timeout: float | None, retries: int | None
) -> Settings:
    addresses = _parse_addresses(address)
    if not isinstance(tls, Tls | bool | None):
        raise ValueError(format_violation("tls", tls, "must be True, False or a variate.Tls"))
    if isinstance(tls, Tls):
        read_pem_files(tls)
    if token is not None:
        token = _parse_token(token)
        if tls is None and not all(map(is_loopback, addresses)):
            condition = "a token requires an encrypted connection; pass tls=True, or tls=False to send it unencrypted"
            raise ValueError(format_violation("address", address, condition))
    return Settings(addresses, Tls() if tls is True else tls or None, token, timeout, retries)


def _parse_addresses(address: str | Sequence[str]) -> tuple[str, ...]:
    entries = address
    if isinstance(address, str):
        entries = [address] if address.strip().startswith(("ipv4:", "ipv6:")) else address.split(",")
    addresses = tuple(entry.strip() for entry in entries)
    if not addresses or not all(addresses):
        raise ValueError(format_violation("address", address, "must not be empty; an example is 'localhost:50051'"))
    if any(entry.lower().startswith(("http://", "https://")) for entry in addresses):
        raise ValueError(format_violation("address", address, "must be host:port, not a URL; pass tls=True to encrypt"))
    return addresses


def _parse_token(text: str) -> str:
    """Returns the first token in the contents of a token file. No error message includes a token."""
    tokens = []
    for line_number, line in enumerate(text.removeprefix("\ufeff").splitlines(), 1):
        if token := re.sub(r"(^|\s)#.*", "", line).strip():
            if not re.fullmatch(r"[!-~]+", token):
                raise ValueError(f"token: line {line_number} must be one token of printable ASCII without spaces")
            tokens.append(token)
    if not tokens:
        raise ValueError("token: must not be empty, or consist only of comments")
    return tokens[0]


def is_loopback(target: str) -> bool:
    """Returns whether every address of a gRPC target is on this host."""
    if target.startswith(("unix:", "unix-abstract:")):
        return True
    endpoints = re.sub(r"^(dns|ipv4|ipv6):(///)?", "", target).split(",")
    return all(map(_is_loopback_endpoint, endpoints))


def _is_loopback_endpoint(endpoint: str) -> bool:
    host = re.sub(r":\d+$", "", endpoint)
    if host.lower() in ("localhost", "localhost."):
        return True
    try:
        if host.startswith("[") and host.endswith("]"):
            address = ipaddress.IPv6Address(host[1:-1])
            return (address.ipv4_mapped or address).is_loopback
        return ipaddress.IPv4Address(host).is_loopback
    except ValueError:
        return False


def read_pem_files(tls: Tls) -> tuple[bytes | None, ...]:
    """Returns the arguments of `grpc.ssl_channel_credentials`."""
    return tuple(_read_pem_file(name, getattr(tls, name)) for name in ("ca_file", "key_file", "cert_file"))


def _read_pem_file(name: str, file: str | os.PathLike[str] | None) -> bytes | None:
    """gRPC would treat an empty file as none, and so trust the system's roots."""
    if file is None:
        return None
    pem = Path(file).read_bytes().removeprefix(b"\xef\xbb\xbf") if os.fspath(file) else b""
    label = "PRIVATE KEY" if name == "key_file" else "CERTIFICATE"
    if f"{label}-----".encode() not in pem:
        raise ValueError(f"{name} = {os.fspath(file)!r}: must contain a PEM {label}{'' if pem else ', but is empty'}")
    return pem
