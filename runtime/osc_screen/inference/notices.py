"""Tells the user when the work goes on in a slower way than it might."""

import functools
import logging

_log = logging.getLogger(__name__)


@functools.cache
def warn_once(message: str) -> None:
    """Log a warning, unless another model of this process has given the same one."""
    _log.warning(message)
