#include "base/options.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/number.h"
#include "base/version.h"

enum { OPTION_LIMIT = 40, LONG_BASE = 256, LEAST_BARE_TIME = 1000 };

struct option_table {
    struct option_spec specs[OPTION_LIMIT];
    size_t count;
};

static void (*misuse_handler)(const char *message);

void options_on_misuse(void (*handler)(const char *message))
{
    misuse_handler = handler;
}

void usage_error(const char *format, ...)
{
    char text[ERROR_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    report_error("%s", text);
    fprintf(stderr, "Try '%s --help'.\n", report_program());
    if (misuse_handler)
        misuse_handler(text);
    exit(2);
}

static int label(char *to, size_t room, const struct option_spec *spec)
{
    char letter[] = {'-', spec->letter, ',', '\0'};
    return snprintf(to, room, "%3s --%s %s", spec->letter ? letter : "", spec->name,
                    spec->argument ? spec->argument : "");
}

static void print_help(const struct command *command, const struct option_table *table)
{
    printf("%s: %s\n\nExamples:\n", command->name, command->summary);
    for (const char *line = command->examples; *line;) {
        int length = (int)strcspn(line, "\n");
        printf("  %.*s\n", length, line);
        line += length + (line[length] == '\n');
    }
    printf("\nUsage: %s [OPTION]... %s\n\n", command->name, command->operands);
    char text[80];
    int width = 0;
    for (size_t i = 0; i < table->count; i++)
        width = MAX(width, label(text, sizeof text, &table->specs[i]));
    for (size_t i = 0; i < table->count; i++) {
        label(text, sizeof text, &table->specs[i]);
        printf("  %-*s  %s\n", width, text, table->specs[i].help);
    }
    printf("\nMore in 'man %s' and 'man 7 tk'.\n", command->name);
}

static void print_description(const struct command *command, const struct option_table *table)
{
    printf("%s\n", command->operands);
    for (const struct option_spec *spec = table->specs; spec < table->specs + table->count; spec++)
        printf("%s\t%c\t%s\t%s\n", spec->name, spec->letter ? spec->letter : '-',
               spec->argument ? spec->argument : "-", spec->help);
}

static _Noreturn void exit_after_printing(void)
{
    bool ok = fflush(stdout) == 0 || error_errno("cannot write standard output");
    if (!ok)
        report_error("%s", error_text());
    exit(!ok);
}

static bool read_number(const struct option_spec *spec, const char *text)
{
    uint64_t x, most = spec->most ? (uint64_t)spec->most : INT64_MAX;
    if (parse_uint(text, strlen(text), &x) && x >= (uint64_t)spec->least && x <= most) {
        *spec->number = (int64_t)x;
        return true;
    }
    if (!spec->most)
        return error_set("'%s' is not a whole number of %" PRId64 " or more", text, spec->least);
    return error_set("'%s' is not a whole number from %" PRId64 " to %" PRId64, text, spec->least,
                     spec->most);
}

static bool read_choice(const struct option_spec *spec, const char *text)
{
    int index = 0;
    for (const char *word = spec->argument; *word; index++) {
        size_t length = strcspn(word, "|");
        if (length == strlen(text) && memcmp(word, text, length) == 0) {
            *spec->choice = index;
            return true;
        }
        word += length + (word[length] == '|');
    }
    return error_set("'%s' is not one of %s", text, spec->argument);
}

static bool apply(const struct option_spec *spec, const char *text)
{
    if (spec->flag)
        *spec->flag = true;
    else if (spec->text)
        *spec->text = text;
    else if (spec->repeated)
        list_add(spec->repeated, text, strlen(text));
    else if (spec->list)
        return list_split(spec->list, text);
    else if (spec->number)
        return read_number(spec, text);
    else if (spec->choice)
        return read_choice(spec, text);
    else if (spec->time)
        return spec->time->given = parse_time(text, strlen(text), &spec->time->ns);
    else
        return parse_time(text, strlen(text), spec->period) &&
               (*spec->period > 0 || error_set("'%s' is not above zero", text));
    return true;
}

static void note_time(struct time_options *times, const struct option_spec *spec, const char *text)
{
    int64_t time = spec->time ? spec->time->ns : *spec->period;
    if (text[strspn(text, "+-0123456789")])
        times->with_unit = spec->name;
    else if (time && time > -LEAST_BARE_TIME && time < LEAST_BARE_TIME)
        times->bare = spec->name;
}

static _Noreturn void refuse_long(const struct option_table *table, const char *word)
{
    char name[80];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word + 2, "="), word + 2);
    struct nearest nearest = {.name = name};
    for (size_t i = 0; i < table->count; i++)
        nearest_offer(&nearest, table->specs[i].name);
    if (nearest.best[0])
        usage_error("unknown option --%s; did you mean --%s?", name, nearest.best[0]);
    usage_error("unknown option --%s", name);
}

static const struct option_spec *find_spec(const struct option_table *table, int code)
{
    for (size_t i = 0; i < table->count; i++)
        if (code == LONG_BASE + (int)i || (code && code == table->specs[i].letter))
            return &table->specs[i];
    return NULL;
}

static void read_options(const struct option_table *table, int argc, char **argv,
                         struct time_options *times)
{
    struct option longs[OPTION_LIMIT + 1] = {0};
    char letters[2 * OPTION_LIMIT + 2] = ":", *letter = letters + 1;
    for (size_t i = 0; i < table->count; i++) {
        const struct option_spec *spec = &table->specs[i];
        longs[i] = (struct option){spec->name, !spec->flag, NULL, LONG_BASE + (int)i};
        if (spec->letter)
            *letter++ = spec->letter;
        if (spec->letter && !spec->flag)
            *letter++ = ':';
    }
    for (int code; (code = getopt_long(argc, argv, letters, longs, NULL)) != -1;) {
        bool wrong = code == '?' || code == ':';
        const struct option_spec *spec = find_spec(table, wrong ? optopt : code);
        if (!spec && optopt)
            usage_error("unknown option -%c", optopt);
        if (!spec)
            refuse_long(table, argv[optind - 1]);
        if (wrong)
            usage_error("--%s %s", spec->name, spec->flag ? "takes no value" : "needs a value");
        /* An abbreviation would stop working once a later release adds a similar option. */
        const char *word = argv[optind - 1 - (optarg == argv[optind - 1])];
        if (code >= LONG_BASE && strcspn(word + 2, "=") != strlen(spec->name))
            refuse_long(table, word);
        if (!apply(spec, optarg))
            usage_error("--%s: %s", spec->name, error_text());
        if (spec->time || spec->period)
            note_time(times, spec, optarg);
    }
}

struct arguments options_parse(const struct command *command, int argc, char **argv)
{
    struct arguments arguments = {0};
    bool help = false, version = false, quiet = false;
    const struct option_spec common[] = {
        {"output", 'o', "FILE", "write to FILE, which appears whole or not at all",
         .text = &arguments.output_path},
        {"quiet", 'q', NULL, "show no warnings and no progress", .flag = &quiet},
        {"help", 'h', NULL, "show this help", .flag = &help},
        {"version", 0, NULL, "show the version", .flag = &version},
    };
    struct option_table table = {0};
    for (const struct option_spec *spec = command->options; spec && spec->name; spec++)
        table.specs[table.count++] = *spec;
    for (size_t i = 0; i < COUNT_OF(common); i++)
        table.specs[table.count++] = common[i];

    report_setup(command->name, false);
    if (argc == 2 && strcmp(argv[1], "--describe") == 0) {
        print_description(command, &table);
        exit_after_printing();
    }
    read_options(&table, argc, argv, &arguments.times);
    if (help) {
        print_help(command, &table);
        exit_after_printing();
    }
    if (version) {
        printf("%s %s\n", command->name, TK_VERSION);
        if (command->print_features)
            command->print_features();
        exit_after_printing();
    }
    report_setup(command->name, quiet);
    arguments.operands = argv + optind;
    arguments.count = (size_t)(argc - optind);
    return arguments;
}
