#include "read/magic.h"

/* A file that ends within the magic is one that was cut short. */
enum probe probe_dat(const char *head, size_t size, bool whole)
{
    enum probe answer = probe_magic(head, size, DAT_MAGIC);
    return answer == PROBE_UNSURE && whole ? PROBE_YES : answer;
}

/* The magic is a number, in the recorder's byte order. */
enum probe probe_perf(const char *head, size_t size, bool whole)
{
    (void)whole;
    return probe_magic(head, size, *head == 'P' ? "PERFILE2" : "2ELIFREP");
}

enum probe probe_gzip(const char *head, size_t size, bool whole)
{
    (void)whole;
    return probe_magic(head, size, "\x1f\x8b");
}

enum probe probe_xz(const char *head, size_t size, bool whole)
{
    (void)whole;
    return probe_magic(head, size, "\xfd\x37zXZ");
}

enum probe probe_zip(const char *head, size_t size, bool whole)
{
    (void)whole;
    return probe_magic(head, size, ZIP_MAGIC);
}

/* zlib's header for a 32 KiB window at the default, best and fastest levels. The fourth such
 * header, "x^", is left out because text may begin so. */
enum probe probe_zlib(const char *head, size_t size, bool whole)
{
    (void)whole;
    if (*head != '\x78' || size < 2)
        return *head == '\x78' ? PROBE_UNSURE : PROBE_NO;
    return head[1] == '\x9c' || head[1] == '\xda' || head[1] == '\x01' ? PROBE_YES : PROBE_NO;
}

/* pzstd begins with a skippable frame. */
enum probe probe_zstd(const char *head, size_t size, bool whole)
{
    (void)whole;
    if ((*head & 0xf0) == 0x50)
        return probe_magic(head + 1, size - 1, "\x2a\x4d\x18");
    return probe_magic(head, size, "\x28\xb5\x2f\xfd");
}
