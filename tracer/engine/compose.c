#include "tracer/engine/compose.h"

#include "lib/util/json_in.h"
#include "process/timing.h"
#include "tracer/engine/query.h"

#include <poll.h>
#include <time.h>
#include <unistd.h>

#define MARK_LABEL "snug.trace"
#define EVENTS_SINCE(time) \
    "events", "--filter=event=start", "--format={{json .}}", "--since", (time)

struct start {
    char *id;
    char *project; /* NULL if it cannot be the command's */
    char *service;
};

struct compose {
    strv engine_words; /* the command up to the subcommand, for each client */
    strv compose_words;
    char *began; /* the time, which is also the mark */
    struct query stream;
    struct query backlog; /* what the stream may lag behind, at the end */
    struct query listing;
    bool ended;
    ARRAY(struct start) starts;
    size_t starts_listed; /* how many there were at the last listing */
    const char *project;  /* NULL until it is known */
};

static char *format_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    return string_format("%lld.%09ld", (long long)now.tv_sec, now.tv_nsec);
}

static const struct start *find_start(const struct compose *compose,
                                      const char *id)
{
    array_each(start, &compose->starts) {
        if (string_equal(start->id, id)) {
            return start;
        }
    }
    return NULL;
}

static const char *get_string(json_object *object, const char *key)
{
    return json_object_get_string(json_object_object_get(object, key));
}

/* Docker puts the container under "Actor", and Podman at the top. */
static void read_event(struct compose *compose, const char *line)
{
    AUTO_JSON *event = json_tokener_parse(line);
    json_object *actor = json_object_object_get(event, "Actor") ?: event;
    json_object *labels = json_object_object_get(actor, "Attributes");
    const char *id = get_string(actor, "ID");
    const char *mark = get_string(labels, MARK_LABEL);
    const char *service = get_string(labels, "com.docker.compose.service");
    const char *one_off = get_string(labels, "com.docker.compose.oneoff");
    bool marked = mark && string_equal(mark, compose->began);

    if (!id || find_start(compose, id)) {
        return;
    }
    struct start *start = array_push(&compose->starts);
    start->id = string_copy(id);
    /* Any container inherits a project and a service from an image that compose
     * built. A one-off without the mark is from someone else's compose run. */
    if (service && (marked || (one_off && string_equal(one_off, "False")))) {
        start->service = string_copy(service);
        start->project =
            string_copy(get_string(labels, "com.docker.compose.project"));
    }
    if (marked) {
        compose->project = compose->project ?: start->project;
    }
}

static void start_listing(struct compose *compose)
{
    compose->starts_listed = compose->starts.count;
    query_start(&compose->listing, &compose->compose_words,
                KEYS("ps", "--all", "--quiet"), false);
}

void compose_poll(struct compose *compose, bool command_ended)
{
    AUTO_STRV events = {0};
    AUTO_STRV ids = {0};

    if (command_ended && !TAKE(compose->ended, true)) {
        AUTO_FREE char *now = format_now();

        query_start(&compose->backlog, &compose->engine_words,
                    KEYS(EVENTS_SINCE(compose->began), "--until", now), false);
    }
    query_read(&compose->stream, &events);
    query_read(&compose->backlog, &events);
    array_each(line, &events) {
        read_event(compose, *line);
    }
    query_read(&compose->listing, &ids);
    array_each(id, &ids) {
        const struct start *start = find_start(compose, *id);

        compose->project = compose->project ?: start ? start->project : NULL;
    }
    if (!compose->project && !compose->listing.pid &&
        compose->starts_listed < compose->starts.count) {
        start_listing(compose);
    }
}

bool compose_is_asking(const struct compose *compose)
{
    return compose->backlog.pid || (compose->listing.pid && !compose->project);
}

const char *compose_failure(const struct compose *compose)
{
    return compose->listing.failure ?: compose->stream.failure
                                    ?: compose->backlog.failure;
}

enum ownership compose_judge(const struct compose *compose, const char *id)
{
    const struct start *start = find_start(compose, id);

    if (!start || (start->project && !compose->project)) {
        return OWNERSHIP_UNKNOWN;
    }
    return start->project && string_equal(start->project, compose->project)
               ? OWNERSHIP_OWN
               : OWNERSHIP_FOREIGN;
}

const char *compose_service(const struct compose *compose, const char *id)
{
    return find_start(compose, id)->service;
}

size_t compose_count_started(const struct compose *compose)
{
    size_t count = 0;

    array_each(start, &compose->starts) {
        count += compose_judge(compose, start->id) == OWNERSHIP_OWN;
    }
    return count;
}

/* The engine's client is docker for `docker compose` and `docker-compose`. */
static void split_command(struct compose *compose, char *const *command,
                          size_t program, size_t verb)
{
    const char *name = string_basename(command[program]);

    for (size_t i = 0; i < verb; i++) {
        strv_push(&compose->compose_words, command[i]);
        if (i < program) {
            strv_push(&compose->engine_words, command[i]);
        }
    }
    if (strchr(name, '-')) {
        *array_push(&compose->engine_words) =
            string_format("%.*s", (int)strcspn(name, "-"), name);
    }
}

int compose_create(char *const *command, size_t program, size_t verb,
                   struct compose **ret_compose, char **ret_run_option,
                   struct error *error)
{
    struct compose *compose = memory_zeroed(1, sizeof *compose);

    *ret_compose = compose;
    compose->began = format_now();
    *ret_run_option =
        string_format("--label=" MARK_LABEL "=%s", compose->began);
    split_command(compose, command, program, verb);
    query_start(&compose->stream, &compose->engine_words,
                KEYS(EVENTS_SINCE(compose->began)), true);
    /* A trial, so that a workload is not run in vain. */
    start_listing(compose);
    while (compose_is_asking(compose)) {
        poll(NULL, 0, JOB_POLL_MS);
        compose_poll(compose, false);
    }
    if (compose_failure(compose)) {
        error_describe(error, 0, "cannot ask for the project's containers: %s",
                       compose_failure(compose));
        error_advise(error, "`compose ps --all --quiet` and `docker events` "
                            "must both work, as the user who runs snug");
        return -EIO;
    }
    return 0;
}

void compose_destroy(struct compose *compose)
{
    if (!compose) {
        return;
    }
    query_done(&compose->stream);
    query_done(&compose->backlog);
    query_done(&compose->listing);
    array_each(start, &compose->starts) {
        free(start->id);
        free(start->project);
        free(start->service);
    }
    free(compose->starts.items);
    strv_done(&compose->engine_words);
    strv_done(&compose->compose_words);
    free(compose->began);
    free(compose);
}
