/* On standard error, strace writes a call in two steps, at entry and at exit,
 * so the tool's output lands before a call or in the middle of one. It also
 * leaves out the pid while it has only one task. */
#include "tracer/logs/strace_calls.h"

#include "tracer/logs/strace_syntax.h"

#include <ctype.h>
#include <string.h>

struct known_pid {
    int pid;
    uint32_t task;
};

struct reader {
    struct strace_calls *calls;
    const struct lines *lines;
    struct lookup pids;
    uint32_t oldest;  /* every task before this one has ended */
    uint32_t unnamed; /* a root whose pid is still unknown, or NO_TASK */
    bool crowded;     /* the last line showed that there are several tasks */
    /* Positions plus one: the call that a line break interrupted, and the last
     * exec. */
    size_t open;
    size_t exec;
    size_t writes; /* those that have begun and not returned */
    bool own_file; /* the last line had a pid as strace -o writes it */
    bool doubtful; /* the open call may be only the tool's output */
};

void strace_calls_done(struct strace_calls *calls)
{
    free(calls->list.items);
    free(calls->tasks.items);
}

bool strace_is_summary(const char *line)
{
    return string_starts(line, "% time ") && strstr(line, " syscall");
}

bool strace_call_is_exec(const struct strace_call *call)
{
    return syscall_is(call->syscall, "execve") ||
           syscall_is(call->syscall, "execveat");
}

bool strace_call_executed(const struct strace_call *call)
{
    return strace_call_is_exec(call) && call->result && *call->result == '0';
}

static struct strace_task *task_at(const struct reader *reader, uint32_t task)
{
    return &reader->calls->tasks.items[task];
}

static struct strace_call *call_at(const struct reader *reader, size_t position)
{
    return &reader->calls->list.items[position - 1];
}

static int compare_pids(const void *a, const void *b)
{
    return ORDER(*(const int *)a, *(const int *)b);
}

static uint32_t find_pid(const struct reader *reader, int pid)
{
    const struct known_pid *known =
        lookup_find(&reader->pids, &pid, compare_pids);

    return known ? known->task : NO_TASK;
}

static uint32_t name_task(struct reader *reader, uint32_t task, int pid)
{
    const struct known_pid probe = {.pid = pid};
    struct known_pid *known =
        lookup_add(&reader->pids, &probe, sizeof probe, compare_pids);

    known->task = task;
    task_at(reader, task)->pid = pid;
    return task;
}

static uint32_t find_oldest(struct reader *reader)
{
    while (reader->oldest < reader->calls->tasks.count &&
           task_at(reader, reader->oldest)->ended) {
        reader->oldest++;
    }
    return reader->oldest < reader->calls->tasks.count ? reader->oldest
                                                       : NO_TASK;
}

static uint32_t add_task(struct reader *reader, int pid)
{
    uint32_t task = (uint32_t)reader->calls->tasks.count;
    bool root = find_oldest(reader) == NO_TASK;

    *array_push(&reader->calls->tasks) =
        (struct strace_task){.abi = ABI_COUNT, .root = root};
    if (root) {
        reader->unnamed = pid ? NO_TASK : task;
    }
    return pid ? name_task(reader, task, pid) : task;
}

static uint32_t find_task(struct reader *reader, const struct strace_line *line)
{
    uint32_t task =
        line->pid ? find_pid(reader, line->pid) : find_oldest(reader);

    if (task != NO_TASK &&
        (line->kind != LINE_CALL || !task_at(reader, task)->ended)) {
        return task;
    }
    /* A child can show up before the call that makes it has returned, but then
     * the root is still in that call. */
    if (line->pid && reader->unnamed != NO_TASK &&
        (line->kind == LINE_RESUMED ||
         !task_at(reader, reader->unnamed)->pending)) {
        return name_task(reader, TAKE(reader->unnamed, NO_TASK), line->pid);
    }
    return add_task(reader, line->pid);
}

static void note_foreign(const struct reader *reader)
{
    if (!reader->calls->summary && reader->calls->foreign++ == 0) {
        reader->calls->first_foreign = reader->lines->number;
    }
}

static void note_child(struct reader *reader, struct strace_call *call)
{
    /* --decode-pids=pidns adds the pid that the lines have. */
    const char *outer = strstr(call->result, "/* ");
    int pid = (int)strtol(outer ? outer + 3 : call->result, NULL, 0);
    uint32_t child = find_pid(reader, pid);

    if (pid <= 0) {
        return;
    }
    if (child == NO_TASK || task_at(reader, child)->born ||
        task_at(reader, child)->root) {
        child = add_task(reader, pid);
    }
    task_at(reader, child)->born = true;
    call->child = child;
}

static bool is_write(const struct strace_call *call)
{
    return syscall_is(call->syscall, "write") ||
           syscall_is(call->syscall, "writev");
}

/* Takes the next piece of a call's text. */
static void extend(struct reader *reader, size_t position, const char *text)
{
    struct strace_call *call = call_at(reader, position);
    enum strace_ending ending = strace_find_ending(text, &call->result);
    enum syscall_role role = syscall_role(call->syscall);

    reader->open = ending == ENDING_NONE ? position : 0;
    reader->crowded |= ending == ENDING_UNFINISHED;
    call->exposed |= ending == ENDING_NONE;
    task_at(reader, call->task)->pending = call->result ? 0 : position;
    if (!call->result) {
        return;
    }
    call->tail = text;
    reader->writes -= is_write(call);
    if (syscall_is(call->syscall, "exit") ||
        syscall_is(call->syscall, "exit_group")) {
        task_at(reader, call->task)->ended = true;
    } else if (role == ROLE_CLONE || role == ROLE_CLONE3 ||
               syscall_is(call->syscall, "fork") ||
               syscall_is(call->syscall, "vfork")) {
        note_child(reader, call);
    }
}

/* strace calls one that it does not know "syscall_0x1c3". */
static bool identify(const struct strace_line *line, struct strace_call *call)
{
    const char *digits = text_after(line->name, "syscall_");

    call->syscall = syscall_by_name(line->name);
    call->number = digits ? (uint32_t)strtoull(digits, NULL, 0) : line->number;
    return call->syscall || digits;
}

static size_t add_call(struct reader *reader, const struct strace_line *line,
                       uint32_t task)
{
    struct strace_call *call = array_push(&reader->calls->list);

    *call =
        (struct strace_call){.head = line->kind == LINE_CALL ? line->rest : "",
                             .line = (uint32_t)reader->lines->number,
                             .task = task,
                             .child = NO_TASK,
                             .abi = task_at(reader, task)->abi,
                             .exposed = line->bracketed && reader->writes > 0};
    identify(line, call);
    reader->writes += is_write(call);
    if (strace_call_is_exec(call)) {
        reader->exec = reader->calls->list.count;
    }
    return reader->calls->list.count;
}

static bool is_resumed_by(const struct reader *reader, size_t position,
                          const struct strace_line *line)
{
    return position && !call_at(reader, position)->result &&
           call_at(reader, position)->syscall == syscall_by_name(line->name);
}

static size_t find_resumed(struct reader *reader,
                           const struct strace_line *line, uint32_t task)
{
    if (is_resumed_by(reader, task_at(reader, task)->pending, line)) {
        return task_at(reader, task)->pending;
    }
    /* A thread that executes a program takes over its leader's pid. */
    if (is_resumed_by(reader, reader->exec, line)) {
        struct strace_call *exec = call_at(reader, reader->exec);

        task_at(reader, TAKE(exec->task, task))->ended = true;
        task_at(reader, task)->ended = false;
        reader->oldest = task < reader->oldest ? task : reader->oldest;
        return reader->exec;
    }
    return add_call(reader, line, task);
}

static enum abi parse_mode(const char *mode)
{
    return string_starts(mode, "x32 ")  ? ABI_X32
           : string_starts(mode, "32 ") ? ABI_NATIVE_COMPAT
                                        : ABI_NATIVE;
}

static void take_line(struct reader *reader, const struct strace_line *line)
{
    if (reader->open && reader->doubtful && line->bracketed) {
        task_at(reader, call_at(reader, reader->open)->task)->pending = 0;
        reader->exec = reader->exec == reader->open ? 0 : reader->exec;
        reader->calls->list.count--;
    }
    reader->open = 0;
    reader->doubtful = line->kind == LINE_CALL && !line->pid && reader->crowded;
    reader->crowded = line->bracketed;
    reader->own_file = line->pid && !line->bracketed && line->kind != LINE_MODE;
    /* Without a pid, that is the task whose own exit call has ended it. */
    if (line->kind == LINE_NOTICE ||
        (line->kind == LINE_EXITED && !line->pid)) {
        return;
    }
    uint32_t task = find_task(reader, line);
    task_at(reader, task)->seen = true;
    if (line->kind == LINE_CALL) {
        extend(reader, add_call(reader, line, task), line->rest);
    } else if (line->kind == LINE_RESUMED) {
        extend(reader, find_resumed(reader, line, task), line->rest);
    } else if (line->kind == LINE_MODE) {
        task_at(reader, task)->abi = parse_mode(line->rest);
    } else {
        task_at(reader, task)->ended = true;
    }
}

/* Removes "strace: Process 7 attached" from the end of a line. */
static bool cut_message(struct reader *reader, char *text)
{
    static const char name[] = "strace: ";
    char *message = (char *)text_find_last(text, "Process ");
    const char *news = message ? message + strlen("Process ") : "";

    news += strspn(news, "0123456789");
    bool attached = string_starts(news, " attached");
    if (!message || (!attached && !string_starts(news, " detached")) ||
        strpbrk(news, "\")")) {
        return false;
    }
    reader->calls->attached |= attached && reader->calls->list.count == 0;
    if ((size_t)(message - text) >= strlen(name) &&
        string_starts(message - strlen(name), name)) {
        message -= strlen(name);
    }
    /* Before the name there may be only the directory of strace. */
    *(strpbrk(text, "(>") ? message : text) = '\0';
    return true;
}

/* Stacks from -k, and dumps from -e read and -e write. */
static bool is_detail(const char *text)
{
    return string_starts(text, " > ") || string_starts(text, " | ") ||
           string_starts(text, " * ");
}

static int fail_unknown(const struct strace_line *line, struct error *error)
{
    error_describe(error, 0, "snug knows no syscall named %s", line->name);
    error_advise(error, "write it as syscall_NUMBER; if the line is the tool's "
                        "own output, save the log with strace -o FILE");
    return -EINVAL;
}

/* The tool does not write to the file of -o, so a line there that starts or
 * ends like a call is one. */
static int check_foreign(const struct reader *reader, const char *text,
                         struct error *error)
{
    const char *result = NULL;

    if (!reader->own_file || reader->calls->summary ||
        (!isdigit(*text) && strace_find_ending(text, &result) == ENDING_NONE)) {
        return 0;
    }
    error_describe(error, 0, "this call is damaged");
    error_advise(error, "give the log as strace -o FILE saves it, or remove "
                        "the line to leave the call out");
    return -EINVAL;
}

/* Output that ends with no line break runs into the next task's line. */
static struct strace_line parse_line(const struct reader *reader,
                                     const char *text)
{
    const struct strace_line line = strace_line_parse(text);
    const char *later = strstr(text, "[pid ");
    bool quoted = later && syscall_by_name(line.name) && line.rest &&
                  memchr(text, '"', (size_t)(later - text));

    if (later && !line.bracketed && !quoted &&
        (reader->open ? reader->doubtful : reader->crowded)) {
        note_foreign(reader);
        return strace_line_parse(later);
    }
    return strace_line_is_mention(&line) ? (struct strace_line){0} : line;
}

static int read_line(struct reader *reader, char *text, struct error *error)
{
    bool interrupted = cut_message(reader, text);
    const struct strace_line line = parse_line(reader, text);
    bool sound = line.kind != LINE_CALL || strace_line_is_sound(&line);
    bool known = (line.kind != LINE_CALL && line.kind != LINE_RESUMED) ||
                 identify(&line, &(struct strace_call){0});
    bool mixed = reader->calls->foreign || reader->crowded;

    if (!known &&
        (line.bracketed || (sound && !reader->open && (line.pid || !mixed)))) {
        return fail_unknown(&line, error);
    }
    reader->calls->summary |= strace_is_summary(text);
    if (line.kind != LINE_OTHER && known &&
        (sound || line.bracketed || !reader->open)) {
        take_line(reader, &line);
    } else if (reader->open) {
        extend(reader, reader->open, text);
        sound = !reader->open;
    } else {
        sound = is_detail(text);
        TRY(sound ? 0 : check_foreign(reader, text, error));
    }
    if (!sound && !interrupted) {
        note_foreign(reader);
    }
    return 0;
}

int strace_calls_read(struct lines *lines, struct strace_calls *calls,
                      struct error *error)
{
    struct reader reader = {calls, lines, .unnamed = NO_TASK};
    int result = 0;

    for (char *text; result == 0 && (text = lines_next(lines));) {
        result = read_line(&reader, text, error);
    }
    calls->cut = reader.open;
    lookup_done(&reader.pids, free);
    return result;
}
