/* Walks back from a syscall instruction, through copies and into callers, until
 * each way has met the constant that it passes. */
#include "tracer/scan/program.h"

#include <search.h>
#include <string.h>

enum {
    QUESTION_LIMIT = 200000,
    OBJECT_BYTES = 64,
};

/* What does this location hold just before this step? */
struct question {
    struct function *function;
    size_t step;
    struct location location;
};

struct search {
    struct program_graph *graph;
    const struct convention *convention;
    ARRAY(struct question) open;
    void *asked; /* a tsearch tree */
    size_t count;
};

static const struct body *body_of(struct search *search,
                                  struct function *function)
{
    if (!function->body) {
        function->body = memory_zeroed(1, sizeof *function->body);
        decoder_read(&search->graph->decoder, function->image, function->start,
                     image_function_end(function), function->body);
    }
    return function->body;
}

static size_t step_at(const struct body *body, uint64_t address)
{
    size_t index = 0;

    while (index + 1 < body->steps.count &&
           body->steps.items[index].address < address) {
        index++;
    }
    return index;
}

static void give_up(struct search *search, const struct function *function)
{
    AUTO_TEXT name = {0};

    program_name_function(function, &name);
    program_note_gap(
        search->graph,
        "%s computes a syscall's number, or is given it through a pointer",
        name.data);
}

static int compare_questions(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct question));
}

static void ask(struct search *search, struct question question)
{
    if (question.location.holder == HOLDER_CONSTANT) {
        program_note_call(search->graph, (uint32_t)question.location.index,
                          question.function);
    } else if (question.location.holder == HOLDER_OTHER ||
               search->count > QUESTION_LIMIT) {
        give_up(search, question.function);
    } else if (!tfind(&question, &search->asked, compare_questions)) {
        struct question *kept = memory_zeroed(1, sizeof *kept);

        *kept = question;
        memory_checked(tsearch(kept, &search->asked, compare_questions));
        *array_push(&search->open) = question;
        search->count++;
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

/* Other code may then write to the location, as part of a small object. */
static bool is_exposed(const struct body *body, struct location location)
{
    array_each(step, &body->steps) {
        if (location.holder != HOLDER_REGISTER &&
            step->exposed.holder == location.holder &&
            (uint32_t)location.index - (uint32_t)step->exposed.index <
                OBJECT_BYTES) {
            return true;
        }
    }
    return false;
}

/* The location holds the value just after this step. */
static void pass_back(struct search *search, struct question question)
{
    const struct step *step =
        &question.function->body->steps.items[question.step];
    struct location location = question.location;
    uint32_t spoiled = step->spoiled;

    if (step->flow == FLOW_CALL) {
        spoiled = ~search->convention->preserved;
        if (is_exposed(question.function->body, location)) {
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
    size_t ways = 0;

    array_each(edge, &question.function->callers) {
        if (edge->target != address) {
            continue;
        }
        const struct body *body = body_of(search, edge->from);
        struct question there = {edge->from, step_at(body, edge->source),
                                 question.location};
        if (body->steps.items[there.step].flow == FLOW_CALL) {
            there.location = moved(there.location,
                                   -search->convention->return_address_bytes);
            ask(search, there);
        } else {
            pass_back(search, there);
        }
        ways++;
    }
    return ways;
}

/* With no target, it takes the jumps that go through a table. */
static size_t ask_jumps(struct search *search, struct question question,
                        uint64_t target)
{
    const struct body *body = question.function->body;
    size_t ways = 0;

    array_each(step, &body->steps) {
        if ((step->flow == FLOW_JUMP || step->flow == FLOW_BRANCH) &&
            step->target == target && (target || !step->reference)) {
            question.step = (size_t)(step - body->steps.items);
            ask(search, question);
            ways++;
        }
    }
    return ways;
}

static void answer(struct search *search, struct question question)
{
    const struct step *steps = body_of(search, question.function)->steps.items;
    uint64_t address = steps[question.step].address;
    size_t ways = ask_callers(search, question, address) +
                  ask_jumps(search, question, address);
    size_t before = question.step;

    if (question.step == 0) {
        if (question.function->pointed_to || !ways) {
            give_up(search, question.function);
        }
        return;
    }
    while (before > 1 && steps[before - 1].flow == FLOW_PADDING) {
        before--;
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
               !ask_jumps(search, question, 0)) {
        give_up(search, question.function);
    }
}

void values_resolve(struct program_graph *graph, const struct edge *site)
{
    struct search search = {.graph = graph,
                            .convention = &conventions[graph->scan->abi]};

    ask(&search, (struct question){
                     site->from,
                     step_at(body_of(&search, site->from), site->source),
                     {HOLDER_REGISTER, search.convention->number_register}});
    for (size_t i = 0; i < search.open.count; i++) {
        answer(&search, search.open.items[i]);
    }
    free(search.open.items);
    tdestroy(search.asked, free);
}
