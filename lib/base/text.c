#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/mem.h"

void list_add(struct list *list, const char *text, size_t size)
{
    GROW(list->items, list->capacity, list->count + 1);
    list->items[list->count++] = mem_copy(text, size);
}

bool list_split(struct list *list, const char *text)
{
    for (const char *at = text;; at++) {
        at += strspn(at, " ");
        size_t length = strcspn(at, ","), trimmed = length;
        while (trimmed && at[trimmed - 1] == ' ')
            trimmed--;
        if (!trimmed)
            return error_set("the list '%s' has an empty item", text);
        list_add(list, at, trimmed);
        at += length;
        if (!*at)
            return true;
    }
}

bool list_has(const struct list *list, const char *text)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i], text) == 0)
            return true;
    return false;
}

void list_free(struct list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (struct list){0};
}

enum { COMPARED = 64 };

/* Insertions, deletions, changes and swaps of neighbours, over the start of both names. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t rows = strnlen(a, COMPARED), columns = strnlen(b, COMPARED);
    uint8_t cost[COMPARED + 1][COMPARED + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            int best = (int)(i + j);
            if (i && j) {
                bool differs = tolower((uint8_t)a[i - 1]) != tolower((uint8_t)b[j - 1]);
                best = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + differs);
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[rows][columns];
}

void nearest_offer(struct nearest *nearest, const char *candidate)
{
    size_t distance = edit_distance(nearest->name, candidate);
    /* `comm` for `next_comm` is a likelier slip than its edit distance says. */
    if (strstr(candidate, nearest->name))
        distance = MIN(distance, 2);
    if (distance > MAX(strlen(nearest->name) / 2, 2))
        return;
    for (size_t i = 0; i < COUNT_OF(nearest->best) && candidate; i++) {
        if (nearest->best[i] && nearest->distance[i] <= distance)
            continue;
        const char *displaced = nearest->best[i];
        size_t displaced_distance = nearest->distance[i];
        nearest->best[i] = candidate;
        nearest->distance[i] = distance;
        candidate = displaced;
        distance = displaced_distance;
    }
}

bool nearest_describe(const struct nearest *nearest, struct buffer *out)
{
    size_t count = 0;
    while (count < COUNT_OF(nearest->best) && nearest->best[count] &&
           nearest->distance[count] <= nearest->distance[0] + 1)
        count++;
    for (size_t i = 0; i < count; i++)
        buffer_format(out, "%s%s", !i ? "" : i + 1 < count ? ", " : " or ", nearest->best[i]);
    return count > 0;
}
