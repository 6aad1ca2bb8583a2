#include "why/story.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/escape.h"
#include "base/mem.h"
#include "write/print.h"

/* To stay short, a story shows at most PART_CAP parts for each task, and beyond the first only
 * those that took 1/LEAST_SHARE of the time. Tasks deeper than STORY_DEPTH_CAP become siblings. */
enum { LEAST_SHARE = 50, PART_CAP = 5, STORY_DEPTH_CAP = 8 };

/* A task on the chain, or a cause of one, with all the time that went there. */
struct story_node {
    struct story_node *parent, *first_child, *next; /* children are longest first */
    const struct chain_link *link;
    const struct cause *cause; /* the first of its kind; NULL for a task */
    int64_t time, depth;
    bool has_one_cpu;
};

struct story {
    const struct screen *screen;
    const struct explanation *explanation;
    struct map nodes;
    struct buffer text;
};

static struct story_node *node_of(struct story *story, struct story_node *parent,
                                  const struct chain_link *link, const struct cause *cause)
{
    int64_t key[] = {(int64_t)(intptr_t)parent,
                     cause ? cause->state * CAUSE_KIND_COUNT + cause->kind : -1,
                     cause ? cause->by_pid : link->pid,
                     cause ? cause->by : 0,
                     cause ? cause->function : link->function,
                     cause ? cause->letter : 0};
    bool added;
    struct story_node *node = map_put(&story->nodes, key, sizeof key, &added);
    if (added)
        *node = (struct story_node){.parent = parent,
                                    .link = link,
                                    .cause = cause,
                                    .depth = parent ? parent->depth + 1 : 0,
                                    .has_one_cpu = true};
    node->has_one_cpu &= cause && cause->cpu == node->cause->cpu && cause->cpu != NO_CPU;
    return node;
}

static int compare_nodes(const void *a, const void *b)
{
    const struct story_node *x = *(struct story_node *const *)a,
                            *y = *(struct story_node *const *)b;
    int64_t x_key = x->cause ? x->cause->start : x->link->pid,
            y_key = y->cause ? y->cause->start : y->link->pid;
    return x->time != y->time ? (x->time > y->time) - (x->time < y->time)
                              : (x_key < y_key) - (x_key > y_key);
}

static struct story_node *build(struct story *story)
{
    const struct explanation *explanation = story->explanation;
    struct story_node **nodes =
        mem_alloc(explanation->link_count + explanation->cause_count, sizeof(struct story_node *));
    for (size_t i = 0; i < explanation->link_count; i++) {
        struct story_node *parent = i ? nodes[explanation->links[i].parent] : NULL;
        nodes[i] =
            node_of(story, parent && parent->depth == STORY_DEPTH_CAP ? parent->parent : parent,
                    &explanation->links[i], NULL);
    }
    for (size_t i = 0; i < explanation->cause_count; i++) {
        const struct cause *cause = &explanation->causes[i];
        for (struct story_node *node = node_of(story, nodes[cause->link], NULL, cause); node;
             node = node->parent)
            node->time = time_add(node->time, time_subtract(cause->end, cause->start));
    }
    size_t count = 0;
    for (struct story_node *node = map_first(&story->nodes); node; node = map_next(node))
        nodes[count++] = node;
    qsort(nodes, count, sizeof(struct story_node *), compare_nodes);
    for (size_t i = 0; i < count; i++) {
        if (!nodes[i]->parent)
            continue;
        nodes[i]->next = nodes[i]->parent->first_child;
        nodes[i]->parent->first_child = nodes[i];
    }
    free(nodes);
    return map_first(&story->nodes);
}

void story_add_name(struct buffer *out, const struct label *name, const char *otherwise)
{
    if (name->known)
        text_escape(out, label_value(name).bytes, name->size);
    else
        buffer_add_text(out, otherwise);
}

static void add_task(struct story *story, uint32_t comm, int64_t pid)
{
    story_add_name(&story->text, &story->explanation->names[comm], "task");
    buffer_format(&story->text, "-%" PRId64, pid);
}

/* A higher number is a lower priority. */
static void add_inversion(struct story *story, int prio, int blocked_prio)
{
    if (prio != NO_PRIO && blocked_prio != NO_PRIO && prio > blocked_prio)
        buffer_format(&story->text, ", of lower priority (%d against %d)", prio, blocked_prio);
}

static void add_sleep(struct story *story, uint32_t letter, uint32_t function)
{
    const struct label *names = story->explanation->names;
    bool is_blocked = names[letter].known && *label_value(&names[letter]).bytes == 'D';
    buffer_add_text(&story->text, is_blocked ? "blocked" : "slept");
    buffer_add_text(&story->text, function ? " in " : "");
    story_add_name(&story->text, &names[function], "");
}

static void add_interrupt(struct story *story, bool is_soft, uint32_t name)
{
    buffer_add_text(&story->text, name ? "" : "a ");
    buffer_add_text(&story->text, is_soft ? "softirq" : "hardirq");
    buffer_add_text(&story->text, name ? " " : "");
    story_add_name(&story->text, &story->explanation->names[name], "");
}

static void describe_cause(struct story *story, const struct story_node *node)
{
    const struct cause *cause = node->cause;
    struct buffer *text = &story->text;
    if (cause->kind == CAUSE_UNKNOWN) {
        buffer_add_text(text,
                        story->explanation->subject.is_open &&
                                story->explanation->subject.is_wait && cause->cpu == NO_CPU
                            ? "not known: only sched_wakeup tells the CPU of a task that never runs"
                            : "not known: before the history, or in a gap");
        return;
    }
    if (cause->kind == CAUSE_SLEEP) {
        add_sleep(story, cause->letter, cause->function);
        buffer_add_text(text, cause->io_wait > 0 ? ", for I/O," : "");
        buffer_add_text(text, cause->by_holder ? " until " : "");
        if (cause->by_holder == HOLDER_TASK)
            buffer_add_text(text, "an interrupt");
        else if (cause->by_holder)
            add_interrupt(story, cause->by_holder == HOLDER_SOFTIRQ, cause->by);
        return;
    }
    buffer_add_text(text, cause->kind == CAUSE_SELF       ? "ran"
                          : cause->state == STATE_RUNNING ? "was interrupted by "
                          : cause->kind == CAUSE_IDLE     ? "queued while leaving idle"
                                                          : "queued behind ");
    if (cause->kind == CAUSE_TASK)
        add_task(story, cause->by, cause->by_pid);
    else if (cause->kind >= CAUSE_HARDIRQ)
        add_interrupt(story, cause->kind == CAUSE_SOFTIRQ, cause->by);
    if (node->has_one_cpu)
        buffer_format(text, " on CPU %d", cause->cpu);
    add_inversion(story, cause->by_prio, cause->prio);
}

void story_begin_line(const struct screen *screen, int64_t time, int64_t whole, enum hint clock)
{
    struct buffer text = {0};
    print_readably(&text, value_int(time), hint_length(clock));
    screen_right(screen, buffer_text(&text), clock == HINT_TIME ? 9 : 16);
    text.size = 0;
    label_share(&text, (uint64_t)time, (uint64_t)whole);
    screen_right(screen, buffer_text(&text), 7);
    screen_pad(screen, 2);
    buffer_free(&text);
}

static void print_line(struct story *story, int64_t time, int64_t depth, const char *style)
{
    story_begin_line(story->screen, time, explanation_length(story->explanation),
                     story->explanation->clock);
    screen_pad(story->screen, 2 * (size_t)(depth - 1));
    screen_style(story->screen, style);
    screen_text(story->screen, buffer_text(&story->text));
    screen_style(story->screen, NULL);
    screen_newline(story->screen);
    story->text.size = 0;
}

static bool is_shown(const struct story *story, const struct story_node *node)
{
    size_t rank = 0;
    for (const struct story_node *each = node ? node->parent->first_child : NULL; each != node;
         each = each->next)
        rank++;
    return node && rank < PART_CAP &&
           (!rank || node->time >= explanation_length(story->explanation) / LEAST_SHARE);
}

static void print_node(struct story *story, const struct story_node *node)
{
    if (node->cause) {
        describe_cause(story, node);
    } else {
        add_sleep(story, node->link->letter, node->link->function);
        buffer_add_text(&story->text, " until woken by ");
        add_task(story, node->link->comm, node->link->pid);
        add_inversion(story, node->link->prio, node->parent->link->prio);
        buffer_add_text(&story->text, ", which");
    }
    print_line(story, node->time, node->depth, NULL);
}

/* `node` is the first of its siblings that is not shown, or NULL. */
static void print_rest(struct story *story, const struct story_node *node)
{
    int64_t time = 0, depth = node ? node->depth : 0;
    for (; node; node = node->next)
        time = time_add(time, node->time);
    if (!time || time < explanation_length(story->explanation) / LEAST_SHARE)
        return;
    buffer_add_text(&story->text, "other causes");
    print_line(story, time, depth, FAINT);
}

static void print_heading(struct story *story)
{
    const struct explanation *explanation = story->explanation;
    const struct subject *subject = &explanation->subject;
    struct buffer *text = &story->text;
    if (!subject->is_wait) {
        story_add_name(text, &explanation->names[subject->name], "an interval");
        buffer_add_text(text, " in ");
    }
    add_task(story, subject->comm, subject->pid);
    if (subject->prio != NO_PRIO)
        buffer_format(text, " (prio %d)", subject->prio);
    buffer_add_text(text, subject->is_wait ? " waited " : " took ");
    buffer_add_text(text, subject->is_open ? "at least " : "");
    print_readably(text, value_int(explanation_length(explanation)),
                   hint_length(explanation->clock));
    buffer_add_text(text, ", from ");
    print_readably(text, value_int(subject->start), explanation->clock);
    screen_paragraph(story->screen, buffer_text(text), BOLD);
    text->size = 0;
}

void story_print(const struct screen *screen, const struct explanation *explanation)
{
    struct story story = {screen, explanation, MAP_OF(struct story_node), {0}};
    print_heading(&story);
    for (const struct story_node *node = build(&story)->first_child; node;) {
        print_node(&story, node);
        if (node->first_child) {
            node = node->first_child;
            continue;
        }
        for (; node->parent && !is_shown(&story, node->next); node = node->parent)
            print_rest(&story, node->next);
        node = node->next;
    }
    map_free(&story.nodes);
    buffer_free(&story.text);
}
