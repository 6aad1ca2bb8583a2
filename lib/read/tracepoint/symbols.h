/* What the kernel's addresses stand for: functions, from kallsyms, and constant strings, from
 * printk_formats. Each table is loaded when first asked, so a call can fail. */
#ifndef TK_READ_TRACEPOINT_SYMBOLS_H
#define TK_READ_TRACEPOINT_SYMBOLS_H

#include "read/span.h"
#include "read/tracepoint/kernel.h"

struct symbol_table {
    bool loaded;
    struct buffer text;
    struct kernel_symbol {
        uint64_t address;
        uint32_t offset, size;
    } * items; /* by address */
    size_t count;
};

struct symbols {
    const struct traced_kernel *kernel;
    struct symbol_table functions, strings;
    uint64_t
        shift; /* from where the kernel itself lay in the tables' boot to where in the events' */
};

static inline void symbols_init(struct symbols *symbols, const struct traced_kernel *kernel)
{
    *symbols = (struct symbols){.kernel = kernel};
}

/* Appends the name of the function that holds the address, or nothing if none is known to. With
 * `with_offset` it is as the kernel's %pS gives it: name+0x1c/0x40. */
void symbols_add_name(struct symbols *symbols, uint64_t address, bool with_offset,
                      struct buffer *out);
/* Absent if no string is known to be there. */
struct value symbols_find_string(struct symbols *symbols, uint64_t address);

void symbols_free(struct symbols *symbols);

#endif
