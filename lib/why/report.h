/* What tk-why prints for people: the totals by cause, the worst intervals, and what to do next. */
#ifndef TK_WHY_REPORT_H
#define TK_WHY_REPORT_H

#include "base/output.h"
#include "why/explain.h"

/* A zeroed one is empty. */
struct cause_report {
    uint64_t count;
    int64_t time;
    struct map totals;     /* by kind of cause and name */
    struct int_map recent; /* a cache of `totals` by name number, valid for `generation` */
    unsigned generation;
    bool is_of_waits;
    size_t trace_count;
    bool is_live, is_merged; /* of any trace */
    unsigned recorded;       /* kernel events */
};

void cause_report_add(struct cause_report *report, const struct explanation *explanation,
                      unsigned generation);

/* `worst` are copies, longest first. `source` is the file that holds their records, or NULL if that
 * is their trace. */
void cause_report_print(const struct cause_report *report, struct output *output,
                        const struct explanation *worst, size_t count, const char *source);

void cause_report_free(struct cause_report *report);

#endif
