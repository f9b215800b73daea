/* A file or network rule, said in SELinux's types and object classes. */
#pragma once

#include "gen/formats/selinux_types.h"
#include "lib/access/rule.h"
#include "lib/util/strv.h"

enum object_class {
    OBJECT_DIRECTORY,
    OBJECT_FILE,
    OBJECT_LINK,
    OBJECT_FIFO,
    OBJECT_SOCKET,
    OBJECT_CHARACTER_DEVICE,
    OBJECT_BLOCK_DEVICE,
    OBJECT_TCP_PORT,
    OBJECT_UDP_PORT,
    OBJECT_COUNT,
};

struct grant {
    enum access_kind kind;
    enum object_class class;
    const char *type;
};

typedef ARRAY(struct grant) grant_list;

bool grants_contain(const grant_list *grants, struct grant wanted);
/* The same, but a grant of another kind may include it. */
bool grants_allow(const grant_list *grants, struct grant wanted);
/* Returns whether it is new. */
bool grants_add(grant_list *grants, struct grant grant);
/* Takes a missing path for a file that is yet to be made. Adds "TYPE (as on
 * PATH)" to the strays where a type belongs to files elsewhere. */
void grants_find(struct selinux_types *types, const struct access_rule *rule,
                 grant_list *grants, strv *strays);
/* Returns "CLASS (PERMISSION...)", which the caller frees. */
char *grant_format_permissions(const struct grant *grant);
