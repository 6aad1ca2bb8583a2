#include "read/tracepoint/printk.h"

#include <inttypes.h>

#include "base/number.h"
#include "read/tracepoint/order.h"

enum { PRINTK_WIDTH_LIMIT = 4096, PRINTK_TEXT_LIMIT = 1 << 20 };

struct printk_state {
    struct buffer *out;
    struct cursor *arguments;
    const char *start; /* of the arguments, from which they are aligned */
    struct symbols *symbols;
};

static bool is_flag(char c)
{
    return c && strchr("-+ #0", c);
}

static bool is_suffix_part(char c)
{
    return is_letter(c) || is_digit(c);
}

static bool is_literal(char c)
{
    return c != '%';
}

static int take_width(struct span *format)
{
    uint64_t width;
    if (span_take(format, "*"))
        return STAR;
    struct span digits = span_take_all(format, is_digit);
    return parse_uint(digits.at, span_size(digits), &width) ? (int)MIN(width, PRINTK_WIDTH_LIMIT)
                                                            : UNSET;
}

static char take_length(struct span *format)
{
    static const char *const spellings[] = {"hh", "h", "ll", "L", "l", "z", "Z", "t"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (span_take(format, spellings[i]))
            return "HhLLllll"[i];
    return 0;
}

struct conversion printk_take_conversion(struct span *format)
{
    struct conversion conversion = {.flags = span_take_all(format, is_flag), .precision = UNSET};
    conversion.width = take_width(format);
    if (span_take(format, ".") && (conversion.precision = take_width(format)) == UNSET)
        conversion.precision = 0;
    conversion.length = take_length(format);
    if (!span_is_empty(*format))
        conversion.letter = *format->at++;
    conversion.suffix = conversion.letter == 'p' ? span_take_all(format, is_suffix_part)
                                                 : (struct span){format->at, format->at};
    return conversion;
}

static bool has_flag(const struct conversion *conversion, const char *flag)
{
    return span_find(conversion->flags, flag);
}

/* A number is aligned to its own size, but never to more than 4. */
static uint64_t take_number(struct printk_state *printer, size_t size)
{
    size_t used = (size_t)(printer->arguments->at - printer->start);
    cursor_take(printer->arguments, -used & (MIN(size, 4) - 1));
    return order_take(printer->arguments, size, printer->symbols->kernel->big_endian);
}

/* Pads what has been added since `start`, with zeros after its first `prefix` bytes if asked. */
static void pad(struct buffer *out, size_t start, int width, bool zeros, size_t prefix)
{
    size_t size = out->size - start, wanted = (size_t)(width < 0 ? -width : width);
    if (size >= wanted)
        return;
    size_t kept = width < 0 ? size : zeros ? prefix : 0, more = wanted - size;
    buffer_extend(out, more);
    char *at = out->data + start + kept;
    memmove(at + more, at, size - kept);
    memset(at, zeros && width > 0 ? '0' : ' ', more);
}

/* Returns the size of the sign or the 0x. */
static size_t add_integer(struct printk_state *printer, const struct conversion *conversion)
{
    struct buffer *out = printer->out;
    char length = conversion->length, letter = conversion->letter;
    size_t size = length == 'l'   ? printer->symbols->kernel->long_size
                  : length == 'L' ? 8
                  : length == 'h' ? 2
                  : length == 'H' ? 1
                                  : 4;
    uint64_t number = take_number(printer, size);
    const char *prefix = "";
    if ((letter == 'd' || letter == 'i') && sign_extend(number, size) < 0) {
        prefix = "-";
        number = -(uint64_t)sign_extend(number, size);
    } else if (letter == 'd' || letter == 'i') {
        prefix = has_flag(conversion, "+") ? "+" : has_flag(conversion, " ") ? " " : "";
    } else if (has_flag(conversion, "#") && letter != 'u') {
        prefix = letter == 'x' ? "0x" : letter == 'X' ? "0X" : number ? "0" : "";
    }
    buffer_add_text(out, prefix);
    size_t start = out->size;
    if (letter == 'x' || letter == 'X' || letter == 'o')
        buffer_format(out,
                      letter == 'x'   ? "%" PRIx64
                      : letter == 'X' ? "%" PRIX64
                                      : "%" PRIo64,
                      number);
    else
        out->size = (size_t)(put_uint(buffer_room(out, NUMBER_ROOM), number) - out->data);
    pad(out, start, MAX(conversion->precision, 0), true, 0);
    return strlen(prefix);
}

static void add_string(struct printk_state *printer, int precision)
{
    const char *text = order_take_text(printer->arguments);
    buffer_add(printer->out, text, precision < 0 ? strlen(text) : strnlen(text, (size_t)precision));
}

/* Since Linux 4.16 what a pointer points to is formatted at once, and stored as a string. */
static bool is_stored_as_text(const struct printk_state *printer, struct span suffix)
{
    int version = printer->symbols->kernel->version;
    const struct cursor *arguments = printer->arguments;
    if (span_is_empty(suffix) || (strchr("SsFfxKe", *suffix.at) && !span_begins(suffix, "fw")))
        return false;
    return version ? version >= 416
                   : cursor_left(arguments) && *arguments->at >= ' ' && *arguments->at <= '~';
}

static void add_pointer(struct printk_state *printer, struct span suffix)
{
    unsigned size = printer->symbols->kernel->long_size;
    if (is_stored_as_text(printer, suffix)) {
        add_string(printer, UNSET);
        return;
    }
    uint64_t address = take_number(printer, size);
    if (span_is_empty(suffix) || !strchr("SsFfB", *suffix.at)) {
        buffer_format(printer->out, "%0*" PRIx64, (int)size * 2, address);
        return;
    }
    size_t start = printer->out->size;
    symbols_add_name(printer->symbols, address, *suffix.at < 'a', printer->out);
    if (printer->out->size == start)
        buffer_format(printer->out, "0x%" PRIx64, address);
}

static int take_star(struct printk_state *printer)
{
    int64_t number = sign_extend(take_number(printer, 4), 4);
    return (int)MAX(MIN(number, PRINTK_WIDTH_LIMIT), -PRINTK_WIDTH_LIMIT);
}

static void add_conversion(struct printk_state *printer, struct conversion conversion)
{
    size_t start = printer->out->size, prefix = 0;
    int width = conversion.width == STAR ? take_star(printer) : MAX(conversion.width, 0);
    if (width > 0 && has_flag(&conversion, "-"))
        width = -width;
    if (conversion.precision == STAR)
        conversion.precision = take_star(printer);
    bool is_integer = conversion.letter && strchr("diuxXo", conversion.letter);
    if (is_integer) {
        prefix = add_integer(printer, &conversion);
    } else if (conversion.letter == 's') {
        add_string(printer, conversion.precision);
    } else if (conversion.letter == 'c') {
        buffer_add_byte(printer->out, (int)take_number(printer, 1));
    } else if (conversion.letter == 'p') {
        add_pointer(printer, conversion.suffix);
        width = conversion.width == STAR ? 0 : width; /* there it is the size of what is shown */
    } else if (conversion.letter == '%') {
        buffer_add_byte(printer->out, '%');
    } else {
        printer->arguments->overrun = true; /* the kernel stops here as well */
    }
    pad(printer->out, start, width, is_integer && has_flag(&conversion, "0"), prefix);
    if (printer->arguments->overrun)
        printer->out->size = start;
}

void printk_format(struct buffer *out, struct span format, struct cursor *arguments,
                   struct symbols *symbols)
{
    struct printk_state printer = {out, arguments, arguments->at, symbols};
    while (!span_is_empty(format) && !arguments->overrun) {
        struct span literal = span_take_all(&format, is_literal);
        buffer_add(out, literal.at, span_size(literal));
        if (span_take(&format, "%"))
            add_conversion(&printer, printk_take_conversion(&format));
        arguments->overrun |= out->size > PRINTK_TEXT_LIMIT;
    }
}
