/* What is mapped where, in the kernel and in each process, as the records tell in time order. */
#ifndef TK_READ_PERF_MAPS_H
#define TK_READ_PERF_MAPS_H

#include "base/map.h"
#include "read/perf/records.h"

/* A zeroed one is empty. */
struct perf_maps {
    struct int_map processes;
    struct map names;
    size_t size; /* roughly, of all its memory */
    size_t exits;
};

/* The names last as long as the maps. */
struct perf_location {
    const char *dso;    /* never NULL */
    const char *symbol; /* NULL unless the recording itself names the code */
    bool is_in_file;    /* rather than in the kernel proper, or in no known place */
    uint64_t offset;    /* in the symbol, or in the file; else the address */
};

/* Takes any record. It fails, without naming the file, past a limit. */
bool perf_maps_take(struct perf_maps *maps, const struct perf_record *record, bool big_endian);

/* `mode` is one of PERF_RECORD_MISC_CPUMODE_MASK. */
struct perf_location perf_maps_find(struct perf_maps *maps, unsigned mode, int32_t pid,
                                    uint64_t address);

void perf_maps_free(struct perf_maps *maps);

#endif
