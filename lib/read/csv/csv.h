/* Tables with a header: CSV with commas or semicolons, and TSV. Needs libcsv. */
#ifndef TK_READ_CSV_CSV_H
#define TK_READ_CSV_CSV_H

#include "read/source.h"

/* The first finds any separator. The second is only for --format. */
extern const struct format csv_format, tsv_format;

#endif
