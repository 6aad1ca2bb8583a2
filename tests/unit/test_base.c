#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/crc32c.h"
#include "base/heap.h"
#include "base/int_map.h"
#include "base/map.h"
#include "base/number.h"
#include "base/recent.h"
#include "base/text.h"
#include "kernel/task_state.h"
#include "unit.h"

static char room[NUMBER_ROOM + 1];

static const char *ended(char *end)
{
    *end = '\0';
    return room;
}

TEST(checksums_agree_in_hardware_and_in_software)
{
    static uint8_t bytes[40000];
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)next_random(&seed);
    assert_int_equal(crc32c("123456789", 9), 0xe3069283);
    assert_int_equal(crc32c_portable("123456789", 9), 0xe3069283);
    for (size_t size = 0; size < sizeof bytes - 8; size += size < 40 ? 1 : 1021)
        assert_int_equal(crc32c(bytes + size % 8, size), crc32c_portable(bytes + size % 8, size));
}

TEST(integers_print_as_printf_does)
{
    uint64_t seed = 2;
    char wanted[NUMBER_ROOM];
    for (uint64_t i = 0, power = 1; i<20000; i++, power = power> UINT64_MAX / 10 ? 1 : power * 10) {
        uint64_t x = i < 100 ? power - i / 20 % 2 : next_random(&seed) >> i % 64;
        snprintf(wanted, sizeof wanted, "%" PRIu64, x);
        assert_string_equal(ended(put_uint(room, x)), wanted);
        snprintf(wanted, sizeof wanted, "%" PRId64, (int64_t)-x);
        assert_string_equal(ended(put_int(room, (int64_t)-x)), wanted);
        snprintf(wanted, sizeof wanted, "0x%" PRIx64, x);
        assert_string_equal(ended(put_hex(room, x)), wanted);
    }
}

TEST(times_print_exactly_and_durations_with_units)
{
    assert_string_equal(ended(put_seconds(room, 15008287070)), "15.008287070");
    assert_string_equal(ended(put_seconds(room, -1)), "-0.000000001");
    assert_string_equal(ended(put_seconds(room, INT64_MIN)), "-9223372036.854775808");
    assert_string_equal(ended(put_duration(room, 0)), "0ns");
    assert_string_equal(ended(put_duration(room, 185483)), "185.5us");
    assert_string_equal(ended(put_duration(room, 999960)), "1ms");
    assert_string_equal(ended(put_duration(room, -34957772)), "-34.96ms");
    assert_string_equal(ended(put_duration(room, INT64_MAX)), "9223372037s");
    assert_string_equal(ended(put_float(room, 0.1)), "0.1");
    assert_string_equal(ended(put_float(room, 0.1 + 0.2)), "0.30000000000000004");
}

TEST(times_parse_exactly_or_not_at_all)
{
    const struct {
        const char *text;
        int64_t ns;
    } good[] = {{"250us", 250000},
                {"1.5s", 1500000000},
                {".5ms", 500000},
                {"-2ms", -2000000},
                {"7", 7},
                {"1.5h", 5400000000000},
                {"1700000000.123456789s", 1700000000123456789}};
    const char *bad[] = {"", "s", "1.5", "1.5ns", "1 s", "1e3s", "9223372037s", "--1s", "1sec"};
    int64_t ns;
    for (size_t i = 0; i < COUNT_OF(good); i++) {
        assert_true(parse_time(good[i].text, strlen(good[i].text), &ns));
        assert_true(ns == good[i].ns);
    }
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(parse_time(bad[i], strlen(bad[i]), &ns));
    assert_true(time_floor(-1, 10) == -10);
}

TEST(maps_agree_with_an_array)
{
    enum { KEYS = 500 };
    uint64_t seed = 3, model[KEYS] = {0};
    struct map map = MAP_OF(uint64_t);
    struct int_map ints = INT_MAP_OF(uint64_t);
    for (uint64_t step = 1; step < 50000; step++) {
        size_t key = next_random(&seed) % KEYS;
        char name[80];
        size_t size = (size_t)snprintf(name, sizeof name, "%*zu", (int)key % 60, key);
        uint64_t *named = map_find(&map, name, size),
                 *numbered = int_map_find(&ints, (int64_t)key << 20);
        assert_int_equal(named ? *named : 0, model[key]);
        assert_int_equal(numbered ? *numbered : 0, model[key]);
        if (named && step % 2) {
            map_remove(&map, named);
            int_map_remove(&ints, (int64_t)key << 20);
            model[key] = 0;
        } else {
            *(uint64_t *)map_put(&map, name, size, NULL) = model[key] = step;
            *(uint64_t *)int_map_put(&ints, (int64_t)key << 20) = step;
        }
        assert_int_equal(map.count, ints.count);
    }
    map_free(&map);
    int_map_free(&ints);
}

TEST(a_recent_value_is_the_one_in_the_map)
{
    static struct recent_values recent;
    struct int_map map = INT_MAP_OF(int64_t[2]);
    uint64_t seed = 4, hits = 0;
    for (int step = 1; step < 50000; step++) {
        int64_t key = (int64_t)(next_random(&seed) % 3000) - 1000;
        void *found = recent_find(&recent, key);
        assert_true(!found || found == int_map_find(&map, key));
        hits += found != NULL;
        if (step % 20000 == 0)
            recent_free(&recent, &map);
        else if (step % 3 == 0)
            recent_remove(&recent, &map, key);
        else
            assert_true(*(int64_t *)recent_put(&recent, &map, key) == key);
    }
    assert_true(hits > 5000);
    recent_free(&recent, &map);
}

TEST(the_heap_gives_times_in_order_and_ties_by_index)
{
    struct heap heap = {0};
    uint64_t seed = 4;
    for (size_t i = 0; i < 1000; i++)
        heap_push(&heap, (struct heap_entry){(int64_t)(next_random(&seed) % 50), i * 7 % 1000});
    for (struct heap_entry previous = {-1, 0}; heap.count; heap_pop(&heap)) {
        assert_true(heap_is_before(previous, heap.entries[0]));
        previous = heap.entries[0];
    }
    heap_free(&heap);
}

TEST(escaping_leaves_only_harmless_utf8)
{
    static const char text[] = "a\033[2J\n\xff\xc3\xa9\xc2\x9b\xed\xa0\x80\xc0\x80\xe2\x80\xae";
    struct buffer out = {0};
    text_escape(&out, text, sizeof text);
    assert_string_equal(buffer_text(&out),
                        "a\\x1b[2J\\n\\xff\xc3\xa9\\xc2\\x9b\\xed\\xa0\\x80\\xc0\\x80"
                        "\\xe2\\x80\\xae\\x00");
    buffer_free(&out);
}

TEST(task_states_follow_the_kernel_version)
{
    const struct {
        int64_t state;
        int version;
        const char *letters;
    } cases[] = {{0, 601, "R"},     {256, 601, "R+"},  {128, 601, "I"}, {32, 601, "Z"},
                 {2048, 404, "R+"}, {130, 404, "D|K"}, {64, 404, "x"},  {4096, 409, "R+"},
                 {1024, 318, "R+"}, {512, 304, "R+"},  {2, 0, "D"},     {4096, 0, "R+"}};
    char letters[TASK_STATE_ROOM];
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int64_t back = cases[i].state;
        assert_true(value_is(task_state_decode(cases[i].state, cases[i].version, letters),
                             cases[i].letters));
        assert_true(!cases[i].version ||
                    task_state_encode(value_text(cases[i].letters), cases[i].version, &back));
        assert_true(back == cases[i].state);
    }
    assert_int_equal(task_state_decode(64, 0, letters).kind, VALUE_INT);
    assert_int_equal(kernel_version_parse("6.1.0-18-amd64"), 601);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(checksums_agree_in_hardware_and_in_software),
        cmocka_unit_test(integers_print_as_printf_does),
        cmocka_unit_test(times_print_exactly_and_durations_with_units),
        cmocka_unit_test(times_parse_exactly_or_not_at_all),
        cmocka_unit_test(maps_agree_with_an_array),
        cmocka_unit_test(a_recent_value_is_the_one_in_the_map),
        cmocka_unit_test(the_heap_gives_times_in_order_and_ties_by_index),
        cmocka_unit_test(escaping_leaves_only_harmless_utf8),
        cmocka_unit_test(task_states_follow_the_kernel_version),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
