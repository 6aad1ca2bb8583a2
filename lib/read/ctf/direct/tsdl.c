/* The part of TSDL, CTF 1.8's metadata language, that LTTng, perf and barectf write. Anything else,
 * such as typedef or an unknown attribute of a field, is refused. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "base/map.h"
#include "read/ctf/direct/build.h"

struct tsdl {
    struct ctf_metadata *metadata;
    const char *text, *end;
    const char *at; /* the current token, which is empty at the end and after a refusal */
    size_t size;
    struct map types; /* names, such as "unsigned long" or "struct header", to struct ctf_field * */
    struct buffer scratch;
    int depth;
};

/* `name = value;` or `name := type;`. A word counts as a string. */
struct tsdl_attribute {
    char name[64];
    struct value value;
    struct ctf_field *type;
};

static void refuse(struct tsdl *tsdl)
{
    size_t line = 1;
    for (const char *at = tsdl->text; !tsdl->metadata->refusal && at < tsdl->at; at++)
        line += *at == '\n';
    ctf_refuse(tsdl->metadata, "line %zu", line);
    tsdl->size = 0;
}

static bool starts_word(const char *at)
{
    return isalpha((unsigned char)*at) || *at == '_';
}

static const char *skip_blanks(const char *at)
{
    for (const char *close;;) {
        at += strspn(at, " \t\r\n");
        if (at[0] == '/' && at[1] == '/')
            at += strcspn(at, "\n");
        else if (at[0] == '/' && at[1] == '*' && (close = strstr(at + 2, "*/")))
            at = close + 2;
        else
            return at;
    }
}

/* A word takes in the dots of a path. */
static void advance(struct tsdl *tsdl)
{
    const char *at = tsdl->at = skip_blanks(tsdl->at + tsdl->size);
    if (tsdl->metadata->refusal || !*at) {
        /* The token stays empty. */
    } else if (isalnum((unsigned char)*at) || *at == '_') {
        while (isalnum((unsigned char)*at) || *at == '_' || (*at == '.' && starts_word(at + 1)))
            at++;
    } else if (*at == '"') {
        for (at++; *at && *at != '"';)
            at += at[0] == '\\' && at[1] ? 2 : 1;
        at += *at == '"';
    } else {
        at += strncmp(at, "...", 3) == 0 ? 3 : strncmp(at, ":=", 2) == 0 ? 2 : 1;
    }
    tsdl->size = (size_t)(at - tsdl->at);
}

static bool accept(struct tsdl *tsdl, const char *token)
{
    if (!tsdl->size || *tsdl->at != *token || strlen(token) != tsdl->size ||
        memcmp(tsdl->at, token, tsdl->size) != 0)
        return false;
    advance(tsdl);
    return true;
}

static void expect(struct tsdl *tsdl, const char *token)
{
    if (!accept(tsdl, token))
        refuse(tsdl);
}

static bool is_at_word(const struct tsdl *tsdl)
{
    return tsdl->size && starts_word(tsdl->at);
}

/* Whether there is more before the closing brace, which it takes. */
static bool has_more(struct tsdl *tsdl)
{
    if (!tsdl->size)
        refuse(tsdl);
    return tsdl->size && !accept(tsdl, "}");
}

/* A word or a quoted string. It lasts until the scratch is next used. */
static const char *take_text(struct tsdl *tsdl)
{
    static const char escapes[] = "\\\"'?abfnrtv", meanings[] = "\\\"'?\a\b\f\n\r\t\v";
    bool is_quoted = tsdl->size >= 2 && *tsdl->at == '"';
    tsdl->scratch.size = 0;
    if (!is_quoted && !is_at_word(tsdl))
        refuse(tsdl);
    for (size_t i = is_quoted; i + is_quoted < tsdl->size; i++) {
        bool is_escaped = tsdl->at[i] == '\\';
        const char *escape = is_escaped ? strchr(escapes, tsdl->at[++i]) : NULL;
        if (is_escaped && !escape)
            refuse(tsdl);
        buffer_add_byte(&tsdl->scratch, escape ? meanings[escape - escapes] : tsdl->at[i]);
    }
    advance(tsdl);
    return buffer_text(&tsdl->scratch);
}

static struct value take_number(struct tsdl *tsdl)
{
    bool is_negative = accept(tsdl, "-");
    char *end;
    errno = 0;
    uint64_t number = strtoull(tsdl->at, &end, 0);
    if (!isdigit((unsigned char)*tsdl->at) || errno ||
        end + strspn(end, "uUlL") != tsdl->at + tsdl->size ||
        (is_negative && number > (uint64_t)INT64_MAX + 1))
        refuse(tsdl);
    advance(tsdl);
    return is_negative ? value_int((int64_t)-number) : value_uint(number);
}

static struct ctf_field *take_type(struct tsdl *tsdl, bool is_followed_by_name);

/* False at the end of the block. */
static bool take_attribute(struct tsdl *tsdl, struct tsdl_attribute *attribute)
{
    if (!has_more(tsdl))
        return false;
    *attribute = (struct tsdl_attribute){0};
    strncpy(attribute->name, take_text(tsdl), sizeof attribute->name - 1);
    if (accept(tsdl, ":=")) {
        attribute->type = take_type(tsdl, false);
    } else {
        expect(tsdl, "=");
        bool is_text = is_at_word(tsdl) || *tsdl->at == '"';
        attribute->value = is_text ? value_text(take_text(tsdl)) : take_number(tsdl);
    }
    expect(tsdl, ";");
    return true;
}

static bool is(const struct tsdl_attribute *attribute, const char *name)
{
    return strcmp(attribute->name, name) == 0;
}

static uint64_t count_of(struct tsdl *tsdl, struct value value)
{
    if (value.kind != VALUE_UINT && (value.kind != VALUE_INT || value.i < 0))
        refuse(tsdl);
    return value.u;
}

static const char *text_of(struct tsdl *tsdl, struct value value)
{
    if (value.kind != VALUE_STRING)
        refuse(tsdl);
    return ctf_keep_text(&tsdl->metadata->trace, value.kind == VALUE_STRING ? value.bytes : "");
}

/* The choices are separated by `|`, and each has its spellings between spaces. */
static int choice_of(struct tsdl *tsdl, struct value value, const char *choices)
{
    char digits[NUMBER_ROOM];
    if (value.kind == VALUE_INT)
        value = value_string(digits, (size_t)(put_int(digits, value.i) - digits));
    int choice = 0;
    for (const char *at = choices; value.kind == VALUE_STRING && *at; at += *at != '\0') {
        size_t size = strcspn(at, " |");
        if (size == value.size && memcmp(at, value.bytes, size) == 0)
            return choice;
        at += size;
        choice += *at == '|';
    }
    refuse(tsdl);
    return 0;
}

static enum ctf_order order_of(struct tsdl *tsdl, struct value value)
{
    return (enum ctf_order)choice_of(tsdl, value, "native|le|be network");
}

static struct ctf_field *new_field(struct tsdl *tsdl, enum ctf_kind kind)
{
    if (!ctf_spend(tsdl->metadata, 1))
        refuse(tsdl);
    return ctf_field_new(&tsdl->metadata->trace, kind);
}

/* An integer, a floating-point number or a string. */
static struct ctf_field *take_leaf(struct tsdl *tsdl, enum ctf_kind kind)
{
    struct ctf_field *field = new_field(tsdl, kind);
    struct ctf_encoding *encoding = &field->encoding;
    uint64_t bits = 0, alignment = 0;
    bool is_integer = kind == CTF_UNSIGNED, has_block = accept(tsdl, "{");
    for (struct tsdl_attribute each; has_block && take_attribute(tsdl, &each);) {
        if (is_integer ? is(&each, "size") : is(&each, "exp_dig") || is(&each, "mant_dig"))
            bits += count_of(tsdl, each.value);
        else if (kind != CTF_STRING && is(&each, "align"))
            alignment = count_of(tsdl, each.value);
        else if (is(&each, "byte_order"))
            encoding->order = (uint8_t)order_of(tsdl, each.value);
        else if (is(&each, "encoding"))
            encoding->is_character =
                choice_of(tsdl, each.value, "none|UTF8 utf8 UTF-8 utf-8 ASCII ascii");
        else if (is_integer && is(&each, "signed"))
            field->kind =
                choice_of(tsdl, each.value, "0 false FALSE|1 true TRUE") ? CTF_SIGNED : kind;
        else if (is_integer && is(&each, "base"))
            field->is_hex = choice_of(tsdl, each.value,
                                      "10 decimal dec d i u 8 octal oct o 2 binary bin b|"
                                      "16 hexadecimal hex x X p");
        else if (is_integer && is(&each, "map"))
            encoding->moves_clock = true;
        else
            refuse(tsdl);
    }
    if (kind != CTF_STRING)
        ctf_build_width(tsdl->metadata, field, bits);
    ctf_build_align(tsdl->metadata, field, alignment ? alignment : bits % 8 ? 1 : 8);
    return field;
}

/* One underscore before a name only keeps it apart from the keywords. */
static const struct ctf_path *take_path(struct tsdl *tsdl)
{
    struct buffer names = {0};
    for (const char *at = take_text(tsdl); *at; at += *at == '.') {
        at += *at == '_';
        size_t size = strcspn(at, ".");
        buffer_add(&names, at, size);
        buffer_add_byte(&names, '\0');
        at += size;
    }
    const char *kept = ctf_keep(&tsdl->metadata->trace, buffer_text(&names), names.size);
    struct ctf_path path = {.searches_outward = true, .names = kept, .end = kept + names.size};
    buffer_free(&names);
    return ctf_keep(&tsdl->metadata->trace, &path, sizeof path);
}

/* The first pair of brackets is the outermost array. */
static struct ctf_field *take_lengths(struct tsdl *tsdl, struct ctf_field *element, int depth)
{
    if (!accept(tsdl, "["))
        return element;
    struct ctf_field *array = new_field(tsdl, CTF_ARRAY);
    if (depth > CTF_DEPTH_LIMIT)
        refuse(tsdl);
    if (is_at_word(tsdl))
        array->encoding.path = take_path(tsdl);
    else
        array->encoding.length = count_of(tsdl, take_number(tsdl));
    expect(tsdl, "]");
    element = take_lengths(tsdl, element, depth + 1);
    const struct ctf_encoding *inner = &element->encoding;
    if (ctf_is_integer(element) && inner->is_character && inner->bits == 8 &&
        inner->alignment == 8) {
        array->kind = CTF_TEXT;
        array->encoding.alignment = 8;
    } else {
        array->child = element;
    }
    return array;
}

static void take_members(struct tsdl *tsdl, struct ctf_field *owner)
{
    for (struct ctf_field **end = &owner->child; has_more(tsdl); end = &(*end)->next) {
        struct ctf_field *type = take_type(tsdl, true);
        const char *name = ctf_keep_text(&tsdl->metadata->trace, take_text(tsdl));
        *end = take_lengths(tsdl, type, 0);
        (*end)->encoding.had_underscore = *name == '_';
        (*end)->name = name + (*name == '_');
        expect(tsdl, ";");
    }
}

/* The words of a type's name, after the prefix, into the scratch. */
static void take_type_name(struct tsdl *tsdl, const char *prefix, bool is_followed_by_name)
{
    tsdl->scratch.size = 0;
    buffer_add_text(&tsdl->scratch, prefix);
    while (is_at_word(tsdl) &&
           (!is_followed_by_name || starts_word(skip_blanks(tsdl->at + tsdl->size)))) {
        buffer_add(&tsdl->scratch, tsdl->at, tsdl->size);
        buffer_add_byte(&tsdl->scratch, ' ');
        advance(tsdl);
    }
}

static struct ctf_field *take_named(struct tsdl *tsdl, const char *prefix, bool is_followed_by_name)
{
    take_type_name(tsdl, prefix, is_followed_by_name);
    struct ctf_field **known =
        map_find(&tsdl->types, buffer_text(&tsdl->scratch), tsdl->scratch.size);
    if (known)
        return ctf_build_copy(tsdl->metadata, *known);
    refuse(tsdl);
    return new_field(tsdl, CTF_STRUCTURE);
}

/* Takes the name that `type` gets. */
static void define(struct tsdl *tsdl, const char *prefix, struct ctf_field *type)
{
    bool is_new;
    take_type_name(tsdl, prefix, false);
    *(struct ctf_field **)map_put(&tsdl->types, buffer_text(&tsdl->scratch), tsdl->scratch.size,
                                  &is_new) = type;
    if (!is_new)
        refuse(tsdl);
}

static struct ctf_field *take_structure(struct tsdl *tsdl, struct ctf_field *structure)
{
    expect(tsdl, "{");
    take_members(tsdl, structure);
    if (*skip_blanks(tsdl->at + tsdl->size) == '(' && accept(tsdl, "align")) {
        expect(tsdl, "(");
        ctf_build_align(tsdl->metadata, structure, count_of(tsdl, take_number(tsdl)));
        expect(tsdl, ")");
    }
    return structure;
}

static struct ctf_field *take_enumeration(struct tsdl *tsdl)
{
    expect(tsdl, ":");
    struct ctf_field *field =
        accept(tsdl, "integer") ? take_leaf(tsdl, CTF_UNSIGNED) : take_named(tsdl, "", false);
    if (!ctf_is_integer(field) || field->has_labels)
        refuse(tsdl);
    field->has_labels = true;
    expect(tsdl, "{");
    for (uint64_t low = 0, high; has_more(tsdl); low = high + 1) {
        const char *label = ctf_keep_text(&tsdl->metadata->trace, take_text(tsdl));
        low = accept(tsdl, "=") ? take_number(tsdl).u : low;
        high = accept(tsdl, "...") ? take_number(tsdl).u : low;
        ctf_build_range(tsdl->metadata, &field->encoding.labels, low, high, label);
        if (*tsdl->at != '}')
            expect(tsdl, ",");
    }
    return field;
}

static struct ctf_field *take_variant(struct tsdl *tsdl)
{
    struct ctf_field *variant = new_field(tsdl, CTF_VARIANT);
    expect(tsdl, "<");
    variant->encoding.path = take_path(tsdl);
    expect(tsdl, ">");
    expect(tsdl, "{");
    take_members(tsdl, variant);
    return variant;
}

static struct ctf_field *take_type(struct tsdl *tsdl, bool is_followed_by_name)
{
    if (++tsdl->depth > CTF_DEPTH_LIMIT + 1)
        refuse(tsdl);
    struct ctf_field *type = accept(tsdl, "integer")          ? take_leaf(tsdl, CTF_UNSIGNED)
                             : accept(tsdl, "floating_point") ? take_leaf(tsdl, CTF_FLOAT)
                             : accept(tsdl, "string")         ? take_leaf(tsdl, CTF_STRING)
                             : accept(tsdl, "enum")           ? take_enumeration(tsdl)
                             : accept(tsdl, "variant")        ? take_variant(tsdl)
                             : !accept(tsdl, "struct") ? take_named(tsdl, "", is_followed_by_name)
                             : is_at_word(tsdl)
                                 ? take_named(tsdl, "struct ", is_followed_by_name)
                                 : take_structure(tsdl, new_field(tsdl, CTF_STRUCTURE));
    tsdl->depth--;
    return type;
}

/* In CTF 1.8 it is a field's name that gives it a role. */
static void give_role(const struct ctf_field *scope, const char *name, enum ctf_role role)
{
    struct ctf_field *member = ctf_member(scope, name);
    if (member && member->kind == CTF_UNSIGNED)
        member->encoding.note = (uint16_t)role;
}

static void give_header_roles(struct ctf_field *field)
{
    if (field->kind == CTF_UNSIGNED && strcmp(field->name, "id") == 0)
        field->encoding.note = CTF_EVENT_ID;
    if (field->kind == CTF_UNSIGNED && strcmp(field->name, "timestamp") == 0)
        field->encoding.moves_clock = true;
    for (field = field->child; field; field = field->next)
        give_header_roles(field);
}

static void take_trace(struct tsdl *tsdl)
{
    struct ctf_metadata *metadata = tsdl->metadata;
    for (struct tsdl_attribute each; take_attribute(tsdl, &each);) {
        if (is(&each, "major") || is(&each, "minor"))
            choice_of(tsdl, each.value, is(&each, "major") ? "1" : "8");
        else if (is(&each, "byte_order"))
            metadata->order = order_of(tsdl, each.value);
        else if (is(&each, "uuid"))
            metadata->uuid = text_of(tsdl, each.value);
        else if (is(&each, "packet.header"))
            metadata->packet_header = each.type;
        else
            refuse(tsdl);
    }
    give_role(metadata->packet_header, "magic", CTF_MAGIC);
    give_role(metadata->packet_header, "stream_id", CTF_CHANNEL_ID);
    give_role(metadata->packet_header, "stream_instance_id", CTF_STREAM_ID);
}

static void take_clock(struct tsdl *tsdl)
{
    int64_t frequency = NS_PER_SECOND, seconds = 0, cycles = 0;
    for (struct tsdl_attribute each; take_attribute(tsdl, &each);) {
        int64_t *number = is(&each, "freq")       ? &frequency
                          : is(&each, "offset_s") ? &seconds
                          : is(&each, "offset")   ? &cycles
                                                  : NULL;
        if (number && each.value.kind == VALUE_INT)
            *number = each.value.i;
        else if (number || !(is(&each, "name") || is(&each, "uuid") || is(&each, "description") ||
                             is(&each, "precision") || is(&each, "absolute")))
            refuse(tsdl);
    }
    if (frequency <= 0) {
        refuse(tsdl);
        return;
    }
    int64_t rest = cycles % frequency;
    ctf_build_clock(tsdl->metadata, (uint64_t)frequency,
                    time_add(seconds, cycles / frequency - (rest < 0)),
                    (uint64_t)(rest < 0 ? rest + frequency : rest));
}

static void take_stream(struct tsdl *tsdl)
{
    struct ctf_channel channel = {0};
    uint64_t id = 0;
    for (struct tsdl_attribute each; take_attribute(tsdl, &each);) {
        if (is(&each, "id"))
            id = count_of(tsdl, each.value);
        else if (is(&each, "packet.context"))
            channel.packet_context = each.type;
        else if (is(&each, "event.header") && each.type)
            give_header_roles(channel.event_header = each.type);
        else if (is(&each, "event.context"))
            channel.event_context = each.type;
        else
            refuse(tsdl);
    }
    give_role(channel.packet_context, "timestamp_begin", CTF_BEGIN);
    give_role(channel.packet_context, "timestamp_end", CTF_END);
    give_role(channel.packet_context, "content_size", CTF_CONTENT_BITS);
    give_role(channel.packet_context, "packet_size", CTF_PACKET_BITS);
    give_role(channel.packet_context, "packet_seq_num", CTF_SEQUENCE);
    give_role(channel.packet_context, "events_discarded", CTF_DISCARDED);
    ctf_build_channel(tsdl->metadata, id, channel);
}

static void take_event(struct tsdl *tsdl)
{
    struct ctf_class class = {0};
    uint64_t id = 0, channel_id = 0;
    for (struct tsdl_attribute each; take_attribute(tsdl, &each);) {
        if (is(&each, "name"))
            class.name = text_of(tsdl, each.value);
        else if (is(&each, "id"))
            id = count_of(tsdl, each.value);
        else if (is(&each, "stream_id"))
            channel_id = count_of(tsdl, each.value);
        else if (each.type && (is(&each, "fields") || is(&each, "context")))
            class.scopes[is(&each, "fields") ? CTF_PAYLOAD : CTF_SPECIFIC] = each.type;
        else if (!is(&each, "loglevel") && !is(&each, "model.emf.uri"))
            refuse(tsdl);
    }
    ctf_build_class(tsdl->metadata, channel_id, id, class);
}

static void take_environment(struct tsdl *tsdl)
{
    for (struct tsdl_attribute each; take_attribute(tsdl, &each);)
        ctf_kernel_note(&tsdl->metadata->trace.kernel, each.name, each.value);
}

static void skip_block(struct tsdl *tsdl)
{
    for (struct tsdl_attribute each; take_attribute(tsdl, &each);)
        continue;
}

static void take_declaration(struct tsdl *tsdl)
{
    static const struct {
        const char *name;
        void (*take)(struct tsdl *tsdl);
    } blocks[] = {{"event", take_event},   {"trace", take_trace},     {"clock", take_clock},
                  {"stream", take_stream}, {"env", take_environment}, {"callsite", skip_block}};
    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
        if (accept(tsdl, blocks[i].name)) {
            expect(tsdl, "{");
            blocks[i].take(tsdl);
            return;
        }
    }
    if (accept(tsdl, "typealias")) {
        struct ctf_field *type = take_type(tsdl, false);
        expect(tsdl, ":=");
        define(tsdl, "", type);
    } else {
        /* The name stands for an empty structure until the members are read, so none holds itself.
         */
        struct ctf_field *named = new_field(tsdl, CTF_STRUCTURE);
        expect(tsdl, "struct");
        define(tsdl, "struct ", named);
        *named = *take_structure(tsdl, new_field(tsdl, CTF_STRUCTURE));
    }
}

void ctf_parse_tsdl(struct ctf_metadata *metadata, const char *text, size_t size)
{
    struct tsdl tsdl = {metadata, text, text + size, text, .types = MAP_OF(struct ctf_field *)};
    for (advance(&tsdl); tsdl.size; expect(&tsdl, ";"))
        take_declaration(&tsdl);
    if (tsdl.at != tsdl.end || !metadata->order)
        refuse(&tsdl);
    /* Without a clock, CTF 1.8's timestamps count nanoseconds. */
    if (!metadata->clock.frequency)
        ctf_build_clock(metadata, NS_PER_SECOND, 0, 0);
    map_free(&tsdl.types);
    buffer_free(&tsdl.scratch);
}
