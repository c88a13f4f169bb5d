"""What a process needs before it may listen: who can reach it, and under what protection."""

import ipaddress
import socket
import ssl

import grpc

from glyphpress.errors import InvalidInputError
from glyphpress.runtime.settings import Settings


def check(settings: Settings, gateway: bool) -> None:
    try:
        found = socket.getaddrinfo(settings.host, None)
    except (OSError, UnicodeError):
        raise InvalidInputError("GLYPHPRESS_HOST", "there is no such address") from None
    local = all(ipaddress.ip_address(entry[4][0]).is_loopback for entry in found)
    if not (local or settings.no_keys or (settings.keys if gateway else settings.token)):
        name, how = (
            ("KEYS", "a file made by `glyphpress key`") if gateway else ("TOKEN", "a secret")
        )
        cause = (
            f"other machines can reach {settings.host}, so set this to {how}, "
            "or GLYPHPRESS_NO_KEYS=true to let anyone call"
        )
        raise InvalidInputError(f"GLYPHPRESS_{name}", cause)
    if not gateway and (settings.keys or settings.tls_cert) and not settings.token:
        cause = "keys and TLS guard only the gateway; a service needs this"
        raise InvalidInputError("GLYPHPRESS_TOKEN", cause)


def tls(settings: Settings) -> tuple[grpc.ServerCredentials, ssl.SSLContext] | tuple[None, None]:
    certificate, key = settings.tls_cert, settings.tls_key
    if not (certificate or key):
        return None, None
    if not (certificate and key):
        raise InvalidInputError("GLYPHPRESS_TLS_CERT", "set both it and GLYPHPRESS_TLS_KEY")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(certificate, key, password="")
    except OSError:
        cause = "it and GLYPHPRESS_TLS_KEY must be a PEM certificate and its unencrypted key"
        raise InvalidInputError("GLYPHPRESS_TLS_CERT", cause) from None
    return grpc.ssl_server_credentials([(key.read_bytes(), certificate.read_bytes())]), context
