#include "plot/settings.h"

#include "agg/intake.h"
#include "base/error.h"

bool plot_check(const struct plot_settings *settings)
{
    bool has_values = settings->kind == PLOT_CURVES || settings->kind == PLOT_HEATMAP;
    if (settings->kind == PLOT_HEATMAP && (settings->groups.count || settings->style))
        return error_set("a heat map takes no -g and no --style; pick records with tk-select");
    if (!has_values && (settings->style || settings->scale))
        return error_set("--lanes and --flame take no --style and no scale");
    if (settings->weight && settings->kind != PLOT_FLAME)
        return error_set("--weight goes only with --flame");
    if (settings->fields.count + (has_values ? 0 : settings->groups.count) > GROUP_FIELD_LIMIT)
        return error_set("more than the limit of %d fields", GROUP_FIELD_LIMIT);
    return intake_check_keys(&settings->groups, NULL);
}

const char *plot_names(const struct list *names, struct list *texts)
{
    struct buffer text = {0};
    for (size_t i = 0; i < names->count; i++) {
        buffer_repeat(&text, ", ", i > 0);
        text_escape(&text, names->items[i], strlen(names->items[i]));
    }
    const char *kept = label_keep(texts, &text);
    buffer_free(&text);
    return kept;
}

const char *plot_title(const struct plot_settings *settings, const struct list *names,
                       struct list *texts)
{
    char *title = (char *)settings->title;
    return plot_names(title ? &(struct list){&title, 1, 1} : names, texts);
}
