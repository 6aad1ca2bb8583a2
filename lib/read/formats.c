#include "read/source.h"

#include "read/atrace/atrace.h"
#include "read/csv/csv.h"
#include "read/ctf/ctf.h"
#include "read/dat/dat.h"
#include "read/gzip/gzip.h"
#include "read/perf/perf.h"
#include "read/perfetto/perfetto.h"
#include "read/stored/stored.h"
#include "read/systrace/systrace.h"
#include "read/text/text.h"
#include "read/unreadable/unreadable.h"
#include "read/xz/xz.h"
#include "read/zip/zip.h"
#include "read/zstd/zstd.h"

/* Formats with a magic number come first; then text, from the most particular to the least. A
 * spreadsheet is a zip too, and is refused first. */
const struct format *const formats[] = {
    &stored_format,   &gzip_format,   &zlib_format,       &zstd_format,
    &xz_format,       &perf_format,   &unreadable_format, &zip_format,
    &dat_format,      &ctf_format,    &babeltrace_format, &perfetto_format,
    &systrace_format, &atrace_format, &ftrace_format,     &csv_format,
    &tsv_format,      NULL,
};
