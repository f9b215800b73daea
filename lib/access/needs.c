#include "lib/access/needs.h"

#include "lib/access/margin.h"
#include "lib/access/notation.h"
#include "lib/access/resolve.h"

#include <netinet/in.h>

const char thread_name_warning[] =
    "names a thread through /proc, which fails under snug run; most tools go "
    "on, and only --allow write:/proc with read:/proc grants it";

bool access_names_thread(const struct access_set *uses,
                         const struct access_rule *use)
{
    const struct access_rule writing = access_as(use, ACCESS_WRITE);

    return access_matches(use, "/proc/[0-9]*/comm") &&
           access_set_has(uses, &writing);
}

void access_find_gains(const struct access_set *granted,
                       const struct access_rule *move, struct access_set *gains)
{
    static const enum access_kind kinds[] = {ACCESS_READ, ACCESS_EXEC,
                                             ACCESS_UNIX, ACCESS_LIST};

    if (move->kind != ACCESS_MOVE && move->kind != ACCESS_MOVE_TREE) {
        return;
    }
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        AUTO_ACCESS after = access_of_path(kinds[i], move->destination);
        AUTO_ACCESS before = access_of_path(kinds[i], move->path);

        if ((kinds[i] != ACCESS_LIST || move->kind == ACCESS_MOVE_TREE) &&
            access_set_covers(granted, &after) &&
            !access_set_covers(granted, &before)) {
            access_go_up(&before);
            access_set_push(gains, &before);
        }
    }
}

/* O_CREAT on a file that has a rule of its own creates nothing, and Landlock
 * lets a tool reach a Unix socket that it made itself. */
static bool needs_no_rule(const struct access_set *granted,
                          const struct access_set *uses,
                          const struct access_rule *use)
{
    const struct access_rule writing = access_as(use, ACCESS_WRITE);
    const struct access_rule making = access_as(use, ACCESS_CREATE);

    if (use->kind == ACCESS_UNIX) {
        return access_set_has(uses, &making);
    }
    return use->kind == ACCESS_CREATE && access_set_has(granted, &writing) &&
           access_set_has(uses, &writing);
}

/* An interpreter that cannot store its bytecode goes on without. */
static bool refreshes_bytecode(const struct access_rule *use)
{
    return (use->kind != ACCESS_READ &&
            access_matches(use, "*/__pycache__/*.pyc.[0-9]*")) ||
           (use->kind == ACCESS_CREATE &&
            (access_matches(use, "*/__pycache__") ||
             access_matches(use, "*/__pycache__/*.pyc")));
}

bool access_may_rank_addresses(const struct access_set *granted,
                               const struct access_rule *use)
{
    struct access_rule service = *use;

    service.protocol = IPPROTO_TCP;
    return use->kind == ACCESS_CONNECT && use->protocol == IPPROTO_UDP &&
           use->ports.first != DNS_PORT && !access_is_range(use) &&
           (use->ports.first == 0 || use->ports.first == UINT16_MAX ||
            access_set_covers(granted, &service));
}

static void add_denied(const struct access_rule *need,
                       const struct base_dirs *dirs,
                       struct shortfall *shortfall)
{
    AUTO_ACCESS rule = access_abbreviate(need, dirs);
    AUTO_FREE char *name = access_format(&rule);

    if (shortfall->denied.list.count < ACCESS_RULE_LIMIT) {
        strset_add(&shortfall->denied, name);
    }
}

static void judge(const struct access_set *granted,
                  const struct access_set *uses, const struct access_rule *use,
                  const struct base_dirs *dirs, struct shortfall *shortfall)
{
    AUTO_ACCESS need = access_need(use);
    AUTO_STRBUF warning = {0};

    if (access_matches(use, QUEUE_DIRECTORY) && !access_reaches_queues()) {
        strbuf_add(&warning, "uses message queues, and " QUEUE_ADVICE);
        add_denied(&need, dirs, shortfall);
    } else if (access_set_covers(granted, &need) ||
               needs_no_rule(granted, uses, use) || refreshes_bytecode(use)) {
        return;
    } else if (access_names_thread(uses, use)) {
        strbuf_add(&warning, "%s", thread_name_warning);
    } else if (access_looks_up_hosts(uses) &&
               access_may_rank_addresses(granted, use)) {
        strbuf_add(
            &warning,
            "is refused connect:%u/udp under snug run; that does no harm "
            "if it is only libc ranking a name's addresses",
            use->ports.first);
    } else {
        add_denied(&need, dirs, shortfall);
    }
    if (warning.length) {
        strset_add(&shortfall->warnings, warning.data);
    }
}

void shortfall_find(const struct access_set *granted,
                    const struct access_set *uses, const struct base_dirs *dirs,
                    struct shortfall *shortfall)
{
    AUTO_ACCESS_SET gains = {0};

    array_each(use, uses) {
        if (access_is_use(use)) {
            judge(granted, uses, use, dirs, shortfall);
        }
        access_find_gains(granted, use, &gains);
    }
    array_each(gain, &gains) {
        add_denied(gain, dirs, shortfall);
    }
    if (gains.count) {
        strset_add(
            &shortfall->warnings,
            "moves a file to where it would gain a right, which gives "
            "EXDEV unless the directory that it leaves has that right too");
    }
}

void shortfall_done(struct shortfall *shortfall)
{
    strset_done(&shortfall->denied);
    strset_done(&shortfall->warnings);
}
