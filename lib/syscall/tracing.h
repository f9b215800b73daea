/* The parts of a syscall's row that steer the tracers. The BPF program includes
 * this file too, so it must include nothing. */
#pragma once

enum {
    SYSCALL_ARGUMENTS = 6,
    SYSCALL_OPERAND_LIMIT = 2,
    /* Every number in the table is below this, but for a few of arm's own. */
    SYSCALL_NUMBER_LIMIT = 576,
    /* How much of what one call receives from DNS is read, in how many buffers.
     */
    RECEIVED_BYTES = 1 << 17,
    RECEIVED_BUFFERS = 4,
    NO_ARGUMENT = SYSCALL_ARGUMENTS,
};

/* Why a tracer must do more than record the call. */
enum syscall_role {
    ROLE_NONE,
    ROLE_LISTEN, /* these two make a process ready; see readiness.h */
    ROLE_WAIT,
    ROLE_SOCKET, /* these two make up libc's probe of nscd */
    ROLE_CONNECT,
    ROLE_SECCOMP, /* these two can load a filter that hides calls */
    ROLE_PRCTL,
    ROLE_CLONE, /* these two can start a child that ptrace does not follow */
    ROLE_CLONE3,
    ROLE_PTRACE,     /* it fails in a process that is traced already */
    ROLE_PIVOT_ROOT, /* a runtime enters a container's file system */
    ROLE_IO_URING,   /* it makes a ring, whose requests no tracer sees */
    ROLE_MMAP,       /* it may map a library, whose imports are recorded */
    /* With --access, the rest may bring an answer from DNS. */
    ROLE_READ,
    ROLE_RECEIVE,         /* it has flags after the buffer's size */
    ROLE_RECEIVE_MESSAGE, /* it has a msghdr, and then flags */
};

/* What the argument at an operand's index holds. */
enum operand_kind {
    OPERAND_NONE,
    OPERAND_OPEN,     /* open flags, after the name; the result is the file */
    OPERAND_OPEN_HOW, /* a pointer to such flags */
    OPERAND_PATH,
    OPERAND_ADDRESS,  /* a socket address; the next argument is its size */
    OPERAND_MESSAGE,  /* a msghdr, which starts with such an address */
    OPERAND_MESSAGES, /* several; the result says how many were sent */
    OPERAND_PACKED,   /* another call's arguments, as socketcall takes them */
};

/* What the call does to the path or address. An open's flags say that. */
enum operand_effect {
    EFFECT_CREATE,
    EFFECT_REMOVE,
    EFFECT_WRITE,
    EFFECT_CONNECT,
    EFFECT_BIND,
    /* The kernel fills in the address, and its size is behind a pointer. */
    EFFECT_REPORT,
    /* The two names of a rename or link. */
    EFFECT_MOVE_FROM,
    EFFECT_LINK_FROM,
    EFFECT_MOVE_TO,
    EFFECT_MOVE_OR_SWAP, /* as the flags in the next argument say */
    EFFECT_QUEUE,        /* what it opens is a message queue */
};

/* A file or an address that a call acts on, for snug trace --access. */
struct operand {
    unsigned char kind;
    unsigned char effect;
    unsigned char index;
    /* The index of the directory or socket, or NO_ARGUMENT. */
    unsigned char descriptor;
};
