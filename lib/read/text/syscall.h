/* The events of the syscalls system, whose numbers are all hexadecimal. Each function writes the
 * record and is true if the text is of its kind. */
#ifndef TK_READ_TEXT_SYSCALL_H
#define TK_READ_TEXT_SYSCALL_H

#include "read/text/reader.h"

/* The kernel's `sys_read(fd: 3, count: 1f)` and `sys_read -> 0x1f`. */
bool syscall_read_call(struct text_reader *reader, const struct line *line, struct span body);

/* trace-cmd's and perf's `sys_enter_read: fd: 0x03, count: 0x1f` and `sys_exit_read: 0x1f`. */
bool syscall_read_event(struct text_reader *reader, const struct line *line, struct span event,
                        struct span payload);

#endif
