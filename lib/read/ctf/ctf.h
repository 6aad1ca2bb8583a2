/* The Common Trace Format: a folder from LTTng, perf or barectf, and every trace below it.
 *
 * libbabeltrace2 does the decoding, in worker processes (see worker/), because it is not
 * thread-safe, aborts on some damaged traces, and takes time to load. This side does not link it.
 */
#ifndef TK_READ_CTF_CTF_H
#define TK_READ_CTF_CTF_H

#include "read/source.h"

extern const struct format ctf_format;

#endif
