"""Values that a profile takes from the environment, kept out of logs and the store."""

import logging
import os
import re
from collections.abc import Iterable
from functools import cache
from typing import Any
from urllib.parse import quote, quote_plus, unquote

from rubrika.errors import UsageError

MASK = "***"

_VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)\}")
_PASSWORD_IN_URL = re.compile(r"[^:/@]*:([^/]+)@")
_SHORTEST = 4
_LONGEST_WORD = 20

_hidden_in_logs: set[str] = set()


def expand(value: Any, secrets: set[str]) -> Any:
    """`value` with each `${NAME}` in its strings replaced. The replacements are added to `secrets`."""

    def lookup(variable: re.Match[str]) -> str:
        if not (secret := os.environ.get(variable[1])):
            raise UsageError(f"it needs the environment variable {variable[1]}, which is not set")
        for part in secret, *map(unquote, _PASSWORD_IN_URL.findall(secret)):
            secrets.update([part, quote(part, safe=""), quote_plus(part)] * (len(part) >= _SHORTEST))
        return secret

    if isinstance(value, dict):
        return {key: expand(each, secrets) for key, each in value.items()}
    if isinstance(value, list):
        return [expand(each, secrets) for each in value]
    return _VARIABLE.sub(lookup, value) if isinstance(value, str) else value


def masked(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, MASK)
    return text


def cannot_be_prose(secret: str) -> bool:
    """Whether it is safe to mask in a page. A user name such as `library` or `2024` is not."""
    return len(secret) > _LONGEST_WORD or (len(secret) >= 8 and not (secret.isalpha() or secret.isdigit()))


def hide_in_logs(secrets: Iterable[str]) -> None:
    """In every logger's records, for the rest of the process. Scrapy logs settings and addresses."""
    _hidden_in_logs.update(secrets)
    if _hidden_in_logs:
        _mask_log_records()


@cache
def _mask_log_records() -> None:
    create = logging.getLogRecordFactory()

    def create_masked(*arguments: Any, **options: Any) -> logging.LogRecord:
        record, secrets = create(*arguments, **options), tuple(_hidden_in_logs)
        try:
            text = record.getMessage()
        except (TypeError, ValueError, KeyError):  # the handler reports a wrong format
            return record
        if record.exc_info:
            text += "\n" + logging.Formatter().formatException(record.exc_info)
        if (safe := masked(text, secrets)) != text:
            record.msg, record.args, record.exc_info = safe, (), None
        return record

    logging.setLogRecordFactory(create_masked)
