/* CRC32C (Castagnoli), in hardware where the processor has it. */
#ifndef TK_BASE_CRC32C_H
#define TK_BASE_CRC32C_H

#include <stddef.h>
#include <stdint.h>

uint32_t crc32c(const void *bytes, size_t size);

/* The same from tables alone; tests compare the two. */
uint32_t crc32c_portable(const void *bytes, size_t size);

#endif
