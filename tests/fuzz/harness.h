/* What the fuzz targets share. An input is the bytes of a file and then four bytes that choose
 * options, so `head -c -4` makes a finding into a file for the real commands. Running a target on
 * one input shows the error that it ends in.
 *
 * Besides what the sanitizers catch, it is a fault to fail without a message, to write a stream
 * that cannot be read, and to let a control character through to a terminal or into JSON. */
#ifndef TK_TESTS_FUZZ_HARNESS_H
#define TK_TESTS_FUZZ_HARNESS_H

#include "stream/stage.h"

struct trial {
    const char *bytes;
    size_t size;
    uint8_t reading;             /* the options of tk-read */
    uint8_t tool, flags, fields; /* which stage, its options, and the two fields that it is given */
    int jobs;                    /* these two are not chosen by the input, but by the target */
    size_t piece_size;
    const char *path; /* of a folder to read in place of the bytes, or NULL */
};

enum { CHOICES_SIZE = 4 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct trial trial_of(const uint8_t *data, size_t size);

/* Aborts with this text and the current error. */
_Noreturn void fault(const char *what);
/* For after a failure. */
void expect_message(void);

/* Appends what tk-read would write, and says whether it would succeed. Unless the trial chooses to
 * have the format told by content, it is `format`. */
bool trial_read(struct trial trial, const char *format, struct buffer *stream);

/* In a target that runs no stage, an odd `tool` asks for threads, and `fields` sets the size of
 * their pieces. Then `*trial` gets both, and the result is the trial to compare it with, on one
 * thread. */
struct trial trial_add_threads(struct trial *trial);

/* Appends, as JSON, what trial_read gives. */
bool trial_read_as_json(struct trial trial, const char *format, struct buffer *json);

/* Runs a stage on a stream and closes it. With `is_ours`, the stream must not be damaged. */
bool run_stage(struct stage *stage, const struct buffer *stream, bool is_ours);

/* A sink that keeps all in memory. Closing it appends that to `text`. */
struct output *capture_open(void);
void capture_close(struct output *output, struct buffer *text);
void expect_no_controls(const struct buffer *text);

/* Appends a stream of our own making as JSON, which visits every value. `json` may be NULL. */
void check_stream(const struct buffer *stream, struct buffer *json);

/* For a filter to write to. Like a small disk it fills up, since --cut may rightly make millions of
 * records out of two. */
struct writer *filter_writer(void);
/* Runs a filter that was made on that writer, and checks what it wrote. Closes both. */
void check_filter(struct stage *stage, const struct buffer *stream);

/* Runs the stage that the trial chooses, and checks what that writes. */
void trial_run_tool(struct trial trial, const struct buffer *stream);

/* Reads the trial. Threads must not change the result. */
void trial_compare_threads(struct trial trial, const char *format);

/* The whole of a target that only reads. */
int fuzz_reader(const uint8_t *data, size_t size, const char *format);

#endif
