/* Where a call came from. */
#pragma once

#include "lib/util/json_in.h"

enum {
    STACK_FRAME_LIMIT = 24
};

struct frame {
    char *function; /* these three may be NULL */
    char *file;
    char *module;
    uint64_t line;
    uint64_t offset; /* an address in the module's file, as addr2line takes */
};

/* The innermost frame is first. */
typedef ARRAY(struct frame) frame_list;

void stack_done(frame_list *frames);
bool stack_is_libc(const char *module);
/* "phone_home (net.c:8)", or "mytool+0x11a1" where it is stripped. A long
 * name is shortened. */
void stack_describe_frame(const struct frame *frame, struct strbuf *out);
json_object *stack_to_json(const frame_list *frames);
int stack_from_json(const struct node *node, frame_list *frames,
                    struct error *error);
/* "phone_home (net.c:8), main (main.c:13)": the tool's own frames, if any. */
void stack_describe(const frame_list *frames, struct strbuf *out);
