/* The one call of libcsv that CSV output makes, for a board build, which has only libc. */
#ifndef TK_CMD_BOARD_CSV_H
#define TK_CMD_BOARD_CSV_H

#include <stddef.h>

/* The caller leaves room for every byte to be a quote. */
static inline size_t csv_write(char *to, size_t room, const char *text, size_t size)
{
    size_t used = 0;
    (void)room;
    to[used++] = '"';
    for (size_t i = 0; i < size; i++) {
        to[used++] = text[i];
        if (text[i] == '"')
            to[used++] = '"';
    }
    to[used++] = '"';
    return used;
}

#endif
