"""Where a server listens, and whether whoever answers there can be trusted with a token."""

from __future__ import annotations

import hashlib
import ipaddress
import os
import re
import socket
import ssl
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from ._errors import InputError, UntrustedError

SECONDS_TO_CONNECT = 10
LONGEST_SOCKET_PATH = 107
URL = re.compile(r"(https?)://([\w.-]+|\[[\w:.]+\]):(\d{1,5})/?(?:#(?:sha256:)?([0-9a-fA-F]{64}))?", re.ASCII)


@dataclass(frozen=True)
class UnixEndpoint:
    path: Path
    authority = "localhost"

    def __str__(self) -> str:
        return f"unix://{self.path}"

    def connect(self) -> socket.socket:
        if len(bytes(self.path)) <= LONGEST_SOCKET_PATH:
            return _connect_to_path(str(self.path))
        # An address is too short for it, so it goes by way of its open directory.
        directory = os.open(self.path.parent, os.O_PATH)
        try:
            return _connect_to_path(f"/proc/self/fd/{directory}/{self.path.name}")
        finally:
            os.close(directory)


@dataclass(frozen=True)
class TcpEndpoint:
    host: str
    port: int
    secure: bool
    fingerprint: str

    @property
    def authority(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    def __str__(self) -> str:
        return f"{'https' if self.secure else 'http'}://{self.authority}"

    def connect(self) -> socket.socket:
        with ExitStack() as unless_trusted:
            peer = unless_trusted.enter_context(socket.create_connection((self.host, self.port), SECONDS_TO_CONNECT))
            peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            if self.secure:
                peer = unless_trusted.enter_context(self._shake_hands(peer))
                self._check_fingerprint(peer)
            elif not ipaddress.ip_address(peer.getpeername()[0]).is_loopback:
                raise UntrustedError(
                    "plain HTTP is for loopback only; use the https URL that 'allot server status' shows"
                )
            unless_trusted.pop_all()
            return peer

    def _shake_hands(self, peer: socket.socket) -> ssl.SSLSocket:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.minimum_version = ssl.TLSVersion.TLSv1_3
        if self.fingerprint:  # It stands in for both the authority and the name.
            context.check_hostname = False
            context.verify_mode = ssl.CERT_NONE
        else:
            context.load_default_certs()
        try:
            return context.wrap_socket(peer, server_hostname=self.host)
        except ssl.SSLCertVerificationError as doubt:
            raise UntrustedError(
                f"{self.authority} is not trusted ({doubt.verify_message}); "
                "use the URL with a '#' that 'allot server status' shows there"
            ) from None

    def _check_fingerprint(self, peer: ssl.SSLSocket) -> None:
        certificate = peer.getpeercert(binary_form=True) or b""
        if self.fingerprint and hashlib.sha256(certificate).hexdigest() != self.fingerprint:
            raise UntrustedError(
                f"{self.authority} is not trusted: its certificate does not have the fingerprint that was given"
            )


def parse_endpoint(url: str) -> UnixEndpoint | TcpEndpoint:
    if url.startswith("unix://"):
        return UnixEndpoint(Path(url.removeprefix("unix://")).absolute())
    parts = URL.fullmatch(url)
    if not parts or int(parts[3]) > 65535:
        raise InputError(f"{url!r} is not the URL of a server; write it as 'allot server status' shows it there")
    return TcpEndpoint(parts[2].strip("[]"), int(parts[3]), parts[1] == "https", (parts[4] or "").lower())


def _connect_to_path(path: str) -> socket.socket:
    peer = socket.socket(socket.AF_UNIX)
    try:
        peer.connect(path)
    except BaseException:
        peer.close()
        raise
    return peer
