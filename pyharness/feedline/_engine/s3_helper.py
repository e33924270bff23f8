"""Asks botocore, in a process that the engine starts, for `access` to a bucket or to `list` it.

It prints fields, each between a mark and a zero byte, and then one more zero byte. The mark is "!"
for an error's message, and otherwise "=". A listing starts with its folder.
"""

import contextlib
import re
import signal
import sys
from collections.abc import Iterator
from typing import Any

import botocore.session
from botocore import UNSIGNED
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

#: How long the engine may keep credentials, if they last a minute longer than that.
_LIVES = (3600, 1800, 600, 240, 60)


def _client(session: Any) -> Any:
    """With no credentials, only public buckets answer."""
    signing = {} if session.get_credentials() else {"signature_version": UNSIGNED}
    return session.create_client("s3", config=Config(retries={"mode": "standard"}, **signing))


def access(session: Any, bucket: str) -> list[str]:
    """The bucket's URL, a file of authorities, the region, key and token, and their life."""
    client, sent = _client(session), list[Any]()
    client.meta.events.register("before-send.s3", lambda request, **_: sent.append(request))
    try:
        client.head_bucket(Bucket=bucket)  # botocore follows it to its region.
    except ClientError as error:
        if error.response["Error"]["Code"] != "403":  # A role may read objects, and nothing else.
            raise
    place = [sent[-1].url, session.get_config_variable("ca_bundle") or ""]
    credentials = session.get_credentials()
    if credentials is None:
        return [*place, "", "", "", str(_LIVES[0])]
    region = re.findall(rb"/([^/]*)/s3/aws4_request", sent[-1].headers["Authorization"])[0]
    keys = credentials.get_frozen_credentials()
    ends_within = getattr(credentials, "refresh_needed", lambda _: False)
    life = next((life for life in _LIVES if not ends_within(life + 60)), 1)
    key = f"{keys.access_key}:{keys.secret_key}"
    return [*place, region.decode(), key, keys.token or "", str(life)]


def listing(session: Any, bucket: str, folder: str) -> Iterator[str]:
    yield (prefix := folder if folder.endswith("/") or not folder else folder + "/")
    pages = _client(session).get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix)
    for page in pages:
        yield from (each["Key"].removeprefix(prefix) for each in page.get("Contents", []))


def main(question: str, address: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    bucket, _, folder = address.removeprefix("s3://").partition("/")
    session = botocore.session.get_session()
    try:
        with contextlib.redirect_stdout(sys.stderr):
            is_list = question == "list"
            fields = listing(session, bucket, folder) if is_list else access(session, bucket)
            answer = "".join(f"={field}\0" for field in fields)
    except (BotoCoreError, ClientError, ValueError) as error:
        answer = f"!{error}\0"
    sys.stdout.buffer.write(answer.encode() + b"\0")
