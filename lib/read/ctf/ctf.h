/* The Common Trace Format: a folder from LTTng, perf or barectf, and every trace below it.
 *
 * direct/ decodes the folder if it understands all the metadata. Otherwise libbabeltrace2 does, in
 * a process of its own (see library.h). Both flatten fields and write records by the files here. */
#ifndef TK_READ_CTF_CTF_H
#define TK_READ_CTF_CTF_H

#include "read/source.h"

extern const struct format ctf_format;
/* The same, but always through the library. */
extern const struct format babeltrace_format;

#endif
