/* A call outside a profile, as text and in JSON. */
#pragma once

#include "lib/trace/stack.h"
#include "process/tree.h"

enum {
    VIOLATION_LIMIT = 4096
};

struct violation {
    bool known; /* false if the task vanished before its call could be read */
    struct call call;
    char *paths[SYSCALL_ARGUMENTS]; /* quoted; NULL for any other argument */
    enum stage stage;
    pid_t process;
    pid_t thread;
    char *name;
    char *program; /* may be NULL */
    char *reason;
    frame_list stack;
};

typedef ARRAY(struct violation) violation_list;

/* Reads what it can of a stopped thread. The call is NULL if it is unknown. */
struct violation violation_capture(const struct task *task,
                                   const struct call *call);
void violation_done(struct violation *violation);
void violations_done(violation_list *violations);

/* Sets the reason: "the profile allows socket only for AF_UNIX". */
void violation_explain(struct violation *violation, const struct plan *plan);
/* "socket(AF_INET, SOCK_STREAM, 0) in mytool (pid 4242)" */
void violation_describe(const struct violation *violation, struct strbuf *out);
/* Adds its keys to the object. */
void violation_to_json(const struct violation *violation, json_object *object);
