/* Walks back from a syscall instruction, through copies and into callers, until
 * each way has met the constant that it passes. */
#include "tracer/scan/listing.h"
#include "tracer/scan/program.h"

#include <string.h>

enum {
    QUESTION_LIMIT = 2000000,
    /* A loop that moves the stack would otherwise give new places for ever. */
    SLOT_LIMIT = 256,
};

/* In place of a step: each jump that goes through a table. */
#define TABLE_JUMPS SIZE_MAX

/* What does this location hold just before this step? */
struct question {
    struct function *function;
    size_t step;
    struct location location;
};

/* All sites share one, since an answer holds whichever of them asks. */
struct search {
    struct program_graph *graph;
    const struct convention *convention;
    ARRAY(struct question) open;
    struct lookup asked;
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

static void give_up(struct search *search, const struct function *function)
{
    AUTO_TEXT name = {0};

    program_name_function(function, &name);
    program_note_unresolved(
        search->graph,
        "%s computes a syscall's number, or is given it through a pointer",
        name.data);
}

static int compare_questions(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct question));
}

static bool is_new(const struct search *search, const struct question *question)
{
    return !lookup_find(&search->asked, question, compare_questions);
}

static void remember(struct search *search, const struct question *question)
{
    lookup_add(&search->asked, question, sizeof *question, compare_questions);
    search->count++;
}

static void ask(struct search *search, struct question question)
{
    enum holder holder = question.location.holder;
    struct step_note *note = &question.function->listing->notes[question.step];

    if (holder == HOLDER_CONSTANT) {
        program_note_call(search->graph, (uint32_t)question.location.index,
                          question.function);
    } else if (!is_new(search, &question)) {
        return;
    } else if (holder == HOLDER_OTHER || (holder != HOLDER_REGISTER &&
                                          ++note->slots_sought > SLOT_LIMIT)) {
        give_up(search, question.function);
    } else if (search->count >= QUESTION_LIMIT) {
        program_note_unresolved(search->graph,
                                "the search for syscalls' numbers stopped at "
                                "its limit of %d steps",
                                QUESTION_LIMIT);
    } else {
        remember(search, &question);
        *array_push(&search->open) = question;
    }
}

static struct location moved(struct location location, int32_t stack_change)
{
    if (location.holder == HOLDER_STACK) {
        location.index =
            (int32_t)((uint32_t)location.index + (uint32_t)stack_change);
    }
    return location;
}

/* Whether the step moves the register from which the location is measured. */
static bool loses_base(const struct convention *convention,
                       const struct step *step, struct location location)
{
    if (location.holder == HOLDER_FRAME) {
        return step->spoiled & convention->frame_pointer;
    }
    return location.holder == HOLDER_STACK && !step->stack_change &&
           (step->spoiled & convention->stack_pointer);
}

/* The location holds the value just after this step. */
static void pass_back(struct search *search, struct question question)
{
    const struct listing *listing = question.function->listing;
    const struct step *step = &listing->body.steps.items[question.step];
    struct location location = question.location;
    uint32_t spoiled = step->spoiled;

    if (step->flow == FLOW_CALL) {
        spoiled = ~search->convention->preserved;
        if (listing_exposes(listing, location)) {
            give_up(search, question.function);
        }
    } else if (step->flow == FLOW_SYSCALL) {
        spoiled = search->convention->spoiled_by_syscall;
    }
    if (step->to.holder == location.holder &&
        step->to.index == location.index) {
        ask(search,
            (struct question){question.function, question.step, step->from});
        if (step->conditional) {
            ask(search, question);
        }
    } else if (location.holder == HOLDER_REGISTER
                   ? spoiled >> location.index & 1
                   : loses_base(search->convention, step, location)) {
        give_up(search, question.function);
    } else {
        question.location = moved(location, step->stack_change);
        ask(search, question);
    }
}

/* Returns how many ways lead here from other functions. */
static size_t ask_callers(struct search *search, struct question question,
                          uint64_t address)
{
    struct entry_range callers =
        listing_callers_of(question.function->listing, address);

    for (size_t i = 0; i < callers.count; i++) {
        const struct edge *edge =
            &question.function->callers.items[callers.items[i].index];
        const struct listing *listing = listing_of(search, edge->from);
        struct question there = {edge->from,
                                 listing_step_at(listing, edge->source),
                                 question.location};

        if (listing->body.steps.items[there.step].flow == FLOW_CALL) {
            there.location = moved(there.location,
                                   -search->convention->return_address_bytes);
            ask(search, there);
        } else {
            pass_back(search, there);
        }
    }
    return callers.count;
}

static size_t ask_jumps(struct search *search, struct question question,
                        uint64_t target)
{
    struct entry_range jumps =
        listing_jumps_to(question.function->listing, target);

    for (size_t i = 0; i < jumps.count; i++) {
        question.step = jumps.items[i].index;
        ask(search, question);
    }
    return jumps.count;
}

/* Any of them may lead to any case, so they are asked once for all cases. */
static size_t ask_table_jumps(struct search *search, struct question question)
{
    question.step = TABLE_JUMPS;
    if (!is_new(search, &question)) {
        return listing_jumps_to(question.function->listing, 0).count;
    }
    remember(search, &question);
    return ask_jumps(search, question, 0);
}

static void answer(struct search *search, struct question question)
{
    const struct listing *listing = question.function->listing;
    const struct step *steps = listing->body.steps.items;
    uint64_t address = steps[question.step].address;
    size_t ways = ask_callers(search, question, address);
    size_t before = listing->notes[question.step].padding_start;

    ways += ask_jumps(search, question, address);
    if (question.step == 0) {
        if (question.function->pointed_to || !ways) {
            give_up(search, question.function);
        }
        return;
    }
    enum flow flow = steps[before - 1].flow;
    /* Where a jump lands just after a call, the call may well not return. */
    bool lost_in_call =
        flow == FLOW_CALL && question.location.holder == HOLDER_REGISTER &&
        !(search->convention->preserved >> question.location.index & 1);
    if ((flow != FLOW_JUMP && flow != FLOW_END && !(ways && lost_in_call)) ||
        (!ways && before < question.step)) {
        question.step--;
        pass_back(search, question);
    } else if (!ways && steps[question.step].flow != FLOW_PADDING &&
               !ask_table_jumps(search, question)) {
        give_up(search, question.function);
    }
}

void values_resolve(struct program_graph *graph)
{
    struct search search = {.graph = graph,
                            .convention = &conventions[graph->scan->abi]};

    array_each(site, &graph->sites) {
        const struct listing *listing = listing_of(&search, site->from);

        ask(&search, (struct question){site->from,
                                       listing_step_at(listing, site->source),
                                       {HOLDER_REGISTER,
                                        search.convention->number_register}});
        for (size_t i = 0; i < search.open.count; i++) {
            answer(&search, search.open.items[i]);
        }
        search.open.count = 0;
    }
    free(search.open.items);
    lookup_done(&search.asked, free);
}
