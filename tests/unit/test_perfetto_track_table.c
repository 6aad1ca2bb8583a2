#include "unit.h"

#include "read/perfetto/track_table.h"

/* Enough for the scratch file to be used, and for buckets to be shared. */
enum { TRACK_COUNT = 100000 };

static void describe(struct track_entry *entry, int32_t number, int32_t version)
{
    memset(entry, 0, offsetof(struct track_entry, name));
    entry->pid = number;
    entry->tid = version;
    entry->name_size = number % 997 ? (uint32_t)(number + version) % 40 : NAME_LIMIT;
    memset(entry->name, number + version, entry->name_size);
}

static void the_latest_description_is_found(void **state)
{
    (void)state;
    struct track_table table = {0};
    struct track_entry wanted, found;
    assert_false(track_table_find(&table, 0, &found));
    for (int32_t version = 0; version < 2; version++) {
        for (int32_t i = 0; i < TRACK_COUNT; i++) {
            describe(&wanted, i, i % 3 ? 0 : version);
            assert_int_equal(track_table_put(&table, i, &wanted) > 0, !version || i % 3 == 0);
        }
    }
    for (int32_t i = TRACK_COUNT; i-- > 0;) {
        describe(&wanted, i, i % 3 == 0);
        assert_true(track_table_find(&table, i, &found));
        assert_int_equal(found.pid, i);
        assert_int_equal(found.tid, wanted.tid);
        assert_int_equal(value_compare(track_entry_name(&found), track_entry_name(&wanted)), 0);
        assert_false(track_table_find(&table, i + TRACK_COUNT, &found));
    }
    assert_true(table.file_size > 0 && !table.has_failed);
    track_table_free(&table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_latest_description_is_found)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
