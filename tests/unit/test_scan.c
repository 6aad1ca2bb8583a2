#include "unit.h"

#include "read/text/fast/digits.h"

FOR_AVX2 static void answer_with_avx2(const char *a, const char *b, uint32_t *answers)
{
    answers[0] = scan_equal(SCAN_AVX2, a, *b);
    answers[1] = scan_at_most(SCAN_AVX2, a, ' ');
    answers[2] = scan_digits(SCAN_AVX2, a);
    answers[3] = scan_same(SCAN_AVX2, a, b);
}

static void answer(enum scanner scanner, const char *a, const char *b, uint32_t *answers)
{
    if (scanner == SCAN_AVX2) {
        answer_with_avx2(a, b, answers);
        return;
    }
    answers[0] = scan_equal(scanner, a, *b);
    answers[1] = scan_at_most(scanner, a, ' ');
    answers[2] = scan_digits(scanner, a);
    answers[3] = scan_same(scanner, a, b);
}

TEST(every_scanner_agrees_with_a_loop_over_the_bytes)
{
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        char a[SCAN_SIZE], b[SCAN_SIZE];
        uint32_t wanted[4] = {0}, got[4];
        for (size_t i = 0; i < SCAN_SIZE; i++) {
            uint64_t x = next_random(&seed);
            a[i] = (char)(x & 1 ? x >> 8 : (x >> 8) % 64);
            b[i] = (char)(x & 2 ? (uint64_t)a[i] : x >> 16);
        }
        for (size_t i = 0; i < SCAN_SIZE; i++) {
            wanted[0] |= (uint32_t)(a[i] == *b) << i;
            wanted[1] |= (uint32_t)((unsigned char)a[i] <= ' ') << i;
            wanted[2] |= (uint32_t)(a[i] >= '0' && a[i] <= '9') << i;
            wanted[3] |= (uint32_t)(a[i] == b[i]) << i;
        }
        for (enum scanner scanner = SCAN_PORTABLE; scanner <= scanner_best(); scanner++) {
            answer(scanner, a, b, got);
            assert_memory_equal(got, wanted, sizeof got);
        }
    }
}

TEST(digits_of_every_length_give_their_number)
{
    uint64_t seed = 2;
    for (size_t round = 0; round < 20000; round++) {
        char text[SCAN_SIZE];
        size_t count = 1 + round % DIGIT_LIMIT;
        uint64_t wanted = 0;
        for (size_t i = 0; i < SCAN_SIZE; i++)
            text[i] = (char)(i < count ? '0' + next_random(&seed) % 10 : next_random(&seed));
        for (size_t i = 0; i < count; i++)
            wanted = wanted * 10 + (uint64_t)(text[i] - '0');
        assert_int_equal(decimal_digits(text, count), wanted);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_scanner_agrees_with_a_loop_over_the_bytes),
        cmocka_unit_test(digits_of_every_length_give_their_number),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
