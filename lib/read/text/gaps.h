/* Where gaps begin. Text tells of lost events only at the end of the gap, but the `_lost` marker
 * belongs at its start, after the ring buffer's last event. So all text is surveyed before it is
 * read, and as far ahead as it takes for each ring buffer to speak again. */
#ifndef TK_READ_TEXT_GAPS_H
#define TK_READ_TEXT_GAPS_H

#include "base/heap.h"
#include "base/int_map.h"
#include "read/text/sighting.h"
#include "stream/loss.h"

/* More notices than this with no event between them get no `until`. */
enum { UNENDED_GAP_LIMIT = 64 };

struct gap {
    uint64_t line; /* after which its marker belongs */
    uint16_t ring;
    struct loss loss;
};

struct gaps {
    uint64_t due;      /* the first gap's line, or UINT64_MAX */
    bool is_recording; /* a header shows that the text is of a finished recording */
    struct heap order; /* by line; the index is a key of `known` */
    struct int_map known;
    size_t added;
    struct gap unended[UNENDED_GAP_LIMIT];
    size_t unended_count;
    uint64_t last_notice; /* its line */

    uint64_t lines, bytes; /* surveyed */
    char partial[SIGHTING_SIZE];
    size_t partial_size;
    bool has_ended;
    bool knows_rings;                 /* that none past `ring_count` can begin with a loss */
    size_t ring_count, awaited_count; /* those below the second must speak before reading begins */
    struct last_event {
        uint64_t line; /* 0 if there has been none */
        struct value ts;
    } rings[TEXT_CPU_LIMIT];
};

/* `gaps` must be zeroed: most of it is never touched, and so takes no memory. */
void gaps_init(struct gaps *gaps, uint64_t lines_before);
void gaps_free(struct gaps *gaps);

/* The next piece of text. `lines` are its whole lines after its first newline, or NULL if it has
 * none; `sightings` are theirs, as matcher_run gives them. */
void gaps_survey(struct gaps *gaps, struct span text, struct span lines, size_t line_count,
                 const struct buffer *sightings);
/* There is no more text, or none is coming soon. */
void gaps_end(struct gaps *gaps);
void gaps_stop_waiting(struct gaps *gaps);

/* Whether all gaps are known that begin from line `from` to just before `to`. `from` is 0 if no
 * event has been read. */
bool gaps_are_known(const struct gaps *gaps, uint64_t from, uint64_t to);
/* Whether some must be taken before more text is surveyed. */
bool gaps_are_full(const struct gaps *gaps);

void gaps_add(struct gaps *gaps, struct gap gap);
/* The one that is due, of which there must be one. */
struct gap *gaps_first(struct gaps *gaps);
void gaps_remove_first(struct gaps *gaps);

#endif
