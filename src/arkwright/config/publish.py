"""Where the target `publish` uploads to."""

import re

from pydantic import Field, field_validator

from arkwright.corpora.fetch.patterns import check_url, is_pattern
from arkwright.corpora.fetch.urls import is_http
from arkwright.settings import Settings


class PublishOptions(Settings):
    to: str = Field(description="The URL of a folder, such as `s3://bucket/corpus`.")
    take_over: bool = Field(
        False, description="Replace the lists that another results folder published there."
    )

    @field_validator("to")
    @classmethod
    def _check_url(cls, url: str) -> str:
        if is_http(url) or not re.match(r"[A-Za-z][A-Za-z0-9+.-]+://.*[^/]", url):
            raise ValueError("must be a folder's URL that can be written to, as s3://bucket/corpus")
        if is_pattern(check_url(url)) or "#" in url or url != url.strip():
            raise ValueError("a list of URLs cannot hold * ? [ { # or outer spaces")
        return url.rstrip("/")
