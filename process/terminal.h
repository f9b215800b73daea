/* The controlling terminal, which a killed tool has no chance to restore. */
#pragma once

#include "process/proc.h"

#include <termios.h>

struct terminal {
    bool saved;
    bool in_foreground; /* at the start */
    struct termios mode;
    pid_t fg_pgrp; /* the tool's foreground group, if snug killed it */
};

bool terminal_is_present(void);
/* Saves nothing if another program may own the terminal's mode: when snug is in
 * the background, when its output is piped (perhaps to a pager), or when the
 * mode is raw already. */
struct terminal terminal_save(void);
/* Call this before killing the processes. If they are in the foreground, as the
 * job of a traced shell may be, terminal_restore takes the terminal back. */
void terminal_note_foreground(struct terminal *terminal,
                              const pid_list *processes);
/* A shell in a sandbox cannot name the group to which it should give the
 * terminal back. This takes it from a group that has no member left. */
void terminal_reclaim(const struct terminal *terminal);
/* Does nothing while another job has the terminal. SIGTTOU must be blocked. */
void terminal_restore(const struct terminal *terminal);
