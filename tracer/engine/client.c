#include "tracer/engine/client.h"

#include "lib/util/file.h"
#include "lib/util/json_in.h"

#include <string.h>
#include <unistd.h>

#define COMPOSE_PROGRAMS "docker-compose", "podman-compose"
#define CLIENT_PROGRAMS \
    "docker", "podman", "nerdctl", "ctr", "crictl", "kubectl", COMPOSE_PROGRAMS

static const char id_option[] = "--cidfile";

static const char *find_user_cidfile(char *const *argv)
{
    for (; *argv; argv++) {
        if (string_equal(*argv, id_option)) {
            return argv[1];
        }
        if (string_starts(*argv, id_option) &&
            (*argv)[strlen(id_option)] == '=') {
            return *argv + strlen(id_option) + 1;
        }
    }
    return NULL;
}

static bool is_among(const char *word, const char *const *words)
{
    while (*words && !string_equal(*words, word)) {
        words++;
    }
    return *words;
}

/* Returns the position of the first such program, or of the command's end. */
static size_t find_program(char *const *command, const char *const *names)
{
    size_t i = 0;

    while (command[i] && !is_among(string_basename(command[i]), names)) {
        i++;
    }
    return i;
}

/* Returns the position of the client's subcommand if that starts a process, or
 * zero. The words before the client and after the subcommand belong to other
 * programs. */
static size_t find_verb(char *const *command)
{
    size_t client = find_program(command, KEYS(CLIENT_PROGRAMS));

    for (size_t i = command[client] ? client + 1 : 1; command[i]; i++) {
        if (is_among(command[i],
                     KEYS("run", "up", "start", "restart", "exec")) &&
            !is_among(command[i - 1],
                      KEYS("-p", "--project-name", "--profile",
                           "--project-directory", "--context"))) {
            return i;
        }
    }
    return 0;
}

const char *client_find(char *const *command)
{
    size_t program = find_program(command, KEYS(CLIENT_PROGRAMS));

    return program < find_verb(command) ? string_basename(command[program])
                                        : NULL;
}

static int ask_for_id(struct client *client, char *const *options,
                      struct error *error)
{
    /* The user's own --cidfile overrides snug's. But it may also be an argument
     * for the container's command, so both paths are watched. */
    const char *cidfile = find_user_cidfile(options);
    AUTO_FREE char *directory =
        string_format("%s/snug-XXXXXX", getenv("TMPDIR") ?: "/tmp");

    client->id_paths[1] = cidfile && access(cidfile, F_OK) < 0 ? cidfile : NULL;
    if (!mkdtemp(directory)) {
        return error_system(error, "cannot make %s", directory);
    }
    client->option = string_format("%s=%s/id", id_option, directory);
    client->id_paths[0] = strchr(client->option, '=') + 1;
    client->directory = TAKE(directory, NULL);
    return 0;
}

int client_open(struct client *client, char *const *command,
                struct error *error)
{
    ARRAY(char *) words = {0};
    size_t verb = find_verb(command);
    size_t compose = find_program(command, KEYS("compose", COMPOSE_PROGRAMS));

    if (compose < verb && !string_equal(command[verb], "exec")) {
        TRY(compose_create(command, compose, verb, &client->compose,
                           &client->option, error));
    } else if (verb && string_equal(command[verb], "run")) {
        TRY(ask_for_id(client, command + verb, error));
    } else {
        error_describe(error, 0, "--container needs a command that runs one");
        error_advise(error, "give docker run, podman run or docker compose up; "
                            "for a container that is running, use --cgroup");
        return -EINVAL;
    }
    for (size_t i = 0; command[i]; i++) {
        *array_push(&words) = command[i];
        if (i == verb && string_equal(command[i], "run")) {
            *array_push(&words) = client->option;
        }
    }
    array_push(&words);
    client->command = words.items;
    return 0;
}

void client_done(struct client *client)
{
    if (client->directory) {
        unlink(client->id_paths[0]);
        rmdir(client->directory);
    }
    compose_destroy(client->compose);
    free(client->command);
    free(client->directory);
    free(client->option);
    free(client->id);
}

static void read_id(struct client *client)
{
    for (size_t i = 0; !client->id && i < COUNT_OF(client->id_paths); i++) {
        const char *path = client->id_paths[i];
        AUTO_STRBUF content = {0};
        struct error ignored;

        if (path && file_read(path, &content, &ignored) == 0 &&
            id_find(strbuf_string(&content))) {
            client->id =
                string_format("%.*s", ID_LENGTH, id_find(content.data));
        }
    }
}

bool client_poll(struct client *client, bool command_ended)
{
    if (client->compose) {
        compose_poll(client->compose, command_ended);
        return true;
    }
    read_id(client);
    return client->command && !client->id;
}

bool client_is_asking(const struct client *client)
{
    return client->compose && compose_is_asking(client->compose);
}

/* A client writes the id before it starts the container, so a container that
 * is seen earlier is another's. */
enum ownership client_judge(struct client *client, const char *id)
{
    if (client->compose) {
        return compose_judge(client->compose, id);
    }
    read_id(client);
    return client->id && string_equal(client->id, id) ? OWNERSHIP_OWN
                                                      : OWNERSHIP_FOREIGN;
}

size_t client_count_started(const struct client *client)
{
    return client->compose ? compose_count_started(client->compose)
                           : client->id != NULL;
}
