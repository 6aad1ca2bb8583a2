#include "read/source.h"

#include "read/csv/csv.h"
#include "read/ctf/ctf.h"
#include "read/dat/dat.h"
#include "read/stored/stored.h"
#include "read/text/text.h"

/* Formats with a magic number come first; then text, from the most particular to the least. */
const struct format *const formats[] = {
    &stored_format, &dat_format, &ctf_format, &ftrace_format, &csv_format, &tsv_format, NULL,
};
