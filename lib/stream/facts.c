#include "stream/facts.h"

#include <string.h>

#include "base/compiler.h"

/* Further events are noted as one, as if all had been thinned. */
enum { EVENT_CAP = 65536 };

static bool add_lack(struct facts *facts, const char *event, unsigned lack)
{
    if (facts->lacks.count >= EVENT_CAP && !map_find(&facts->lacks, event, strlen(event))) {
        event = EVERY_EVENT;
        lack = LACK_BY_OTHER;
    }
    unsigned *known = map_put(&facts->lacks, event, strlen(event), NULL), before = *known;
    *known |= lack;
    return *known != before;
}

bool facts_add(struct facts *facts, struct fact fact)
{
    struct facts before = *facts;
    if (fact.kind == FACT_LACK)
        return add_lack(facts, fact.text, (unsigned)fact.number);
    if (fact.kind == FACT_FIRST)
        facts->extent.first = MIN(facts->extent.first, fact.number);
    if (fact.kind == FACT_LAST)
        facts->extent.last = MAX(facts->extent.last, fact.number);
    facts->reordered |= fact.kind == FACT_REORDERED;
    return facts->extent.first != before.extent.first || facts->extent.last != before.extent.last ||
           facts->reordered != before.reordered;
}

void facts_merge(struct facts *facts, const struct facts *more)
{
    facts->extent.first = MIN(facts->extent.first, more->extent.first);
    facts->extent.last = MAX(facts->extent.last, more->extent.last);
    facts->reordered |= more->reordered;
    for (const unsigned *lack = map_first(&more->lacks); lack; lack = map_next(lack))
        add_lack(facts, map_key(&more->lacks, lack, NULL), *lack);
}

void facts_free(struct facts *facts)
{
    map_free(&facts->lacks);
    *facts = NO_FACTS;
}
