/* A stage that notes the events, fields and row counts of a stream. */
#ifndef TK_SQL_SURVEY_H
#define TK_SQL_SURVEY_H

#include "sql/catalog.h"

/* The catalog is complete once the stage is closed. With `results_only`, what is not the result of
 * an analysis is left out. */
struct stage *sql_survey_new(struct sql_catalog *catalog, bool results_only) RETURNS_NONNULL;

#endif
