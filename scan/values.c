/* Walks back from a syscall instruction, through copies and into callers, until
 * every path has reached the constant that is the syscall's number. */
#include "scan/listing.h"
#include "scan/program.h"

#include <string.h>

enum {
    QUERY_LIMIT = 2000000,
    /* A loop that moves the stack would otherwise give new slots for ever. */
    SLOT_LIMIT = 256,
};

/* A query's index that stands for all of the function's indirect jumps. */
#define TABLE_JUMPS SIZE_MAX

/* Asks which values a location can hold just before an instruction. */
struct query {
    struct function *function;
    size_t index;
    struct location location;
};

/* One search serves all syscall instructions, so no query is answered twice. */
struct search {
    struct program_graph *graph;
    const struct calling_convention *convention;
    ARRAY(struct query) worklist;
    struct lookup seen;
    size_t count;
};

static struct listing *listing_of(struct search *search,
                                  struct function *function)
{
    if (!function->listing) {
        function->listing = listing_create(&search->graph->decoder, function);
    }
    return function->listing;
}

static void note_unknown_number(struct search *search,
                                const struct function *function)
{
    AUTO_STRBUF name = {0};

    program_name_function(function, &name);
    program_note_unresolved(
        search->graph,
        "%s computes a syscall's number, or is given it through a pointer",
        name.data);
}

static int compare_queries(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct query));
}

static bool is_new(const struct search *search, const struct query *query)
{
    return !lookup_find(&search->seen, query, compare_queries);
}

static void remember(struct search *search, const struct query *query)
{
    lookup_add(&search->seen, query, sizeof *query, compare_queries);
    search->count++;
}

static void ask(struct search *search, struct query query)
{
    enum location_kind kind = query.location.kind;
    struct insn_note *note = &query.function->listing->notes[query.index];

    if (kind == LOCATION_CONSTANT) {
        program_note_call(search->graph, (uint32_t)query.location.index,
                          query.function);
    } else if (!is_new(search, &query)) {
        return;
    } else if (kind == LOCATION_OTHER || (kind != LOCATION_REGISTER &&
                                          ++note->slot_queries > SLOT_LIMIT)) {
        note_unknown_number(search, query.function);
    } else if (search->count >= QUERY_LIMIT) {
        program_note_unresolved(search->graph,
                                "the search for syscalls' numbers stopped at "
                                "its limit of %d steps",
                                QUERY_LIMIT);
    } else {
        remember(search, &query);
        *array_push(&search->worklist) = query;
    }
}

static struct location moved(struct location location, int32_t stack_change)
{
    if (location.kind == LOCATION_STACK) {
        location.index =
            (int32_t)((uint32_t)location.index + (uint32_t)stack_change);
    }
    return location;
}

/* Whether the instruction moves the register from which the location is
 * measured. */
static bool loses_base(const struct calling_convention *convention,
                       const struct insn *insn, struct location location)
{
    if (location.kind == LOCATION_FRAME) {
        return insn->clobbered & convention->frame_pointer;
    }
    return location.kind == LOCATION_STACK && !insn->stack_change &&
           (insn->clobbered & convention->stack_pointer);
}

/* Takes a query about the moment after its instruction, and asks where the
 * value was before it. */
static void step_back(struct search *search, struct query query)
{
    const struct listing *listing = query.function->listing;
    const struct insn *insn = &listing->insns.items[query.index];
    struct location location = query.location;
    uint32_t clobbered = insn->clobbered;

    if (insn->flow == FLOW_CALL) {
        clobbered = ~search->convention->preserved;
        if (listing_escapes(listing, location)) {
            note_unknown_number(search, query.function);
        }
    } else if (insn->flow == FLOW_SYSCALL) {
        clobbered = search->convention->clobbered_by_syscall;
    }
    if (insn->to.kind == location.kind && insn->to.index == location.index) {
        ask(search, (struct query){query.function, query.index, insn->from});
        if (insn->conditional) {
            ask(search, query);
        }
    } else if (location.kind == LOCATION_REGISTER
                   ? clobbered >> location.index & 1
                   : loses_base(search->convention, insn, location)) {
        note_unknown_number(search, query.function);
    } else {
        query.location = moved(location, insn->stack_change);
        ask(search, query);
    }
}

/* Continues the query in each function that calls or jumps to the address, and
 * returns how many there are. */
static size_t ask_callers(struct search *search, struct query query,
                          uint64_t address)
{
    index_list callers =
        listing_find(&query.function->listing->callers, address);

    array_each(caller, &callers) {
        const struct edge *edge = &query.function->callers.items[caller->index];
        const struct listing *listing = listing_of(search, edge->from);
        struct query in_caller = {
            edge->from, listing_insn_at(listing, edge->source), query.location};

        if (listing->insns.items[in_caller.index].flow == FLOW_CALL) {
            in_caller.location = moved(
                in_caller.location, -search->convention->return_address_bytes);
            ask(search, in_caller);
        } else {
            step_back(search, in_caller);
        }
    }
    return callers.count;
}

static size_t ask_jumps(struct search *search, struct query query,
                        uint64_t target)
{
    index_list jumps = listing_find(&query.function->listing->jumps, target);

    array_each(jump, &jumps) {
        query.index = jump->index;
        ask(search, query);
    }
    return jumps.count;
}

/* Any indirect jump may lead to any case of a switch, so the jumps are queried
 * once for all cases. */
static size_t ask_table_jumps(struct search *search, struct query query)
{
    query.index = TABLE_JUMPS;
    if (!is_new(search, &query)) {
        return listing_find(&query.function->listing->jumps, 0).count;
    }
    remember(search, &query);
    return ask_jumps(search, query, 0);
}

static void answer(struct search *search, struct query query)
{
    const struct listing *listing = query.function->listing;
    const struct insn *insns = listing->insns.items;
    uint64_t address = insns[query.index].address;
    size_t predecessors = ask_callers(search, query, address);
    size_t before = listing->notes[query.index].padding_start;

    predecessors += ask_jumps(search, query, address);
    if (query.index == 0) {
        if (query.function->address_taken || !predecessors) {
            note_unknown_number(search, query.function);
        }
        return;
    }
    enum flow flow = insns[before - 1].flow;
    /* If a jump lands just after a call that would clobber the value, assume
     * that the call does not return. */
    bool lost_in_call =
        flow == FLOW_CALL && query.location.kind == LOCATION_REGISTER &&
        !(search->convention->preserved >> query.location.index & 1);
    if ((flow != FLOW_JUMP && flow != FLOW_END &&
         !(predecessors && lost_in_call)) ||
        (!predecessors && before < query.index)) {
        query.index--;
        step_back(search, query);
    } else if (!predecessors && insns[query.index].flow != FLOW_PADDING &&
               !ask_table_jumps(search, query)) {
        note_unknown_number(search, query.function);
    }
}

void values_resolve(struct program_graph *graph)
{
    struct search search = {
        .graph = graph, .convention = &calling_conventions[graph->scan->abi]};

    array_each(insn, &graph->syscall_insns) {
        const struct listing *listing = listing_of(&search, insn->from);

        ask(&search, (struct query){insn->from,
                                    listing_insn_at(listing, insn->source),
                                    {LOCATION_REGISTER,
                                     search.convention->number_register}});
        for (size_t i = 0; i < search.worklist.count; i++) {
            answer(&search, search.worklist.items[i]);
        }
        search.worklist.count = 0;
    }
    free(search.worklist.items);
    lookup_done(&search.seen, free);
}
