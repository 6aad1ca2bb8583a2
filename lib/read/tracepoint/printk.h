/* The kernel's printf: its conversions, and the arguments that trace_printk stores in binary. */
#ifndef TK_READ_TRACEPOINT_PRINTK_H
#define TK_READ_TRACEPOINT_PRINTK_H

#include "read/tracepoint/symbols.h"

enum { STAR = -2, UNSET = -1 };

struct conversion {
    struct span flags;
    int width, precision; /* or STAR or UNSET */
    char length;          /* h, H for hh, l for a long, L for 64 bits, or 0 */
    char letter;          /* 0 if the format ends first */
    struct span suffix;   /* the letters and digits after %p */
};

/* Takes one off the front of a format, from which its % has been taken already. */
struct conversion printk_take_conversion(struct span *format);

/* Appends what the kernel would print. `arguments` are as vbin_printf stores them; if they run out,
 * the text stops there and `arguments->overrun` is set. */
void printk_format(struct buffer *out, struct span format, struct cursor *arguments,
                   struct symbols *symbols);

#endif
