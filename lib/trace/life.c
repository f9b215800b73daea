#include "lib/trace/life.h"

#include "lib/util/json_out.h"

#include <signal.h>

void life_note_signal(struct life *life, int signal)
{
    life->reloaded |= signal == SIGHUP;
    life->stopped |= signal == SIGINT || signal == SIGQUIT || signal == SIGTERM;
}

void life_merge(struct life *whole, const struct life *part)
{
    whole->listened |= part->listened;
    whole->ready |= part->ready;
    whole->reloaded |= part->reloaded;
    whole->stopped |= part->stopped;
}

int life_read(const struct node *workload, struct life *life,
              struct error *error)
{
    const struct node node = node_member(workload, "server");

    if (!node.value) {
        return 0;
    }
    life->listened = true;
    TRY(node_object(&node, KEYS("ready", "reloaded", "stopped"), error));
    TRY(node_flag(MEMBER(&node, "ready"), &life->ready, error));
    TRY(node_flag(MEMBER(&node, "reloaded"), &life->reloaded, error));
    return node_flag(MEMBER(&node, "stopped"), &life->stopped, error);
}

void life_write(const struct life *life, json_object *workload)
{
    if (life->listened) {
        json_object *object = json_set(workload, "server", json_new_object());

        json_set(object, "ready", json_new_flag(life->ready));
        json_set(object, "reloaded", json_new_flag(life->reloaded));
        json_set(object, "stopped", json_new_flag(life->stopped));
    }
}
