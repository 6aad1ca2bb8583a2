#include "expr/regex_parse.h"

#include <ctype.h>
#include <errno.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/mem.h"

/* The time for each byte of a string is in proportion to the parts. */
enum { PART_LIMIT = 1024, GROUP_DEPTH_LIMIT = 16, UNBOUNDED = -1 };

struct parser {
    const char *at;
    struct regex_program *program;
    size_t parts;
    unsigned depth;
};

static bool parse_alternatives(struct parser *parser);

static bool malformed(int code)
{
    char why[128];
    regerror(code, &(regex_t){0}, why, sizeof why);
    return error_set("this is no regular expression: %s", why);
}

static bool add_parts(struct parser *parser, size_t count)
{
    parser->parts += count;
    return parser->parts <= PART_LIMIT ||
           error_set("with its repeats written out, the pattern is past the limit of %d parts",
                     PART_LIMIT);
}

static struct regex_step *insert(struct regex_program *program, size_t at, enum regex_op op,
                                 int argument)
{
    GROW(program->steps, program->capacity, program->count + 1);
    struct regex_step *step = &program->steps[at];
    memmove(step + 1, step, (program->count++ - at) * sizeof *step);
    *step = (struct regex_step){op, argument, {0}};
    return step;
}

static struct regex_step *append(struct regex_program *program, enum regex_op op, int argument)
{
    return insert(program, program->count, op, argument);
}

static void allow(struct regex_step *step, unsigned byte)
{
    step->bytes[byte / 32] |= UINT32_C(1) << byte % 32;
}

/* The C library knows which bytes a bracket or a class such as \w stands for. */
static bool append_class(struct regex_program *program, const char *text, size_t size)
{
    regex_t class;
    char *copy = mem_copy(text, size);
    int code = regcomp(&class, copy, REG_EXTENDED | REG_NOSUB);
    free(copy);
    if (code == REG_ESPACE)
        mem_exhausted();
    if (code)
        return malformed(code);
    struct regex_step *step = append(program, REGEX_BYTE, 0);
    for (unsigned byte = 0; byte <= UINT8_MAX; byte++) {
        /* glibc reports a failed allocation as no match. */
        errno = 0;
        if (regexec(&class, (char[]){(char)byte, '\0'}, 0, &(regmatch_t){0, 1}, REG_STARTEND) == 0)
            allow(step, byte);
        else if (errno == ENOMEM)
            mem_exhausted();
    }
    regfree(&class);
    return true;
}

static bool parse_bracket(struct parser *parser)
{
    const char *start = parser->at - 1, *at = parser->at;
    at += *at == '^';
    for (at += *at == ']'; *at && *at != ']'; at++) {
        if (at[0] == '\\' && at[1] && strchr("dws", at[1]))
            return error_set("\\%c has no meaning inside [ ]; write 0-9, [:alnum:] or [:space:]",
                             at[1]);
        const char *close = at[0] == '[' && at[1] && strchr(":.=", at[1])
                                ? strstr(at + 2, (char[]){at[1], ']', '\0'})
                                : NULL;
        if (close)
            at = close + 1;
    }
    parser->at = at + (*at != '\0');
    return append_class(parser->program, start, (size_t)(parser->at - start));
}

static bool parse_escape(struct parser *parser)
{
    uint8_t letter = (uint8_t)*parser->at++;
    if (!letter)
        return malformed(REG_EESCAPE);
    if (letter == 'd' || letter == 'D') {
        const char *digits = letter == 'd' ? "[0-9]" : "[^0-9]";
        return append_class(parser->program, digits, strlen(digits));
    }
    if (strchr("wWsS", letter))
        return append_class(parser->program, parser->at - 2, 2);
    if (strchr("bB<>`'", letter))
        append(parser->program, REGEX_ANCHOR, letter == '`' ? '^' : letter == '\'' ? '$' : letter);
    else if (isdigit(letter))
        return error_set("a pattern cannot refer back to a group");
    else if (isalpha(letter))
        return error_set("\\%c has no meaning in a pattern", letter);
    else
        allow(append(parser->program, REGEX_BYTE, 0), letter);
    return true;
}

static bool parse_group(struct parser *parser)
{
    if (++parser->depth > GROUP_DEPTH_LIMIT)
        return error_set("the pattern's groups nest deeper than the limit of %d",
                         GROUP_DEPTH_LIMIT);
    int group = (int)++parser->program->group_count;
    append(parser->program, REGEX_MARK, 2 * group);
    if (!parse_alternatives(parser))
        return false;
    append(parser->program, REGEX_MARK, 2 * group + 1);
    parser->depth--;
    return *parser->at++ == ')' || malformed(REG_EPAREN);
}

static bool parse_atom(struct parser *parser)
{
    uint8_t first = (uint8_t)*parser->at++;
    if (strchr("*+?{", first))
        return error_set("the pattern's '%c' has nothing to repeat; globs go with ~", first);
    if (first == '[')
        return parse_bracket(parser);
    if (first == '\\')
        return parse_escape(parser);
    if (first == '(')
        return parse_group(parser);
    if (first == '^' || first == '$')
        append(parser->program, REGEX_ANCHOR, first);
    else if (first == '.')
        memset(append(parser->program, REGEX_BYTE, 0)->bytes, 0xff, sizeof(uint32_t[8]));
    else
        allow(append(parser->program, REGEX_BYTE, 0), first);
    return true;
}

static int parse_count(struct parser *parser, int otherwise)
{
    if (!isdigit((uint8_t)*parser->at))
        return otherwise;
    char *end;
    unsigned long count = strtoul(parser->at, &end, 10);
    parser->at = end;
    return (int)MIN(count, PART_LIMIT + 1);
}

/* What follows the brace of {m}, {m,}, {,n} or {m,n}. */
static bool parse_bounds(struct parser *parser, int *least, int *most)
{
    const char *start = parser->at;
    *least = *most = parse_count(parser, 0);
    if (*parser->at == ',') {
        parser->at++;
        *most = parse_count(parser, UNBOUNDED);
    }
    if (parser->at == start || *parser->at++ != '}')
        return error_set("the pattern's { starts no count such as {2,5}; write \\{ for a brace");
    return *most == UNBOUNDED || *least <= *most || malformed(REG_BADBR);
}

/* Replaces the steps from `start` on with copies, of which those past `least` may be skipped. */
static void write_out(struct regex_program *program, size_t start, int least, int copies,
                      bool loops)
{
    size_t size = program->count - start;
    struct regex_step *once = mem_alloc(size, sizeof *once);
    memcpy(once, program->steps + start, size * sizeof *once);
    program->count = start;
    for (int i = 0; i < copies; i++) {
        if (i >= least)
            append(program, REGEX_FORK, (copies - i) * ((int)size + 1) - 1 + loops);
        for (size_t j = 0; j < size; j++)
            *append(program, once[j].op, 0) = once[j];
    }
    if (loops)
        append(program, REGEX_LOOP, -(int)size - 1);
    free(once);
}

static bool is_at_repeat(const struct parser *parser)
{
    return *parser->at && strchr("*+?{", *parser->at);
}

/* An atom, and its repeat if it has one. */
static bool parse_piece(struct parser *parser)
{
    size_t start = parser->program->count, parts_before = parser->parts;
    if (!add_parts(parser, 1) || !parse_atom(parser))
        return false;
    if (!is_at_repeat(parser))
        return true;
    char mark = *parser->at++;
    int least = mark == '+', most = mark == '?' ? 1 : UNBOUNDED;
    if (mark == '{' && !parse_bounds(parser, &least, &most))
        return false;
    int copies = most == UNBOUNDED ? MAX(least, 1) : most;
    if (copies && !add_parts(parser, (parser->parts - parts_before) * (size_t)(copies - 1)))
        return false;
    write_out(parser->program, start, least, copies, most == UNBOUNDED);
    return !is_at_repeat(parser) ||
           error_set("the pattern has two repeats in a row; there are no lazy ones");
}

static bool parse_alternatives(struct parser *parser)
{
    struct regex_program *program = parser->program;
    size_t start = program->count;
    while (*parser->at && *parser->at != '|' && (*parser->at != ')' || !parser->depth))
        if (!parse_piece(parser))
            return false;
    if (*parser->at != '|')
        return true;
    parser->at++;
    insert(program, start, REGEX_FORK, (int)(program->count - start) + 1);
    size_t jump = program->count;
    append(program, REGEX_JUMP, 0);
    if (!add_parts(parser, 1) || !parse_alternatives(parser))
        return false;
    program->steps[jump].argument = (int)(program->count - jump) - 1;
    return true;
}

bool regex_parse(struct regex_program *program, const char *text)
{
    if (!parse_alternatives(&(struct parser){.at = text, .program = program}))
        return false;
    append(program, REGEX_MATCH, 0);
    return true;
}
