"""The one place that imports ONNX Runtime, so that its telemetry never starts.

Its official builds report to Microsoft and keep a device identifier, unless a variable is set when
they load. The variable is set for that moment only.
"""

import os

from osc_screen.inference import custom_operators
from osc_screen.inference.notices import warn_once

_SWITCH = "ORT_DISABLE_TELEMETRY"
_was_unset = _SWITCH not in os.environ
os.environ.setdefault(_SWITCH, "1")
try:
    import onnxruntime as ort
finally:
    if _was_unset:
        del os.environ[_SWITCH]

__all__ = ["FATAL_SEVERITY", "cpu_session_options", "ort", "session_options"]

FATAL_SEVERITY = 4
"""The quietest log level. Failures reach us as exceptions."""


def session_options() -> ort.SessionOptions:
    """Return the settings that all our sessions have."""
    options = ort.SessionOptions()
    # Each of our threads runs its own batches, which scales better than sharing one between them.
    options.intra_op_num_threads = 1
    # A memory plan is kept for each set of input sizes, and no two batches have the same.
    options.enable_mem_pattern = False
    options.log_severity_level = FATAL_SEVERITY
    return options


def cpu_session_options() -> ort.SessionOptions:
    """Add our kernels for the fused operators. A session without them runs their definitions."""
    options = session_options()
    try:
        options.register_custom_ops_library(custom_operators.__file__)
    except Exception as error:  # ONNX Runtime's exceptions share no other base
        warn_once(f"ONNX Runtime refuses our kernels ({error}); results are the same, but slower")
    return options
