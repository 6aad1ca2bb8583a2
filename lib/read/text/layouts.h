/* What the text of common events looks like, where it is not `k=v` with the names that the fields
 * have in the kernel's format files. Both tables end with NULL; an event has its first entry. */
#ifndef TK_READ_TEXT_LAYOUTS_H
#define TK_READ_TEXT_LAYOUTS_H

enum { KNOWN_HOLE_LIMIT = 10 };

enum known_trait {
    KNOWN_FIXED =
        1, /* every kernel prints one of the layouts, so a payload that fits none is odd */
    KNOWN_DURATIONS = 2, /* see kernel/durations.h */
};

/* A format is literal text, ~ for one or more blanks, and these holes:
 *
 *     %d  an integer                %w  a word, typed as in k=v
 *     %x  hexadecimal               %t  any short text, typed as in k=v
 *     %s  seconds, as nanoseconds   %n  a name: any short text, and always a string
 *     %a  hexadecimal, with commas between them, as an array
 *
 * Each hole takes the next of the names. The name - drops it, and `name=1` needs no hole. */
struct known_layout {
    const char *format, *names;
};

extern const struct known_event {
    const char *events; /* as for event_is_among */
    struct known_layout layouts[7];
    unsigned traits;
} known_events[];

extern const struct known_renaming {
    const char *events;
    /* Between spaces: printed=true; name=% for hexadecimal without 0x; name=0 for octal after a 0.
     */
    const char *names;
} known_renamings[];

#endif
