/* Probes, as in struct format, for the formats that have a magic number and whose readers need a
 * library. They stand apart so that a build without those readers still knows them. */
#ifndef TK_READ_MAGIC_H
#define TK_READ_MAGIC_H

#include "read/source.h"

#define DAT_MAGIC "\x17\x08\x44tracing"
#define ZIP_MAGIC "PK\x03\x04"

enum { DAT_MAGIC_SIZE = sizeof DAT_MAGIC - 1 };

enum probe probe_dat(const char *head, size_t size, bool whole);
enum probe probe_perf(const char *head, size_t size, bool whole);
enum probe probe_gzip(const char *head, size_t size, bool whole);
enum probe probe_xz(const char *head, size_t size, bool whole);
enum probe probe_zip(const char *head, size_t size, bool whole);
enum probe probe_zlib(const char *head, size_t size, bool whole);
enum probe probe_zstd(const char *head, size_t size, bool whole);

#endif
