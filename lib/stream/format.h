/* The numbers of the stream format, which tk-stream(5) specifies. Stored streams depend on every
 * one of them: add, but never change. */
#ifndef TK_STREAM_FORMAT_H
#define TK_STREAM_FORMAT_H

#define STREAM_MAGIC "\x89tk\r\n\x1a\n"

enum {
    STREAM_VERSION = 1,
    STREAM_MAGIC_SIZE = 8, /* with the NUL */
    STREAM_HEADER_SIZE = 16,

    /* u32 checksum of all that follows it, u32 payload size, u16 kind, u16 check of those two. */
    FRAME_HEADER_SIZE = 12,

    FRAME_LIMIT = 4 << 20,
    STRING_LIMIT = 2 << 20, /* bytes in one string or array */
    FIELD_LIMIT = 1024,     /* fields in one type */
    NAME_LIMIT = 4096,      /* bytes in the name of a field, an event or a trace */
    ID_COUNT = 65536,       /* of types, and of strings, between resets */
    TABLE_LIMIT = 32 << 20, /* payload bytes of type and string frames between resets */
};

enum frame_kind {
    FRAME_TRACE_BEGIN = 1,
    FRAME_TYPE,
    FRAME_STRINGS,
    FRAME_ROWS,
    FRAME_RESET,
    FRAME_TICK,
    FRAME_TRACE_END,
    FRAME_END,
    FRAME_OPTIONAL = 0x8000, /* a reader skips kinds from here up that it does not know */
    FRAME_MATCHED = FRAME_OPTIONAL + 0x100,
    FRAME_FACT,
};

enum fact_kind {
    FACT_FIRST = 1, /* the time of the trace's first event, kept or not, or its window's start */
    FACT_LAST,      /* the same of its end */
    FACT_LACK,      /* records of an event were removed */
    FACT_REORDERED, /* the records are not in the order in which they happened */
    FACT_FAILURE,   /* the stream will end as failed, however good what follows may look */
};

enum lack {
    LACK_LEFT_OUT = 1, /* with no other bit: all of them */
    LACK_BY_CPU = 2,   /* some, by `_cpu` alone */
    LACK_BY_TASK = 4,  /* some, but of each task all or none */
    LACK_BY_OTHER = 8,
    LACK_BY_TIME = 16, /* beside that: the rest may stop short of the extent's end */
};

enum { TRACE_IS_LIVE = 1 };

/* The order of severity is OK, MATCHED, INTERRUPTED, FAILED; see status_worse. */
enum status { STATUS_OK, STATUS_FAILED, STATUS_INTERRUPTED, STATUS_MATCHED };

enum storage {
    STORAGE_ABSENT,
    STORAGE_U8,
    STORAGE_U16,
    STORAGE_U32,
    STORAGE_U64,
    STORAGE_I8,
    STORAGE_I16,
    STORAGE_I32,
    STORAGE_I64,
    STORAGE_FLOAT,
    /* These five hold the u16 id of an entry in the string table. */
    STORAGE_STRING,
    STORAGE_INT_ARRAY,
    STORAGE_UINT_ARRAY,
    STORAGE_FLOAT_ARRAY,
    STORAGE_STRING_ARRAY,
    /* These two take no room: the value is the type's event or trace. */
    STORAGE_EVENT,
    STORAGE_TRACE,
    STORAGE_COUNT
};

enum hint {
    HINT_NONE,
    HINT_TIME,
    HINT_DURATION,
    HINT_HEX,
    HINT_TICK,  /* like HINT_TIME, on a clock whose ticks have an unknown length */
    HINT_TICKS, /* like HINT_DURATION, on such a clock */
    HINT_COUNT
};

enum type_flag {
    TYPE_MARKER = 1, /* not data: filters pass it on, tables and statistics leave it out */
    TYPE_TABLE = 2,  /* exactly the declared fields are printed, in their order */
    /* With TYPE_MARKER: a record from before a window that is still in force at its start. */
    TYPE_LEAD_IN = 4,
};

static inline unsigned frame_check(unsigned long size, unsigned kind)
{
    return (unsigned)(size ^ size >> 16 ^ kind ^ 0xffff) & 0xffff;
}

static inline enum status status_worse(enum status a, enum status b)
{
    return a == STATUS_OK || (b != STATUS_OK && b < a) ? b : a;
}

#endif
