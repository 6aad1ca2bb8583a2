/* The stream, through every stage and through tk-read. Mutations change one frame at a time and
 * then repair sizes and checksums, so a finding is a stream that the real commands accept as far.
 */
#include "harness.h"

#include <stdlib.h>

#include "base/crc32c.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);

struct piece {
    size_t start, size;
};

/* The size of the stream header or frame at `at`; 0 if no whole one is there. */
static size_t piece_size(const char *at, size_t left)
{
    if (left < FRAME_HEADER_SIZE)
        return 0;
    uint64_t size = is_stream_start(at, left) ? STREAM_HEADER_SIZE
                                              : FRAME_HEADER_SIZE + (uint64_t)load_u32(at + 4);
    return size <= left ? (size_t)size : 0;
}

static void repair(char *at, size_t left)
{
    for (size_t size; (size = piece_size(at, left)); at += size, left -= size) {
        if (is_stream_start(at, left)) {
            store_u32(at + 12, crc32c(at, 12));
        } else {
            store_u16(at + 10, (uint16_t)frame_check(load_u32(at + 4), load_u16(at + 8)));
            store_u32(at, crc32c(at + 4, size - 4));
        }
    }
}

/* One at random, with large ones somewhat likelier; of size 0 if there is none. */
static struct piece pick_frame(const char *bytes, size_t total, unsigned *seed)
{
    struct piece picked = {0};
    for (size_t at = 0, size, sum = 0; (size = piece_size(bytes + at, total - at)); at += size) {
        size_t weight = is_stream_start(bytes + at, size) ? 0 : size + 30;
        sum += weight;
        if (weight && (size_t)rand_r(seed) % sum < weight)
            picked = (struct piece){at, size};
    }
    return picked;
}

static size_t replace(char *bytes, size_t size, struct piece old, const struct buffer *with)
{
    memmove(bytes + old.start + with->size, bytes + old.start + old.size,
            size - old.start - old.size);
    memcpy(bytes + old.start, with->data, with->size);
    return size - old.size + with->size;
}

static size_t mutate_frame(char *bytes, size_t size, size_t most, unsigned *seed)
{
    struct piece frame = pick_frame(bytes, size - CHOICES_SIZE, seed);
    if (!frame.size)
        return LLVMFuzzerMutate((uint8_t *)bytes, size, most);
    struct buffer copy = {0};
    size_t payload = frame.size - FRAME_HEADER_SIZE, spare = most - size;
    buffer_room(&copy, frame.size + spare);
    buffer_add(&copy, bytes + frame.start, frame.size);
    int way = rand_r(seed) % 16;
    if (way == 0) {
        copy.size = 0;
    } else if (way == 1 && frame.size <= spare) {
        frame = (struct piece){pick_frame(bytes, size - CHOICES_SIZE, seed).start, 0};
    } else if (payload) {
        /* Most frames are refused unless their size stays. */
        size_t made = LLVMFuzzerMutate((uint8_t *)copy.data + FRAME_HEADER_SIZE, payload,
                                       payload + (way < 5 ? spare : 0));
        if (way < 5) {
            copy.size = FRAME_HEADER_SIZE + made;
            store_u32(copy.data + 4, (uint32_t)made);
        }
    }
    size = replace(bytes, size, frame, &copy);
    buffer_free(&copy);
    return size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    int way = rand_r(&seed) % 16;
    if (way == 0 || size < CHOICES_SIZE || size > most)
        size = LLVMFuzzerMutate(data, size, most);
    else if (way < 4)
        data[size - 1 - (size_t)rand_r(&seed) % CHOICES_SIZE] = (uint8_t)rand_r(&seed);
    else
        size = mutate_frame((char *)data, size, most, &seed);
    if (size >= CHOICES_SIZE)
        repair((char *)data, size - CHOICES_SIZE);
    return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum { THROUGH_TK_READ = 0xe0 };
    struct trial trial = trial_of(data, size);
    struct buffer stream = {0};
    if (trial.tool >= THROUGH_TK_READ) {
        trial_read(trial, NULL, &stream);
        check_stream(&stream, NULL);
    } else {
        buffer_add(&stream, trial.bytes, trial.size);
        trial_run_tool(trial, &stream);
    }
    buffer_free(&stream);
    return 0;
}
