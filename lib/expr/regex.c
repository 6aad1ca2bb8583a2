/* All ways through the pattern advance together, a byte at a time. Of two that reach one step at
 * one place only the preferred one goes on, so there are never more ways than steps. */
#include "expr/regex.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/mem.h"
#include "expr/regex_parse.h"

/* Stands at a step that takes a byte, or at the match. */
struct way {
    const struct regex_step *step;
    uint32_t marks[2 * REGEX_GROUP_COUNT];
};

struct regex {
    struct regex_program program;
    bool can_start[UINT8_MAX + 1]; /* with that byte, anywhere but at the start of the string */
    struct way *ways[2];           /* at this place and at the next */
    uint64_t *visits, round;       /* for each step, the last round that reached it */
};

/* One round: gathers the ways at a place, the preferred first. */
struct round {
    struct regex *regex;
    struct value string;
    size_t place, mark_count;
    struct way *end;
};

static bool is_word_at(struct value string, size_t place)
{
    return place < string.size &&
           (isalnum((uint8_t)string.bytes[place]) || string.bytes[place] == '_');
}

static bool anchor_holds(int anchor, struct value string, size_t place)
{
    if (anchor == '^' || anchor == '$')
        return place == (anchor == '^' ? 0 : string.size);
    bool before = place && is_word_at(string, place - 1), after = is_word_at(string, place);
    return anchor == 'B' ? before == after : before != after && anchor != (after ? '>' : '<');
}

/* Adds the ways that lead on from `step` without taking a byte. `marks` is left as it was. */
static void follow(struct round *round, const struct regex_step *step, uint32_t *marks)
{
    struct regex *regex = round->regex;
    for (; regex->visits[step - regex->program.steps] != regex->round; step++) {
        regex->visits[step - regex->program.steps] = regex->round;
        if (step->op == REGEX_BYTE || step->op == REGEX_MATCH) {
            for (size_t i = 0; i < round->mark_count; i += 2)
                memcpy(round->end->marks + i, marks + i, 2 * sizeof *marks);
            round->end++->step = step;
            return;
        }
        if (step->op == REGEX_FORK) {
            follow(round, step + 1, marks);
            step += step->argument;
        } else if (step->op == REGEX_LOOP) {
            follow(round, step + 1 + step->argument, marks);
        } else if (step->op == REGEX_JUMP) {
            step += step->argument;
        } else if (step->op == REGEX_ANCHOR) {
            if (!anchor_holds(step->argument, round->string, round->place))
                return;
        } else if ((size_t)step->argument < round->mark_count) {
            uint32_t before = marks[step->argument];
            marks[step->argument] = (uint32_t)round->place;
            follow(round, step + 1, marks);
            marks[step->argument] = before;
            return;
        }
    }
}

/* Adds the ways that start here. If there are no others, it first skips to where one can. */
static void start_ways(struct round *round, bool may_skip)
{
    struct regex *regex = round->regex;
    const uint8_t *bytes = (const uint8_t *)round->string.bytes;
    size_t place = round->place;
    while (place && place < round->string.size && !regex->can_start[bytes[place]]) {
        if (!may_skip)
            return;
        place++;
    }
    regex->round += place > round->place;
    round->place = place;
    follow(round, regex->program.steps, (uint32_t[2 * REGEX_GROUP_COUNT]){(uint32_t)place});
}

/* With no groups, as from regex_matches, any match will do. */
bool regex_find(struct regex *regex, struct value string, size_t from, size_t groups,
                struct regex_match *match)
{
    struct round round = {regex, string, from, 2 * groups, regex->ways[0]};
    bool found = false;
    regex->round++;
    for (int side = 0; round.place <= string.size; side = !side) {
        bool is_idle = round.end == regex->ways[side];
        if (found && is_idle)
            break;
        if (!found)
            start_ways(&round, is_idle);
        const struct way *end = round.end;
        size_t place = round.place++;
        round.end = regex->ways[!side];
        regex->round++;
        for (struct way *way = regex->ways[side]; way < end; way++) {
            /* Ways are in the order of their starts. */
            if (found && way->marks[0] > match->marks[0])
                break;
            if (way->step->op == REGEX_MATCH) {
                if (!groups)
                    return true;
                memcpy(match->marks, way->marks, round.mark_count * sizeof *way->marks);
                match->marks[1] = (uint32_t)place;
                found = true;
            } else if (place < string.size &&
                       regex_step_takes(way->step, (uint8_t)string.bytes[place])) {
                follow(&round, way->step + 1, way->marks);
            }
        }
    }
    match->read_until = round.place;
    return found;
}

bool regex_matches(struct regex *regex, struct value string)
{
    return regex_find(regex, string, 0, 0, &(struct regex_match){0});
}

/* Anchors look only at whether the bytes on either side are of words, so two strings try all. */
static void find_first_bytes(struct regex *regex)
{
    for (unsigned byte = 0; byte <= UINT8_MAX; byte++) {
        for (const char *before = "a "; *before; before++) {
            char pair[] = {*before, (char)byte};
            struct round round = {regex, value_string(pair, 2), 1, 0, regex->ways[0]};
            regex->round++;
            follow(&round, regex->program.steps, (uint32_t[2]){0});
            for (const struct way *way = regex->ways[0]; way < round.end; way++)
                regex->can_start[byte] |=
                    way->step->op == REGEX_MATCH || regex_step_takes(way->step, (uint8_t)byte);
        }
    }
}

struct regex *regex_new(const char *text)
{
    struct regex *regex = NEW(struct regex);
    if (!regex_parse(&regex->program, text)) {
        regex_free(regex);
        return NULL;
    }
    for (size_t i = 0; i < COUNT_OF(regex->ways); i++)
        regex->ways[i] = mem_alloc(regex->program.count, sizeof(struct way));
    regex->visits = mem_alloc(regex->program.count, sizeof *regex->visits);
    find_first_bytes(regex);
    return regex;
}

void regex_free(struct regex *regex)
{
    if (!regex)
        return;
    free(regex->program.steps);
    free(regex->ways[0]);
    free(regex->ways[1]);
    free(regex->visits);
    free(regex);
}

size_t regex_group_count(const struct regex *regex)
{
    return regex->program.group_count;
}
