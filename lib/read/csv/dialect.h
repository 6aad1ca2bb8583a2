/* How a table was saved, judged from its first rows. */
#ifndef TK_READ_CSV_DIALECT_H
#define TK_READ_CSV_DIALECT_H

#include "read/source.h"

struct csv_dialect {
    size_t skip; /* bytes of a byte-order mark */
    char separator;
    uint64_t header_line; /* what is above it is a title */
    bool padded;          /* spaces stand around the names, and so around all cells */
    char mark;            /* the decimal mark, if a number that can be read only one way shows it */
};

enum dialect_demand { DIALECT_IF_EVIDENT, DIALECT_ANY, DIALECT_TABS };

/* Answers as a probe does; `ended` says that nothing follows these bytes. If a table is demanded,
 * the answer is never NO. */
enum probe dialect_find(struct csv_dialect *dialect, const char *head, size_t size, bool ended,
                        enum dialect_demand demand);

#endif
