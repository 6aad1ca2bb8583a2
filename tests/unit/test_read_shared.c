/* What the readers share: the table of task names, the read-ahead pool and the tournament. */
#include "base/ahead.h"
#include "base/tournament.h"
#include "read/tasks.h"
#include "unit.h"

static void learn(struct task_table *table, int64_t pid, enum name_rank rank, const char *name)
{
    tasks_learn(table, pid, rank, name, strlen(name));
}

static void a_name_yields_only_to_its_rank_or_a_higher(void **state)
{
    (void)state;
    struct task_table *table = NEW(struct task_table);
    learn(table, 5, NAME_LISTED, "listed");
    learn(table, 5, NAME_CURRENT, "current");
    uint32_t changes = table->changes[tasks_bucket(5)];
    learn(table, 5, NAME_LISTED, "listed");
    learn(table, 5, NAME_SAVED, "");
    assert_string_equal(tasks_get(table, 5)->name, "current");
    assert_int_equal(table->changes[tasks_bucket(5)], changes);
    tasks_learn_cmdlines(table, NAME_SAVED, span_of("5 saved\n6 <...>\n"));
    learn(table, 5, NAME_CURRENT, "later");
    assert_string_equal(tasks_get(table, 5)->name, "saved");
    assert_int_not_equal(table->changes[tasks_bucket(5)], changes);
    assert_null(tasks_get(table, 6));
    tasks_free(table);
    free(table);
}

static void only_tasks_that_go_unmentioned_are_forgotten(void **state)
{
    (void)state;
    struct task_table *table = NEW(struct task_table);
    learn(table, 1, NAME_SAVED, "saved");
    learn(table, 2, NAME_CURRENT, "busy");
    for (int64_t pid = 3; pid < 200000; pid++) {
        learn(table, pid, NAME_CURRENT, "brief");
        if (pid % (TASKS_GENERATION_SIZE / 2) == 0)
            assert_non_null(tasks_get(table, 2));
    }
    assert_in_range(table->map.count, TASKS_GENERATION_SIZE, 2 * TASKS_GENERATION_SIZE + 1);
    assert_non_null(tasks_get(table, 1));
    assert_null(tasks_get(table, 3));
    tasks_free(table);
    free(table);
}

enum { LANES = 5, ITEMS = 300 };

/* Lane n counts in steps of n + 1. */
static int64_t count_on(void *context, size_t lane, void *item, size_t thread)
{
    (void)thread;
    int64_t *made = (int64_t *)context + lane;
    *(int64_t *)item = ++*made * (int64_t)(lane + 1);
    return *made == ITEMS ? AHEAD_END : *(int64_t *)item;
}

static void lanes_that_are_read_ahead_merge_in_order(void **state)
{
    (void)state;
    for (size_t jobs = 1; jobs < 9; jobs += 3) {
        int64_t made[LANES] = {0}, next[LANES] = {0}, latest = 0;
        struct ahead *ahead =
            ahead_new((struct ahead_work){LANES, 4, sizeof(int64_t), made, count_on, NULL});
        struct tournament order = tournament_new(LANES);
        ahead_start_threads(ahead, jobs);
        for (size_t lane = 0; lane < LANES; lane++) {
            ahead_open(ahead, lane, 0);
            tournament_enter(order, lane, 0);
        }
        size_t count = 0;
        for (; !tournament_is_over(order); count++) {
            size_t lane = tournament_winner(order);
            int64_t rank = next[lane] * LANES + (int64_t)lane;
            assert_true(rank >= latest);
            latest = rank;
            const int64_t *item = ahead_next(ahead, lane);
            if (item)
                tournament_enter(order, lane, next[lane] = *item);
            else
                tournament_end(order, lane);
        }
        assert_int_equal(count, LANES * (ITEMS + 1));
        tournament_free(order);
        ahead_free(ahead);
    }
}

static void the_earliest_wins_however_far_apart_times_are(void **state)
{
    static const int64_t places[] = {INT64_MIN,        -(INT64_C(1) << 61), -4,
                                     INT64_C(1) << 58, INT64_C(1) << 62,    INT64_MAX - 7};
    (void)state;
    for (size_t count = 1; count < 70; count += 1 + count / 2) {
        struct tournament order = tournament_new(count);
        struct value times[70] = {0};
        for (uint64_t turn = 0; turn < 3000; turn++) {
            uint32_t dice = hash_u64(turn * 100 + count);
            size_t input =
                dice % 2 || tournament_is_over(order) ? dice / 2 % count : tournament_winner(order);
            size_t place = (dice >> 8) % (COUNT_OF(places) + 2), best = count;
            times[input] =
                place < COUNT_OF(places) ? value_int(places[place] + (dice >> 29)) : NO_VALUE;
            if (times[input].kind)
                tournament_enter(order, input, times[input].i);
            else
                tournament_end(order, input);
            for (size_t i = 0; i < count; i++)
                if (times[i].kind && (best == count || times[i].i < times[best].i))
                    best = i;
            assert_int_equal(tournament_is_over(order) ? count : tournament_winner(order), best);
        }
        tournament_free(order);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_yields_only_to_its_rank_or_a_higher),
        cmocka_unit_test(only_tasks_that_go_unmentioned_are_forgotten),
        cmocka_unit_test(lanes_that_are_read_ahead_merge_in_order),
        cmocka_unit_test(the_earliest_wins_however_far_apart_times_are),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
