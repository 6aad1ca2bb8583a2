/* Which of the kernel's events are recorded. */
#ifndef TK_RECORD_CHOICE_H
#define TK_RECORD_CHOICE_H

#include "read/tracepoint/catalogue.h"
#include "record/tracefs.h"

/* A zeroed one is empty. */
struct choice {
    struct list wanted;  /* each as "system/event" */
    struct list helpers; /* the same, for those that only tell the names and processes of tasks */
    struct list formats; /* from which the catalogue borrows */
    struct catalogue catalogue;
};

/* A pattern is a glob for an event or a system, or SYSTEM:EVENT; without any there is a default
 * set. One that matches nothing is an error that names the nearest. */
bool choice_make(struct choice *choice, const struct tracefs *top, const struct list *patterns);

/* Fills the catalogue, and enables the events in the instance. */
bool choice_enable(struct choice *choice, const struct tracefs *instance);

void choice_free(struct choice *choice);

#endif
