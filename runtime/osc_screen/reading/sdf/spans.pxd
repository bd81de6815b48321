"""Lines, fields and numbers in the text of a molfile."""

from libc.string cimport memchr, memcmp

cdef enum:
    NO_NUMBER = -9999

cdef struct Span:
    const char* start
    const char* end


cdef inline Span line_at(const char* start, const char* end) noexcept nogil:
    """Return the line that starts here, which is empty if that is past the end."""
    if start >= end:
        return Span(end, end)
    cdef Span line = Span(start, <const char*>memchr(start, c'\n', end - start))
    if line.end == NULL:
        line.end = end
    return line


cdef inline Span next_line(const char** rest, const char* end) noexcept nogil:
    """Return the next line without its trailing spaces, and move `rest` past it."""
    cdef Span line = line_at(rest[0], end)
    rest[0] = line.end + (line.end < end)
    while line.end > line.start and (line.end - 1)[0] == c' ':
        line.end -= 1
    return line


cdef inline bint starts_with(Span line, const char* word, int length) noexcept nogil:
    return line.end - line.start >= length and not memcmp(line.start, word, length)


cdef inline Span columns(Span line, int first, int width) noexcept nogil:
    """Return a field of fixed width without its spaces. It is empty if the line is too short."""
    cdef int length = line.end - line.start
    cdef Span field = Span(line.start + min(first, length), line.start + min(first + width, length))
    while field.start < field.end and field.start[0] == c' ':
        field.start += 1
    while field.start < field.end and (field.end - 1)[0] == c' ':
        field.end -= 1
    return field


cdef inline Span next_word(Span* line) noexcept nogil:
    cdef Span word
    while line.start < line.end and line.start[0] == c' ':
        line.start += 1
    word.start = line.start
    while line.start < line.end and line.start[0] != c' ':
        line.start += 1
    word.end = line.start
    return word


cdef inline int integer(Span field) noexcept nogil:
    """Return a field's whole number, 0 if it is empty, or else NO_NUMBER."""
    cdef bint is_negative = field.start < field.end and field.start[0] == c'-'
    cdef const char* digit = field.start + is_negative
    cdef int value = 0
    if field.end - digit > 4:
        return NO_NUMBER
    while digit < field.end:
        if not c'0' <= digit[0] <= c'9':
            return NO_NUMBER
        value = 10 * value + digit[0] - c'0'
        digit += 1
    return -value if is_negative else value


cdef inline bint read_coordinate(Span field, float* coordinate) noexcept nogil:
    cdef bint is_negative = field.start < field.end and field.start[0] == c'-'
    cdef const char* digit = field.start + is_negative
    cdef long long value = 0, scale = 0
    if not 0 < field.end - digit <= 16:
        return False
    while digit < field.end:
        if c'0' <= digit[0] <= c'9':
            value = 10 * value + digit[0] - c'0'
            scale *= 10
        elif digit[0] == c'.' and not scale:
            scale = 1
        else:
            return False
        digit += 1
    coordinate[0] = <float>(-value if is_negative else value) / max(scale, 1)
    return True


cdef inline bint is_all_zero(Span line, int first) noexcept nogil:
    cdef const char* character = line.start + first
    while character < line.end:
        if character[0] != c' ' and character[0] != c'0':
            return False
        character += 1
    return True


cdef inline Span trimmed(Span span) noexcept nogil:
    while span.start < span.end and <unsigned char>span.start[0] <= c' ':
        span.start += 1
    while span.start < span.end and <unsigned char>(span.end - 1)[0] <= c' ':
        span.end -= 1
    return span


cdef inline bint is_blank(Span line) noexcept nogil:
    line = trimmed(line)
    return line.start == line.end


cdef inline bint ends_with(Span line, const char* word, int length) noexcept nogil:
    line = trimmed(line)
    return line.end - line.start >= length and not memcmp(line.end - length, word, length)
