#include "common/condition.h"

#include <stdio.h>

#include "base/error.h"
#include "common/tool.h"

void condition_refuse(struct expr *expr)
{
    report_error("%s", error_text());
    fprintf(stderr, "%sThe language is described in 'man 5 tk-expr'.\n", expr_caret(expr));
    tool_refuse(error_text());
}

/* Catches a file given in place of the expression. But a file may happen to have a field's name, so
 * a plain name that parses is refused only if there is no other input. */
void condition_take(struct expr *expr, struct arguments *arguments)
{
    if (!arguments->count)
        return;
    const char *text = *arguments->operands++;
    bool has_files = --arguments->count;
    bool parses = expr_set_condition(expr, text);
    if (tool_is_file(text) && (!parses || strchr(text, '/') || (!has_files && !tool_is_piped())))
        usage_error("%s is a file, but the expression comes first; to keep every record, write "
                    "'%s true %s'",
                    text, report_program(), text);
    if (!parses)
        condition_refuse(expr);
}
