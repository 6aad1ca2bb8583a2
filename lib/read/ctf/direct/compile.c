/* Turns the parsed trees into what the decoder follows. */
#include "read/ctf/direct/build.h"
#include "read/ctf/direct/plain.h"

#define ROLE_BIT(role) (1U << (role))

enum { COMPARISONS_A_UNIT = 64 };

struct scope_compiler {
    struct ctf_metadata *metadata;
    const char *name; /* CTF 2's */
    unsigned roles;
    bool moves_clock;
    /* The structures around the current field, each with its member that leads there. */
    struct {
        const struct ctf_field *structure, *current;
    } around[CTF_DEPTH_LIMIT + 1];
    size_t depth;
    size_t comparisons;
};

static bool is_named(struct scope_compiler *compiler, const char *name, const char *wanted)
{
    ctf_spend(compiler->metadata, ++compiler->comparisons % COMPARISONS_A_UNIT == 0);
    return strcmp(name, wanted) == 0;
}

/* Among the members that come before `stop`, which may be NULL. */
static const struct ctf_field *find_member(struct scope_compiler *compiler,
                                           const struct ctf_field *structure,
                                           const struct ctf_field *stop, const char *name)
{
    if (structure && structure->kind == CTF_STRUCTURE)
        for (const struct ctf_field *each = structure->child; each != stop; each = each->next)
            if (is_named(compiler, each->name, name))
                return each;
    return NULL;
}

static const struct ctf_field *find_earlier(struct scope_compiler *compiler, size_t level,
                                            const char *name)
{
    return find_member(compiler, compiler->around[level].structure, compiler->around[level].current,
                       name);
}

/* It only finds a field that is always decoded before the current one. NULL if there is none. */
static const struct ctf_field *resolve(struct scope_compiler *compiler, const struct ctf_path *path)
{
    const char *name = path->names;
    if (name == path->end || path->climb >= compiler->depth ||
        (path->origin && strcmp(path->origin, compiler->name) != 0))
        return NULL;
    size_t level = path->origin ? 0 : compiler->depth - 1 - path->climb;
    while (path->searches_outward && level && !find_earlier(compiler, level, name))
        level--;
    while (level + 1 < compiler->depth && strchr(name, '\0') + 1 < path->end &&
           strcmp(compiler->around[level].current->name, name) == 0) {
        level++;
        name += strlen(name) + 1;
    }
    const struct ctf_field *target = find_earlier(compiler, level, name);
    while ((name += strlen(name) + 1) < path->end)
        target = find_member(compiler, target, NULL, name);
    return target && ctf_is_integer(target) ? target : NULL;
}

/* In TSDL an option is selected by the label that has its name. */
static void select_by_labels(struct scope_compiler *compiler, struct ctf_field *option,
                             const struct ctf_range *labels)
{
    bool underscore = option->encoding.had_underscore;
    for (const struct ctf_range *each = labels; each; each = each->next)
        if ((!underscore || *each->label == '_') &&
            is_named(compiler, each->label + underscore, option->name))
            ctf_build_range(compiler->metadata, &option->encoding.selected_by, each->low,
                            each->low + each->span, NULL);
    if (!option->encoding.selected_by)
        ctf_refuse(compiler->metadata, "option %.80s, which no label selects", option->name);
}

static void compile_number(struct scope_compiler *compiler, struct ctf_field *field)
{
    struct ctf_encoding *encoding = &field->encoding;
    /* A packet's times are of use only if they are whole. */
    if (encoding->bits == 64 || (encoding->note != CTF_BEGIN && encoding->note != CTF_END))
        compiler->roles |= ROLE_BIT(encoding->note);
    if (!encoding->note)
        encoding->note = (uint16_t)(CTF_ROLE_COUNT + field->first);
    if (!encoding->order)
        encoding->order = (uint8_t)compiler->metadata->order;
    /* An event's header only steers the decoder. */
    field->has_labels &= strcmp(compiler->name, "event-record-header") != 0;
    encoding->mask = UINT64_MAX >> (64 - encoding->bits);
    encoding->sign = (uint64_t)(field->kind == CTF_SIGNED) << (encoding->bits - 1);
    encoding->is_plain = ctf_is_integer(field) && !field->has_labels && !field->is_in_array &&
                         !encoding->moves_clock && !encoding->is_boolean;
    compiler->moves_clock |= encoding->moves_clock;
}

/* A member can join a run unless it needs more alignment than the run's start is sure to have. */
static void plan_runs(struct ctf_field *member)
{
    for (struct ctf_encoding *run = NULL; member; member = member->next) {
        size_t size = ctf_size_in_run(member), step = MAX(member->encoding.alignment / 8, 1);
        if (!size || step > CTF_SHORT_TEXT) {
            run = NULL;
            continue;
        }
        if (!run || step > MAX(run->alignment / 8, 1))
            run = &member->encoding;
        member->encoding.offset = (uint16_t)((run->run_size + step - 1) / step * step);
        run->run_size = (uint16_t)(member->encoding.offset + size);
        run->run_count++;
    }
}

static void compile_field(struct scope_compiler *compiler, struct ctf_field *field)
{
    struct ctf_metadata *metadata = compiler->metadata;
    const struct ctf_field *target = NULL;
    if (field->kind <= CTF_FLOAT)
        compile_number(compiler, field);
    if (field->encoding.path && !(target = resolve(compiler, field->encoding.path)))
        ctf_refuse(metadata,
                   "the length or selector of %.80s, which is no earlier integer of its %s",
                   field->name, compiler->name);
    if (target)
        field->encoding.note = target->encoding.note;
    size_t level = compiler->depth;
    compiler->depth += field->kind == CTF_STRUCTURE;
    for (struct ctf_field *child = field->child; child && !metadata->refusal; child = child->next) {
        if (field->kind == CTF_STRUCTURE) {
            compiler->around[level].structure = field;
            compiler->around[level].current = child;
        }
        if (target && field->kind == CTF_VARIANT && !metadata->is_ctf_2)
            select_by_labels(compiler, child, target->encoding.labels);
        compile_field(compiler, child);
        if (field->kind == CTF_STRUCTURE || field->kind == CTF_ARRAY)
            ctf_build_align(metadata, field, child->encoding.alignment);
    }
    if (field->kind == CTF_STRUCTURE)
        plan_runs(field->child);
    compiler->depth = level;
}

/* Returns the roles in it. `moves_clock` is only ever set. */
static unsigned compile_scope(struct ctf_metadata *metadata, struct ctf_field *scope,
                              const char *name, bool *moves_clock)
{
    struct scope_compiler compiler = {.metadata = metadata, .name = name};
    if (!scope || metadata->refusal)
        return 0;
    if (scope->kind != CTF_STRUCTURE)
        ctf_refuse(metadata, "a scope that is no structure");
    else if (!ctf_scope_number(scope, strcmp(name, "packet-context") == 0))
        ctf_refuse(metadata, "%s", error_text());
    else
        compile_field(&compiler, scope);
    if (moves_clock)
        *moves_clock |= compiler.moves_clock;
    return compiler.roles;
}

static bool is_short_number(const struct ctf_field *field, unsigned most_bits)
{
    return field && field->kind == CTF_UNSIGNED && field->encoding.order == CTF_LITTLE_ENDIAN &&
           field->encoding.bits <= most_bits;
}

static void find_short_header(struct ctf_channel *channel)
{
    const struct ctf_field *id = channel->event_header->child, *variant = id ? id->next : NULL;
    if (!is_short_number(id, 32) || id->encoding.note != CTF_EVENT_ID || id->encoding.moves_clock ||
        !variant || variant->kind != CTF_VARIANT || variant->next ||
        variant->encoding.note != CTF_EVENT_ID || !variant->child)
        return;
    const struct ctf_field *option = variant->child, *time = option->child;
    uint32_t alignment = MAX(channel->event_header->encoding.alignment, 8);
    uint32_t step = MAX(option->encoding.alignment, variant->encoding.alignment);
    if (option->kind == CTF_STRUCTURE && is_short_number(time, 32) && !time->next &&
        time->encoding.moves_clock && time->encoding.note != CTF_EVENT_ID &&
        step <= MIN(alignment, 32))
        channel->short_header =
            (struct ctf_short_header){option->encoding.selected_by,
                                      id->encoding.mask,
                                      time->encoding.mask,
                                      alignment,
                                      (id->encoding.bits + step - 1) / step * step,
                                      time->encoding.bits};
}

static void compile_channel(struct ctf_metadata *metadata, struct ctf_channel *channel)
{
    bool has_time = false, *in_event = &metadata->has_clock_field;
    channel->roles |= compile_scope(metadata, channel->packet_context, "packet-context", NULL);
    compile_scope(metadata, channel->event_header, "event-record-header", &has_time);
    compile_scope(metadata, channel->event_context, "event-record-common-context", in_event);
    for (size_t i = 0; i < channel->classes.count; i++) {
        struct ctf_class *class = int_map_at(&channel->classes, i);
        compile_scope(metadata, class->scopes[CTF_SPECIFIC], "event-record-specific-context",
                      in_event);
        compile_scope(metadata, class->scopes[CTF_PAYLOAD], "event-record-payload", in_event);
        class->scopes[CTF_COMMON] = channel->event_context;
        class->scopes[CTF_PACKET] = channel->packet_context;
        if (!metadata->refusal && !ctf_class_prepare(class))
            ctf_refuse(metadata, "%s", error_text());
        if (!metadata->refusal)
            ctf_plain_compile(class);
    }
    if (!metadata->refusal && channel->event_header)
        find_short_header(channel);
    unsigned needed = ROLE_BIT(CTF_BEGIN) | ROLE_BIT(CTF_END) | ROLE_BIT(CTF_CONTENT_BITS) |
                      ROLE_BIT(CTF_PACKET_BITS);
    if (!has_time || (channel->roles & needed) != needed)
        ctf_refuse(metadata, "packets that do not tell their sizes and times");
}

void ctf_compile(struct ctf_metadata *metadata)
{
    unsigned roles = compile_scope(metadata, metadata->packet_header, "packet-header", NULL);
    for (size_t i = 0; i < metadata->channels.count; i++) {
        struct ctf_channel *channel = int_map_at(&metadata->channels, i);
        channel->roles = roles;
        compile_channel(metadata, channel);
    }
    if (!metadata->clock.frequency && metadata->channels.count)
        ctf_refuse(metadata, "streams with no clock");
}
