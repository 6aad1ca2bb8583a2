#include "unit.h"

#include "base/hash.h"
#include "base/sorter.h"

enum { ITEM_COUNT = 5000 };

/* Some are larger than a run's block. */
static size_t size_of(uint32_t number)
{
    return number % 997 ? number % 90 : 300000;
}

static int64_t time_of(uint32_t number)
{
    return number % 50 == 1   ? INT64_MIN
           : number % 50 == 2 ? INT64_MAX
                              : (int64_t)(hash_u64(number) % 200) - 100;
}

static void check_order(size_t chunk_limit, bool uses_thread)
{
    struct sorter sorter = {.chunk_limit = chunk_limit, .uses_thread = uses_thread};
    for (uint32_t i = 0; i < ITEM_COUNT; i++) {
        struct buffer *item = sorter_begin(&sorter);
        buffer_add_u32(item, i);
        memset(buffer_extend(item, size_of(i)), (char)i, size_of(i));
        sorter_end(&sorter, i % 3, time_of(i));
    }
    assert_true(sorter_seal(&sorter));
    struct sorted last = {0}, item;
    uint32_t count = 0;
    for (uint32_t last_number = 0; sorter_next(&sorter, &item); last = item, count++) {
        uint32_t number = (uint32_t)cursor_number(&item.bytes, 4);
        assert_true(item.group == number % 3 && item.ts == time_of(number));
        assert_int_equal(cursor_left(&item.bytes), size_of(number));
        for (; cursor_left(&item.bytes); item.bytes.at++)
            assert_true(*item.bytes.at == (char)number);
        assert_true(!count || (item.group != last.group ? item.group > last.group
                               : item.ts != last.ts     ? item.ts > last.ts
                                                        : number > last_number));
        last_number = number;
    }
    assert_int_equal(count, ITEM_COUNT);
    assert_int_equal(sorter.file_size > 0, chunk_limit || uses_thread);
    sorter_free(&sorter);
}

static void in_memory(void **state)
{
    (void)state;
    check_order(0, false);
}

static void through_a_scratch_file(void **state)
{
    (void)state;
    check_order(1, false);
    check_order(20000, false);
    check_order(0, true);
    check_order(1, true);
    check_order(20000, true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(in_memory),
                                       cmocka_unit_test(through_a_scratch_file)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
