"""One HTTP request for a file or a part of it. No message holds the URL, which may be signed."""

import os
import re
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import requests
import urllib3

from arkwright.corpora.fetch.urls import Interrupted, NotThere
from arkwright.errors import ArkwrightError

_PASSING_STATUSES = {408, 425, 429, 500, 502, 503, 504}
_BEYOND_THE_END = 416


class Answer:
    """The bytes of a file from `start` on, which need not be where they were asked from."""

    def __init__(self, response: requests.Response, asked: int) -> None:
        self._response = response
        self.is_beyond_the_end = response.status_code == _BEYOND_THE_END
        self.start, self.size = (asked, None) if self.is_beyond_the_end else _extent(response)
        """`size` is the whole file's, if the server knows it."""
        self.version = response.headers.get("ETag") or response.headers.get("Last-Modified")

    def read(self, size: int) -> bytes:
        # Not decoded: servers often label a .tar.gz as gzip-encoded, and offsets are in the .gz.
        return b"" if self.is_beyond_the_end else self._response.raw.read(size, False)


@contextmanager
def get(url: str, timeout: float, start: int = 0, stop: int | None = None) -> Iterator[Answer]:
    """Raises Interrupted where another attempt may help, also while the answer is being read."""
    headers = {"Accept-Encoding": "identity"}
    if start or stop:
        headers["Range"] = f"bytes={start}-{stop - 1 if stop else ''}"
    session = _session(os.getpid())
    with _explained(url, timeout):
        try:
            response = session.get(url, headers=headers, stream=True, timeout=timeout)
        except ValueError:
            problem = "it is not, or does not lead to, a valid http or https URL"
            raise ArkwrightError(problem) from None
        with response:
            status = response.status_code
            if status not in (200, 206) and not (status == _BEYOND_THE_END and start):
                problem = f"the server answered {status} {response.reason}"
                if status in _PASSING_STATUSES:
                    raise Interrupted(problem, _retry_after(response))
                raise (NotThere if status in (403, 404) else ArkwrightError)(problem)
            yield Answer(response, start)


@contextmanager
def _explained(url: str, timeout: float) -> Iterator[None]:
    try:
        yield
    except requests.exceptions.SSLError:
        problem = "the secure connection failed; a private authority goes in REQUESTS_CA_BUNDLE"
        raise ArkwrightError(problem) from None
    except (requests.Timeout, urllib3.exceptions.ReadTimeoutError):
        raise Interrupted(f"no answer for {timeout:g} s") from None
    except requests.TooManyRedirects:
        raise ArkwrightError("it redirects without end") from None
    except requests.exceptions.ProxyError:
        raise Interrupted("no connection through the proxy that the environment names") from None
    except requests.ConnectionError:
        raise Interrupted(f"no connection to {urlsplit(url).hostname}") from None
    except (requests.RequestException, urllib3.exceptions.HTTPError):
        raise Interrupted("the connection broke") from None


def _retry_after(response: requests.Response) -> float:
    with suppress(urllib3.exceptions.InvalidHeader, ValueError, OverflowError):
        return urllib3.Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
    return 0


def _extent(response: requests.Response) -> tuple[int, int | None]:
    if response.status_code == 200:
        length = response.headers.get("Content-Length", "")
        return 0, int(length) if length.isdecimal() else None
    match = re.fullmatch(r"bytes (\d+)-\d+/(?:(\d+)|\*)", response.headers.get("Content-Range", ""))
    if match is None:
        raise Interrupted("the server sent a part without saying which")
    return int(match[1]), int(match[2]) if match[2] else None


@cache
def _session(process_id: int) -> requests.Session:
    """One for each process, as a forked worker must not use its parent's connections."""
    session = requests.Session()
    session.mount("https://", _SystemAuthorities())
    return session


class _SystemAuthorities(requests.adapters.HTTPAdapter):
    """Trusts the system's authorities beside those of requests, unless a bundle is named."""

    def build_connection_pool_key_attributes(
        self, request: Any, verify: Any, cert: Any = None
    ) -> Any:
        host, pool = super().build_connection_pool_key_attributes(request, verify, cert)
        return host, ({**pool, "ssl_context": _system_context()} if verify is True else pool)


@cache
def _system_context() -> ssl.SSLContext:
    return ssl.create_default_context()
