/* All commands of a board build in one program, run as `tk hist` or through a link called tk-hist.
 * The build renames each main, and lists them in TOOLS. */
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "base/compiler.h"
#include "base/version.h"

#define TOOL(name) int tk_##name##_main(int argc, char **argv);
TOOLS
#undef TOOL

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
} tools[] = {
#define TOOL(name) {#name, tk_##name##_main},
    TOOLS
#undef TOOL
};

static int describe(FILE *out)
{
    fprintf(out, "tk %s, board build\ncommands:", TK_VERSION);
    for (size_t i = 0; i < COUNT_OF(tools); i++)
        fprintf(out, " %s", tools[i].name);
    fprintf(out, "\nRun 'tk COMMAND --help', or link to this program as tk-COMMAND. 'tk read "
                 "--version' lists the formats.\n");
    return fflush(out) != 0;
}

static bool is_among(const char *word, const char *first, const char *second)
{
    return strcmp(word, first) == 0 || strcmp(word, second) == 0;
}

int main(int argc, char **argv)
{
    /* The command is in the program's own name, or else in its first argument. */
    for (int at = 0; at < MIN(argc, 2); at++) {
        const char *slash = strrchr(argv[at], '/'), *name = slash ? slash + 1 : argv[at];
        name += strncmp(name, "tk-", 3) == 0 ? 3 : 0;
        for (size_t i = 0; i < COUNT_OF(tools); i++)
            if (strcmp(name, tools[i].name) == 0)
                return tools[i].run(argc - at, argv + at);
        if (is_among(name, "writepf", "sql")) {
            fprintf(stderr, "tk: tk-%s was left out of this build; send the stream to a full tk\n",
                    name);
            return 2;
        }
    }
    if (argc == 2 && (is_among(argv[1], "--help", "-h") || strcmp(argv[1], "--version") == 0))
        return describe(stdout);
    describe(stderr);
    return 2;
}
