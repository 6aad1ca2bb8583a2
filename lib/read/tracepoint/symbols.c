#include "read/tracepoint/symbols.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/map.h"
#include "base/mem.h"

/* Further than this from a symbol, an address is in something that kallsyms does not list. */
enum { FUNCTION_SIZE_LIMIT = 1 << 20 };

/* These turn the rest of a line, after its address, into a text; empty if the line is of no use. */

/* " T name\t[module]". Absolute symbols and Arm's marks for code and data are no functions. */
static struct span function_name(char *at, char *end)
{
    if (end - at < 4 || (at[1] | 0x20) == 'a' || at[3] == '$')
        return (struct span){at, at};
    const char *tab = memchr(at + 3, '\t', (size_t)(end - at - 3));
    return (struct span){at + 3, tab ? tab : end};
}

/* " : \"text\"". The kernel escapes only newlines, tabs and quotes, and not the backslash. */
static struct span unescaped_string(char *at, char *end)
{
    static const char opening[] = " : \"";
    struct span line = {at, end};
    if (!span_take(&line, opening) || !span_take_back(&line, "\""))
        return (struct span){at, at};
    char *to = at;
    while (!span_is_empty(line))
        if (span_take(&line, "\\n"))
            *to++ = '\n';
        else if (span_take(&line, "\\t"))
            *to++ = '\t';
        else if (span_take(&line, "\\\""))
            *to++ = '"';
        else
            *to++ = *line.at++;
    return (struct span){at, to};
}

static uint64_t parse_address(const char *text, size_t *size)
{
    const char *at = text;
    uint64_t address = 0;
    at += at[0] == '0' && at[1] == 'x' ? 2 : 0;
    for (; is_hex_digit(*at); at++)
        address = address << 4 | (uint64_t)((*at & 15) + (*at >> 6) * 9);
    *size = (size_t)(at - text);
    return address;
}

/* Of names for one address, the kernel shows the first. */
static int compare_symbols(const void *a, const void *b)
{
    const struct kernel_symbol *left = a, *right = b;
    return left->address != right->address
               ? (left->address > right->address) - (left->address < right->address)
               : (left->offset > right->offset) - (left->offset < right->offset);
}

/* The kernel's own symbols come in order, and those of modules after them in none. */
static void sort_symbols(struct symbol_table *table)
{
    size_t sorted = MIN(table->count, 1);
    while (sorted < table->count &&
           table->items[sorted - 1].address <= table->items[sorted].address)
        sorted++;
    uint64_t least = UINT64_MAX;
    for (size_t i = sorted; i < table->count; i++)
        least = MIN(least, table->items[i].address);
    while (sorted && table->items[sorted - 1].address > least)
        sorted--;
    if (sorted < table->count)
        qsort(table->items + sorted, table->count - sorted, sizeof *table->items, compare_symbols);
}

/* Where the code of a module, or of "kernel", began in each boot; 0 if that is not known. */
struct code_base {
    uint64_t earlier, present;
};

static struct code_base *base_of(struct map *bases, const struct symbol_table *table,
                                 const struct kernel_symbol *symbol)
{
    const char *rest = table->text.data + symbol->offset + symbol->size;
    struct span module = span_of("kernel");
    if (rest[0] == '\t' && rest[1] == '[')
        module = (struct span){rest + 2, rest + 2 + strcspn(rest + 2, "]\n")};
    return map_find(bases, module.at, span_size(module));
}

/* last_boot_info has lines of "address\tmodule", the first for "[kernel]". */
static void read_earlier_bases(struct map *bases, const char *at)
{
    while (*at) {
        size_t size;
        uint64_t address = parse_address(at, &size);
        struct span name = span_trim((struct span){at + size, strchrnul(at, '\n')});
        at = strchrnul(at, '\n');
        at += *at != '\0';
        if (span_take(&name, "["))
            span_take_back(&name, "]");
        ((struct code_base *)map_put(bases, name.at, span_size(name), NULL))->earlier = address;
    }
}

/* Moves each function to where it lay in the earlier boot, or drops it if that is not known. The
 * kernel's code begins at _text, and a module's at the start of the page of its first function. */
static void move_functions(struct symbols *symbols)
{
    enum { SMALLEST_MACHINE_PAGE = 4096 };
    struct symbol_table *table = &symbols->functions;
    struct kernel_symbol *end = table->items + table->count;
    struct map bases = MAP_OF(struct code_base);
    read_earlier_bases(&bases, symbols->kernel->earlier_boot);
    struct code_base *kernel = map_put(&bases, "kernel", strlen("kernel"), NULL), *base;
    for (const struct kernel_symbol *symbol = table->items; symbol < end; symbol++) {
        const char *name = table->text.data + symbol->offset;
        uint64_t page = symbol->address & ~(uint64_t)(SMALLEST_MACHINE_PAGE - 1);
        if (!(base = base_of(&bases, table, symbol)))
            continue;
        if (base == kernel && span_is((struct span){name, name + symbol->size}, "_text"))
            base->present = symbol->address;
        else if (base != kernel && (name[-2] | 0x20) == 't' &&
                 (!base->present || page < base->present))
            base->present = page;
    }
    table->count = 0;
    for (const struct kernel_symbol *symbol = table->items; symbol < end; symbol++)
        if ((base = base_of(&bases, table, symbol)) && base->earlier && base->present)
            table->items[table->count++] = (struct kernel_symbol){
                symbol->address + base->earlier - base->present, symbol->offset, symbol->size};
    symbols->shift = kernel->earlier && kernel->present ? kernel->earlier - kernel->present : 0;
    map_free(&bases);
}

static void load(struct symbols *symbols, enum kernel_table which)
{
    const struct traced_kernel *kernel = symbols->kernel;
    struct symbol_table *table = which == KERNEL_SYMBOLS ? &symbols->functions : &symbols->strings;
    size_t capacity = 0;
    if (table->loaded)
        return;
    kernel->load(kernel->context, which, &table->text);
    buffer_text(&table->text);
    for (char *at = table->text.data; *at;) {
        size_t size;
        uint64_t address = parse_address(at, &size);
        char *end = strchrnul(at, '\n');
        struct span text =
            (which == KERNEL_SYMBOLS ? function_name : unescaped_string)(at + size, end);
        at = end + (*end != '\0');
        /* Addresses are all 0 where the recorder was not allowed to see them. */
        if (!address || span_is_empty(text))
            continue;
        if (table->count == capacity)
            table->items =
                mem_resize(table->items, capacity = 2 * capacity + table->text.size / 32 + 1,
                           sizeof *table->items);
        table->items[table->count++] = (struct kernel_symbol){
            address, (uint32_t)(text.at - table->text.data), (uint32_t)span_size(text)};
    }
    if (which == KERNEL_SYMBOLS && kernel->earlier_boot && table->count)
        move_functions(symbols);
    sort_symbols(table);
    table->loaded = true;
}

/* How many symbols lie at or below the address. */
static size_t count_up_to(const struct symbol_table *table, uint64_t address)
{
    size_t low = 0, high = table->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (table->items[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void symbols_add_name(struct symbols *symbols, uint64_t address, bool with_offset,
                      struct buffer *out)
{
    struct symbol_table *table = &symbols->functions;
    load(symbols, KERNEL_SYMBOLS);
    size_t next = count_up_to(table, address);
    if (!next || address - table->items[next - 1].address >= FUNCTION_SIZE_LIMIT)
        return;
    const struct kernel_symbol *symbol = &table->items[next - 1];
    if (next > 1 && symbol[-1].address == symbol->address)
        symbol = &table->items[count_up_to(table, symbol->address - 1)];
    buffer_add(out, table->text.data + symbol->offset, symbol->size);
    if (with_offset)
        buffer_format(out, "+0x%" PRIx64, address - symbol->address);
    if (with_offset && next < table->count)
        buffer_format(out, "/0x%" PRIx64, table->items[next].address - symbol->address);
}

struct value symbols_find_string(struct symbols *symbols, uint64_t address)
{
    struct symbol_table *table = &symbols->strings;
    load(symbols, KERNEL_STRINGS);
    if (symbols->kernel->earlier_boot)
        load(symbols, KERNEL_SYMBOLS);
    address -= symbols->shift;
    size_t next = count_up_to(table, address);
    const struct kernel_symbol *found = next ? &table->items[next - 1] : NULL;
    return found && found->address == address
               ? value_string(table->text.data + found->offset, found->size)
               : NO_VALUE;
}

void symbols_free(struct symbols *symbols)
{
    buffer_free(&symbols->functions.text);
    buffer_free(&symbols->strings.text);
    free(symbols->functions.items);
    free(symbols->strings.items);
}
