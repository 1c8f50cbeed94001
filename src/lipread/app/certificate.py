"""A self-signed certificate, since browsers give the camera only to pages that come over TLS."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from cryptography.x509.oid import ExtendedKeyUsageOID

from lipread.files import write_private

_LIFE, _RENEWAL = timedelta(days=825), timedelta(days=30)  # Apple's devices refuse a longer life


def own_certificate(folder: Path, hosts: Iterable[str]) -> tuple[Path, Path]:
    """Its file and its key's. It is kept while it fits, so that browsers go on trusting it."""
    path, key_path = folder / "certificate.pem", folder / "key.pem"
    names, now = [*map(_name, sorted(hosts))], datetime.now(UTC)
    if path.exists() and key_path.exists():
        kept = x509.load_pem_x509_certificate(path.read_bytes())
        covered = kept.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        if set(names) <= set(covered) and kept.not_valid_after_utc > now + _RENEWAL:
            return path, key_path
    key = ec.generate_private_key(ec.SECP256R1())
    owner = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "lipread")])
    start = now - timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(
            owner, owner, key.public_key(), x509.random_serial_number(), start, start + _LIFE
        )
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), False)
        .sign(key, hashes.SHA256())
    )
    path.unlink(missing_ok=True)  # so that it is never found beside another's key
    write_private(key_path, key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
    write_private(path, certificate.public_bytes(Encoding.PEM))
    return path, key_path


def fingerprint(path: Path) -> str:
    certificate = x509.load_pem_x509_certificate(path.read_bytes())
    return certificate.fingerprint(hashes.SHA256()).hex(":").upper()


def _name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ip_address(host))
    except ValueError:
        return x509.DNSName(host.encode("idna").decode())
