"""Short hashes that are the same on every machine."""

from __future__ import annotations

try:
    from _blake2 import blake2b  # hashlib's own, without the cost of loading OpenSSL
except ImportError:
    from hashlib import blake2b

_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"


def short_hash(*parts: str | bytes) -> str:
    """Eight Crockford base-32 characters: a 5-byte BLAKE2b of the parts, joined by NUL."""
    data = (p.encode("utf-8", "surrogatepass") if isinstance(p, str) else p for p in parts)
    number = int.from_bytes(blake2b(b"\0".join(data), digest_size=5).digest())
    return "".join(_ALPHABET[(number >> shift) & 0b11111] for shift in range(35, -1, -5))


def digest(*parts: str) -> str:
    """A longer hash, in hexadecimal, for where two texts must never share one."""
    return blake2b("\0".join(parts).encode("utf-8", "surrogatepass"), digest_size=12).hexdigest()


def is_short_hash(text: str) -> bool:
    return len(text) == 8 and not text.strip(_ALPHABET)


def words_hash(text: str) -> str:
    """A short hash of the text's words, which does not change with its line ends or spacing."""
    return short_hash(" ".join(text.split()))
