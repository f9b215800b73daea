/* The ptrace loop: finding the task that has an event, and sleeping until one
 * does.
 *
 * Only a sweep, waitid(P_ALL), can show that no task has one, and it visits
 * them all. So in a crowd the loop asks the likely tasks by id, and rests
 * between sweeps for a time that grows with the crowd. */
#include "process/timing.h"
#include "process/tree.h"

#include <sched.h>

enum {
    SPIN_POLLS = 200,
    /* How many events may pass before signals and starved tasks get a turn. */
    BURST = 512,
    /* With fewer tasks, a sweep costs less than avoiding it does. */
    CROWD = 64,
    /* This many tasks count as likely, each for this many events. */
    LIKELY_TASKS = 8,
    LIKELY_EVENTS = 256,
    /* Asking each task costs as much as this many sweeps. */
    SWEEPS_PER_ROUND = 8,
};

struct loop {
    struct tree *tree;
    /* The last tasks to be served, born or named by SIGCHLD. */
    struct likely {
        pid_t id;
        size_t until; /* by events */
    } likely[LIKELY_TASKS];
    size_t events;
    size_t surprises; /* sweeps in a row that found an unlikely task */
    int64_t rest_us;
    size_t polls;     /* since the last event */
    int64_t sweep_at; /* by now_us */
    /* The last sweep found nothing, and any later event has left SIGCHLD
     * pending. Only then may snug sleep for as long as it likes. */
    bool settled;
};

static int64_t now_us(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (int64_t)time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

/* Returns whether it was likely already. */
static bool expect(struct loop *loop, pid_t id)
{
    struct likely *slot = loop->likely;

    if (id <= 0) {
        return false;
    }
    for (size_t i = 1; i < LIKELY_TASKS && slot->id != id; i++) {
        if (loop->likely[i].id == id || loop->likely[i].until < slot->until) {
            slot = &loop->likely[i];
        }
    }
    const bool known = slot->id == id && slot->until > loop->events;
    *slot = (struct likely){id, loop->events + LIKELY_EVENTS};
    return known;
}

static pid_t serve(struct loop *loop, pid_t which)
{
    const pid_t id = tree_serve(loop->tree, which);

    loop->events += id > 0;
    loop->polls = id > 0 ? 0 : loop->polls + 1;
    if (id > 0 && !expect(loop, id) && !which) {
        loop->surprises++;
    } else if (!which) {
        loop->surprises = 0;
    }
    expect(loop, TAKE(loop->tree->newborn, 0));
    return id;
}

static void serve_likely(struct loop *loop)
{
    loop->settled = false;
    loop->polls++;
    expect(loop, job_poll_child(loop->tree->job));
    for (size_t i = 0; i < LIKELY_TASKS; i++) {
        struct likely *likely = &loop->likely[i];

        if (likely->until > loop->events && serve(loop, likely->id) < 0) {
            likely->until = 0;
        }
    }
}

static void serve_all(struct loop *loop)
{
    AUTO_ARRAY pid_list ids = {0};

    array_each(task, &loop->tree->tasks) {
        *array_push(&ids) = (*task)->id;
    }
    array_each(id, &ids) {
        serve(loop, *id);
    }
}

/* Sweeps follow one another while they find surprises. After that each rest is
 * longer than the last. */
static void plan_sweep(struct loop *loop)
{
    const int64_t longest =
        timeout_sooner((int64_t)loop->tree->tasks.count * SWEEP_REST_US,
                       SWEEP_REST_LIMIT_MS * US_PER_MS);

    if (loop->surprises >= SWEEPS_PER_ROUND) {
        loop->surprises = 0;
        serve_all(loop);
    }
    loop->rest_us =
        loop->surprises
            ? 0
            : timeout_sooner(2 * loop->rest_us + longest / SWEEPS_PER_ROUND,
                             longest);
    loop->sweep_at = now_us() + loop->rest_us;
}

static int serve_some(struct loop *loop)
{
    const bool crowded = loop->tree->tasks.count >= CROWD;

    if (crowded && now_us() < loop->sweep_at) {
        serve_likely(loop);
        return 0;
    }
    const pid_t id = serve(loop, 0);
    TRY(id);
    loop->settled = id == 0;
    if (crowded) {
        plan_sweep(loop);
    }
    return 0;
}

static bool has_spare_processor(void)
{
    cpu_set_t set;

    return sched_getaffinity(0, sizeof set, &set) == 0 && CPU_COUNT(&set) > 1;
}

static int64_t time_to_sweep(const struct loop *loop)
{
    if (loop->settled) {
        return -1;
    }
    const int64_t left = loop->sweep_at - now_us();
    return left > 0 ? left : 0;
}

static void pause_for_signals(struct loop *loop, bool busy)
{
    struct tree *tree = loop->tree;
    int64_t timeout_ms = tree->hooks->pausing ? tree->hooks->pausing(tree) : -1;
    const struct task *root = tree_find(tree, job_root(tree->job));
    /* Tasks that are being killed still look stopped. */
    const bool stopping =
        !job_is_killing(tree->job) &&
        job_sync_stop(tree->job, root ? root->stop_signal : 0);

    if (stopping || tree->held || !tree->owned) {
        timeout_ms = timeout_sooner(timeout_ms, TREE_POLL_MS);
    }
    const int64_t timeout_us =
        busy ? 0 : timeout_sooner(timeout_ms * US_PER_MS, time_to_sweep(loop));
    expect(loop, job_sleep(tree->job, tree->watch.read ? tree->watch.fd : -1,
                           timeout_us));
    tree_serve_watch(&tree->watch);
}

int tree_follow(struct tree *tree, struct error *error)
{
    struct loop loop = {.tree = tree};
    size_t last_turn = 0;

    tree->spinning = tree->spinning && has_spare_processor();
    for (;;) {
        const size_t before = loop.events;
        int result = serve_some(&loop);

        if (result < 0) {
            errno = -result;
            return result == -ECHILD ? 0 : error_system(error, "cannot wait");
        }
        bool due = loop.events - last_turn >= BURST + tree->tasks.count;
        if (!due && (loop.events > before ||
                     (tree->spinning && loop.polls < SPIN_POLLS))) {
            continue;
        }
        /* A sweep always goes in the same order, so a few busy tasks could
         * starve the rest. */
        if (due) {
            serve_all(&loop);
            last_turn = loop.events;
        }
        if (job_should_detach(tree->job)) {
            return 0;
        }
        /* These visit every task, as a sweep does. */
        if (due || loop.settled) {
            tree_release_overdue(tree);
            job_reap_orphans(tree->job);
        }
        pause_for_signals(&loop, due);
    }
}
