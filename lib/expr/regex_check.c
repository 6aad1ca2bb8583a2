#include "expr/regex_check.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/error.h"

enum { WEIGHT_LIMIT = 1024, GROUP_DEPTH_LIMIT = 16, ANCHOR_LIMIT = 32, EMPTY_PATH_LIMIT = 64 };

/* What a part of a pattern comes to once regcomp has written out its repeats. */
struct cost {
    size_t weight, anchors;
    size_t empty_paths; /* the ways in which it matches nothing; an anchor can double them */
};

struct regex_scan {
    const char *at;
    struct buffer *out;
    unsigned depth;
    bool repeats;
};

static bool scan_alternatives(struct regex_scan *scan, struct cost *cost);

static void copy(struct regex_scan *scan, size_t size)
{
    buffer_add(scan->out, scan->at, size);
    scan->at += size;
}

static bool is_affordable(struct cost cost)
{
    if (cost.weight > WEIGHT_LIMIT)
        return error_set("with its repeats written out, the pattern is past the limit of %d parts",
                         WEIGHT_LIMIT);
    if (cost.anchors > ANCHOR_LIMIT)
        return error_set("the pattern has more than the limit of %d anchors", ANCHOR_LIMIT);
    return cost.empty_paths <= EMPTY_PATH_LIMIT ||
           error_set("the pattern has too many ways to match nothing");
}

static bool scan_bracket(struct regex_scan *scan)
{
    const char *at = scan->at + 1;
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
    copy(scan, (size_t)(at - scan->at) + (*at != '\0'));
    return true;
}

static bool scan_escape(struct regex_scan *scan, struct cost *cost)
{
    char letter = scan->at[1];
    if (letter == 'd' || letter == 'D') {
        buffer_add_text(scan->out, letter == 'd' ? "[0-9]" : "[^0-9]");
        scan->at += 2;
        return true;
    }
    if (isdigit((uint8_t)letter))
        return error_set("a pattern cannot refer back to a group");
    if (letter && strchr("bB<>`'", letter))
        *cost = (struct cost){1, 1, 2};
    else if (isalpha((uint8_t)letter) && !strchr("wWsS", letter))
        return error_set("\\%c has no meaning in a pattern", letter);
    copy(scan, letter ? 2 : 1);
    return true;
}

static bool scan_atom(struct regex_scan *scan, struct cost *cost)
{
    char first = *scan->at;
    *cost = (struct cost){.weight = 1};
    if (first == '[')
        return scan_bracket(scan);
    if (first == '\\')
        return scan_escape(scan, cost);
    if (strchr("*+?{", first))
        return error_set("the pattern's '%c' has nothing to repeat; globs go with ~", first);
    copy(scan, 1);
    if (first == '^' || first == '$')
        *cost = (struct cost){1, 1, 2};
    if (first != '(')
        return true;
    if (++scan->depth > GROUP_DEPTH_LIMIT)
        return error_set("the pattern's groups nest deeper than the limit of %d",
                         GROUP_DEPTH_LIMIT);
    if (!scan_alternatives(scan, cost))
        return false;
    scan->depth--;
    cost->weight++;
    copy(scan, *scan->at != '\0');
    return true;
}

/* Reads {m}, {m,} or {m,n}, and returns how many copies it takes; 0 if it is none of them. */
static size_t scan_bounds(struct regex_scan *scan, bool *optional)
{
    const char *at = scan->at + 1;
    size_t least = MIN(strtoul(at, NULL, 10), WEIGHT_LIMIT), most = least;
    at += strspn(at, "0123456789");
    if (*at == ',') {
        most = MIN(strtoul(at + 1, NULL, 10), WEIGHT_LIMIT);
        at += 1 + strspn(at + 1, "0123456789");
    }
    if (*at != '}')
        return 0;
    *optional = !least;
    copy(scan, (size_t)(at + 1 - scan->at));
    return MAX(least, most) + 1;
}

static bool scan_repeat(struct regex_scan *scan, struct cost *cost)
{
    char mark = *scan->at;
    if (!mark || !strchr("*+?{", mark))
        return true;
    if (mark != '?' && cost->empty_paths)
        return error_set("the pattern repeats something that can match nothing");
    scan->repeats |= mark != '?';
    bool optional = mark != '+';
    size_t copies = mark == '{' ? scan_bounds(scan, &optional) : mark == '+' ? 2 : 1;
    if (!copies)
        return error_set("the pattern's { starts no count such as {2,5}; write \\{ for a brace");
    copy(scan, mark != '{');
    *cost =
        (struct cost){cost->weight * copies, cost->anchors * copies, cost->empty_paths + optional};
    return !*scan->at || !strchr("*+?{", *scan->at) ||
           error_set("the pattern has two repeats in a row; there are no lazy ones");
}

static bool scan_sequence(struct regex_scan *scan, struct cost *cost)
{
    /* The paths through the latest run of parts that can all match nothing. */
    size_t run = 1;
    *cost = (struct cost){.empty_paths = 1};
    while (*scan->at && *scan->at != '|' && (*scan->at != ')' || !scan->depth)) {
        struct cost part;
        if (!scan_atom(scan, &part) || !scan_repeat(scan, &part))
            return false;
        run = part.empty_paths ? run * part.empty_paths : 1;
        *cost = (struct cost){cost->weight + part.weight, cost->anchors + part.anchors,
                              cost->empty_paths * part.empty_paths};
        if (!is_affordable((struct cost){cost->weight, cost->anchors, run}))
            return false;
    }
    return true;
}

static bool scan_alternatives(struct regex_scan *scan, struct cost *cost)
{
    for (*cost = (struct cost){0};; copy(scan, 1)) {
        struct cost part;
        if (!scan_sequence(scan, &part))
            return false;
        *cost = (struct cost){cost->weight + part.weight, cost->anchors + part.anchors,
                              cost->empty_paths + part.empty_paths};
        if (!is_affordable(*cost))
            return false;
        if (*scan->at != '|')
            return true;
    }
}

bool regex_check(const char *text, struct buffer *out, bool *repeats)
{
    struct cost cost;
    struct regex_scan scan = {.at = text, .out = out};
    bool ok = scan_alternatives(&scan, &cost);
    *repeats = scan.repeats;
    return ok;
}
