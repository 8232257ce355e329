"""Encrypts a job under a key that only the submitter's credential gives.

So Redis holds no credential, and whoever lacks it can neither read the job nor slip a query into it. A job
with no credential has a key that everyone knows, and no rights.
"""

import asyncio
import hashlib
import os
from functools import lru_cache

from middleware.cluster import Caller

_NONCE = 12


class WrongKey(Exception):
    """Another credential sealed this, or it was altered."""


class Seal:
    def __init__(self, key: bytes, job: str) -> None:
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM  # late: the proxy must start quickly

        self._cipher = AESGCM(hashlib.blake2b(job.encode(), key=key, digest_size=32).digest())

    @classmethod
    async def of(cls, caller: Caller, salt: bytes, job: str) -> "Seal":
        return cls(await asyncio.to_thread(_stretch, caller.identity, salt) if caller.identity else b"", job)

    def close(self, place: str, data: bytes) -> bytes:
        """It opens only as the same `place` in the same job."""
        nonce = os.urandom(_NONCE)
        return nonce + self._cipher.encrypt(nonce, data, place.encode())

    def open(self, place: str, sealed: bytes) -> bytes:
        from cryptography.exceptions import InvalidTag

        try:
            return self._cipher.decrypt(sealed[:_NONCE], sealed[_NONCE:], place.encode())
        except (InvalidTag, ValueError):
            raise WrongKey from None


@lru_cache(maxsize=64)
def _stretch(identity: bytes, salt: bytes) -> bytes:
    """Makes each guess at a password cost what it would against a password store."""
    return hashlib.scrypt(identity, salt=salt, n=2**14, r=8, p=5, maxmem=2**25, dklen=32)
