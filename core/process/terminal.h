/* The controlling terminal, which a killed tool has no chance to put back. */
#pragma once

#include "core/process/proc.h"

#include <termios.h>

struct terminal {
    bool saved;
    struct termios mode;
    pid_t borrower; /* a group of the tree that had the foreground */
};

bool terminal_is_present(void);
/* Saves nothing where the mode may be another program's: in the background,
 * ahead of what may be a pager, or if it is raw already. */
struct terminal terminal_save(void);
/* Before they die: a tool with job control may have given them the terminal. */
void terminal_note_victims(struct terminal *terminal, const pid_list *victims);
/* Does nothing while another job has the terminal. SIGTTOU must be blocked. */
void terminal_restore(const struct terminal *terminal);
