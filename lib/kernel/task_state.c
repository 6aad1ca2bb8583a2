#include "kernel/task_state.h"

#include <stdlib.h>

/* The letter of each bit, from the lowest; the bit after them means preempted. From the print
 * format of sched_switch in include/trace/events/sched.h. */
static const char *letters_of(int version)
{
    return version >= 414   ? "SDTtXZPI"
           : version >= 408 ? "SDTtZXxKWPNn"
           : version >= 402 ? "SDTtZXxKWPN"
           : version >= 309 ? "SDTtZXxKWP"
                            : "SDTtZXxKW";
}

int kernel_version_parse(const char *release)
{
    char *end;
    long major = strtol(release, &end, 10);
    if (*end != '.' || major < 2 || major > 999)
        return 0;
    long minor = strtol(end + 1, NULL, 10);
    return minor < 0 ? 0 : (int)(major * 100 + MIN(minor, 99));
}

struct value task_state_decode(int64_t state, int version, char room[TASK_STATE_ROOM])
{
    if (!version) {
        /* Before 4.14, 16 and 32 were never a task's state, and 128 never without D, T or t. */
        bool is_plain = state >= 0 && state <= 128 && state != 64 && !(state & (state - 1));
        if (is_plain)
            return task_state_decode(state, 414, room);
        return state & 0xff ? value_int(state) : value_text("R+");
    }
    const char *letters = letters_of(version);
    size_t count = strlen(letters), size = 0;
    if (state < 0 || state >> (count + 1))
        return task_state_decode(state, 0, room);
    for (size_t bit = 0; bit < count; bit++) {
        if (!(state >> bit & 1))
            continue;
        if (size)
            room[size++] = '|';
        room[size++] = letters[bit];
    }
    if (!size)
        room[size++] = 'R';
    if (state >> count)
        room[size++] = '+';
    return value_string(room, size);
}

bool task_state_encode(struct value letters, int version, int64_t *state)
{
    const char *known = letters_of(version);
    *state = 0;
    for (size_t i = 0; letters.kind == VALUE_STRING && i < letters.size; i++) {
        char letter = letters.bytes[i];
        /* The preempted bit is at the place of the NUL. */
        const char *place = letter ? strchr(known, letter == '+' ? '\0' : letter) : NULL;
        if (place)
            *state |= INT64_C(1) << (place - known);
        else if (letter != 'R' && letter != '|')
            return false;
    }
    return letters.kind == VALUE_STRING && letters.size;
}
