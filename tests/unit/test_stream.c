#include <stdlib.h>

#include "base/error.h"
#include "stream/copier.h"
#include "stream/shape.h"
#include "unit.h"

enum { FIELDS = 5, RECORDS = 20000 };

static struct value random_value(uint64_t *seed, struct buffer *room)
{
    uint64_t x = next_random(seed), kind = next_random(seed) % 16;
    room->size = 0;
    if (kind == 0)
        return NO_VALUE;
    if (kind == 1)
        return value_float((double)x / 7);
    if (kind == 2)
        return value_uint(x);
    if (kind < 8)
        return value_int((int64_t)x >> x % 64);
    if (kind < 14) {
        buffer_format(room, "%.*s%u", (int)(x % 20), "a task with a long name",
                      (unsigned)(x >> 46));
        return value_string(room->data, x % 50 ? room->size : 0);
    }
    for (uint64_t i = 0; i < x % 4; i++) {
        if (kind == 14)
            buffer_add_u64(room, x + i);
        else
            buffer_add_sized(room, "a\0b", (size_t)i);
    }
    return value_bytes(kind == 14 ? VALUE_INT_ARRAY : VALUE_STRING_ARRAY, buffer_text(room),
                       room->size);
}

static void write_random(struct buffer *stream, size_t count)
{
    struct writer *writer = writer_new(sink_to_buffer(stream));
    struct shape *shape = shape_new("event", "trace", 0);
    struct buffer rooms[FIELDS] = {0};
    for (char name[] = "a"; *name < 'a' + FIELDS; ++*name)
        shape_add(shape, name, HINT_NONE);
    uint64_t seed = 1;
    for (size_t i = 0; i < count; i++) {
        struct value values[FIELDS];
        for (size_t j = 0; j < FIELDS; j++)
            values[j] = random_value(&seed, &rooms[j]);
        shape_put(shape, writer, values);
    }
    assert_true(writer_end(writer, STATUS_OK, NULL, NULL));
    for (size_t j = 0; j < FIELDS; j++)
        buffer_free(&rooms[j]);
    shape_free(shape);
    writer_free(writer);
}

/* Checks the records against the same random values, and copies them. */
static bool read_random(const char *bytes, size_t size, size_t count, struct copier *copier)
{
    struct input *input = input_from_memory(bytes, size, "memory");
    struct decoder decoder;
    struct buffer room = {0};
    uint64_t seed = 1;
    enum item item;
    decoder_init(&decoder);
    while ((item = decoder_read(&decoder, input)) > ITEM_MORE) {
        for (struct record record; rows_next(&decoder.rows, &record); count--) {
            assert_string_equal(record.type->trace, "trace");
            for (size_t j = 0; j < FIELDS; j++) {
                struct value wanted = random_value(&seed, &room);
                struct value got = record_value(&record, &record.type->fields[j]);
                assert_int_equal(got.kind, wanted.kind);
                assert_int_equal(value_compare(got, wanted), 0);
            }
            if (copier)
                copier_put(copier, &record);
        }
    }
    buffer_free(&room);
    decoder_free(&decoder);
    input_close(input);
    return item == ITEM_MORE && count == 0;
}

TEST(values_of_any_kind_survive_writing_and_copying)
{
    struct buffer first = {0}, second = {0};
    write_random(&first, RECORDS);
    struct copier copier = {.writer = writer_new(sink_to_buffer(&second))};
    assert_true(read_random(first.data, first.size, RECORDS, &copier));
    assert_true(writer_end(copier.writer, STATUS_OK, NULL, NULL));
    assert_true(read_random(second.data, second.size, RECORDS, NULL));
    writer_free(copier.writer);
    copier_free(&copier);
    buffer_free(&first);
    buffer_free(&second);
}

TEST(every_cut_and_every_flipped_bit_is_an_error)
{
    struct buffer stream = {0};
    write_random(&stream, 3);
    for (size_t i = 0; i < stream.size; i++) {
        assert_false(read_random(stream.data, i, 3, NULL));
        stream.data[i] = (char)(stream.data[i] ^ 1 << i % 8);
        assert_false(read_random(stream.data, stream.size, 3, NULL));
        stream.data[i] = (char)(stream.data[i] ^ 1 << i % 8);
    }
    assert_true(read_random(stream.data, stream.size, 3, NULL));
    buffer_free(&stream);
}

TEST(limits_fail_the_writer)
{
    struct buffer stream = {0};
    struct writer *writer = writer_new(sink_to_buffer(&stream));
    char *huge = calloc(STRING_LIMIT + 1, 1);
    writer_string(writer, huge, STRING_LIMIT);
    assert_true(writer_ok(writer));
    writer_string(writer, huge, STRING_LIMIT + 1);
    assert_false(writer_end(writer, STATUS_OK, NULL, NULL));
    assert_non_null(strstr(error_text(), "limit of 2 MiB"));
    free(huge);
    writer_free(writer);
    buffer_free(&stream);
}

TEST(numbers_compare_exactly_across_kinds)
{
    struct value rising[] = {NO_VALUE,
                             value_float(-1e30),
                             value_int(INT64_MIN),
                             value_float(-0.5),
                             value_int(0),
                             value_float(0x1p53),
                             value_int((INT64_C(1) << 53) + 1),
                             value_int(INT64_MAX),
                             value_float(0x1p63),
                             value_uint(UINT64_MAX),
                             value_float(0x1p64),
                             value_float(__builtin_nan("")),
                             value_text(""),
                             value_text("a")};
    for (size_t i = 0; i < COUNT_OF(rising); i++)
        for (size_t j = 0; j < COUNT_OF(rising); j++) {
            int order = value_compare(rising[i], rising[j]);
            assert_int_equal((order > 0) - (order < 0), (i > j) - (i < j));
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_of_any_kind_survive_writing_and_copying),
        cmocka_unit_test(every_cut_and_every_flipped_bit_is_an_error),
        cmocka_unit_test(limits_fail_the_writer),
        cmocka_unit_test(numbers_compare_exactly_across_kinds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
