"""Tells a comment from a spreadsheet's error value, since both start with #."""

import re

ERROR_VALUE = re.compile(
    r"#(?:[¡¿]?[^\W\da-z][^\s,;#()=\[a-z]*[!?]"  # #VALUE!, #NAME?, #DIV/0!, #¡REF!, #ЗНАЧ!
    r"|[^\W\d]/[^\W\d]"  # #N/A, #N/D, #I/T and their kin in other alphabets
    r"|NV|YOK|HIÁNYZIK|NENÍ_K_DISPOZICI|NEDOSTUPNÝ|GETTING_DATA)(?=[\s,;]|$)"
)
"""What a spreadsheet writes, in any of its languages, for a formula that failed."""


def is_comment(line: str) -> bool:
    """Tell whether a line, or its first cell, starts with a # that begins no error value."""
    return line.startswith("#") and not ERROR_VALUE.match(line)
