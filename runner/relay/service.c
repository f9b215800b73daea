/* The relay's process: how it starts, confines itself and ends. */
#include "runner/relay/service.h"

#include "lib/access/margin.h"
#include "process/self.h"
#include "runner/landlock.h"

#include <fcntl.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    STACK_BYTES = 512 << 10,
    DRAIN_POLL_US = 500,
};

/* It can open no file and start no process. */
static const char allowed[] =
    "socket(AF_INET, SOCK_STREAM, 0) socket(AF_INET6, SOCK_STREAM, 0) "
    "socket(AF_INET, SOCK_DGRAM, 0) socket(AF_INET6, SOCK_DGRAM, 0) "
    "bind listen accept4 connect shutdown close "
    "read write writev recvfrom sendto ioctl(FIONREAD) "
    "setsockopt(SOL_SOCKET, SO_SNDTIMEO) setsockopt(SOL_SOCKET, SO_KEEPALIVE) "
    "setsockopt(IPPROTO_TCP, TCP_NODELAY) setsockopt(IPPROTO_IP, IP_FREEBIND) "
    "setsockopt(IPPROTO_TCP, TCP_KEEPIDLE) setsockopt(IPPROTO_IP, IP_RECVERR) "
    "setsockopt(IPPROTO_IPV6, IPV6_RECVERR) "
    "poll ppoll epoll_ctl epoll_wait epoll_pwait "
    "clock_gettime clock_nanosleep restart_syscall getrandom "
    "clone(CLONE_THREAD) rseq set_robust_list gettid exit exit_group "
    "futex(FUTEX_WAIT) futex(FUTEX_WAKE) futex(FUTEX_WAIT_BITSET) "
    "sched_yield sched_getaffinity rt_sigprocmask sigaltstack "
    "brk mmap(PROT_NONE) mmap(PROT_WRITE) mremap munmap "
    "mprotect(PROT_NONE) mprotect(PROT_WRITE) madvise(MADV_DONTNEED)";

struct start {
    struct service *service;
    int network;
    sem_t done;
    int result;
    struct error error;
};

void service_tell(enum notice_kind kind, const char *host, uint16_t port,
                  const char *format, ...)
{
    struct notice notice = {.kind = kind, .port = port};
    AUTO_STRBUF text = {0};

    STRBUF_ADD_VARARGS(&text, format);
    snprintf(notice.host, sizeof notice.host, "%s", host);
    snprintf(notice.text, sizeof notice.text, "%s", strbuf_string(&text));
    send(CHANNEL, &notice, sizeof notice, MSG_NOSIGNAL);
}

bool service_spawn(void *(*run)(void *), void *argument)
{
    pthread_attr_t attributes;
    pthread_t thread;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    errno = pthread_create(&thread, &attributes, run, argument);
    pthread_attr_destroy(&attributes);
    return errno == 0;
}

union socket_address socket_address_of(const struct in6_addr *address,
                                       uint16_t port)
{
    union socket_address result = {.new = {0}};

    if (IN6_IS_ADDR_V4MAPPED(address)) {
        result.old.sin_family = AF_INET;
        result.old.sin_addr.s_addr = address->s6_addr32[3];
    } else {
        result.new.sin6_family = AF_INET6;
        result.new.sin6_addr = *address;
    }
    result.old.sin_port = htons(port);
    return result;
}

/* Landlock leaves the thread no file, and only the rules' ports and DNS.
 * Inside, it binds those ports and answers queries from any other. */
static int confine_thread(const struct plan *tool, bool inside,
                          struct error *error)
{
    const struct port_range dns = {DNS_PORT, DNS_PORT};
    const struct port_range any = {0, UINT16_MAX};
    const enum access_kind use = inside ? ACCESS_BIND : ACCESS_CONNECT;
    AUTO_PLAN plan = {.host = tool->host};

    *array_push(&plan.access) =
        access_of_ports(ACCESS_CONNECT, inside ? any : dns, IPPROTO_UDP);
    *array_push(&plan.access) = access_of_ports(use, dns, IPPROTO_TCP);
    array_each(rule, &tool->hosts) {
        *array_push(&plan.access) =
            access_of_ports(use, rule->ports, IPPROTO_TCP);
    }
    access_set_sort(&plan.access);
    TRY(self_drop_capabilities(error));
    TRY(filter_set_no_new_privs(error));
    if (plan.host.landlock_abi) {
        TRY(landlock_limit_access(&plan, notify_nobody, error));
    }
    return self_allow_only(allowed, error);
}

static void *run_inside(void *context)
{
    struct start *start = context;
    struct service *service = start->service;
    const int resolver =
        setns(start->network, CLONE_NEWNET) < 0
            ? error_system(&start->error, "cannot enter the sandbox's network")
            : inside_open(service, &start->error);
    const int result = resolver < 0 ? resolver
                                    : confine_thread(service->sandbox->plan,
                                                     true, &start->error);

    start->result = result;
    sem_post(&start->done);
    if (result == 0) {
        inside_serve(service, resolver);
    }
    return NULL;
}

static int open_namespace(pid_t init, const char *kind)
{
    AUTO_FREE char *path = string_format("/proc/%d/ns/%s", init, kind);

    return open(path, O_RDONLY | O_CLOEXEC);
}

/* The sandbox's user namespace gives the right to enter its network, and takes
 * away every right over the machine. */
static int start_service(struct service *service, pid_t init,
                         struct error *error)
{
    AUTO_CLOSE int user = open_namespace(init, "user");
    AUTO_CLOSE int network = open_namespace(init, "net");
    struct start start = {.service = service, .network = network};
    struct rlimit files;

    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    TRY(outside_prepare(service, error));
    sem_init(&start.done, 0, 0);
    service->listeners = epoll_create1(EPOLL_CLOEXEC);
    if (user < 0 || network < 0 || setns(user, CLONE_NEWUSER) < 0 ||
        prctl(PR_SET_PDEATHSIG, (long)SIGKILL) < 0 ||
        prctl(PR_SET_DUMPABLE, 0L) < 0 ||
        prctl(PR_SET_NAME, "snug-relay") < 0 ||
        epoll_ctl(service->listeners, EPOLL_CTL_ADD, CHANNEL,
                  &(struct epoll_event){.events = EPOLLIN}) < 0 ||
        !service_spawn(run_inside, &start)) {
        return error_system(error, "cannot join the sandbox");
    }
    int confined = confine_thread(service->sandbox->plan, false, error);
    while (sem_wait(&start.done) < 0) {
    }
    *error = start.result < 0 ? start.error : *error;
    return start.result ?: confined;
}

/* A tool may connect, write and exit before the relay has woken. So when the
 * channel closes, it serves the backlog, and waits for those bytes to leave. */
static void accept_until_closed(struct service *service)
{
    for (int timeout = -1;;) {
        struct epoll_event event;
        int ready = epoll_wait(service->listeners, &event, 1, timeout);

        if (ready == 0 || (ready < 0 && errno != EINTR)) {
            break;
        }
        if (ready > 0 && event.data.ptr) {
            connection_accept(service, event.data.ptr);
        } else if (ready > 0) {
            epoll_ctl(service->listeners, EPOLL_CTL_DEL, CHANNEL, NULL);
            timeout = 0;
        }
    }
    while (service->sending) {
        usleep(DRAIN_POLL_US);
    }
}

void service_run(const struct sandbox *sandbox, pid_t init)
{
    static struct service service;
    struct error error = {0};

    service.sandbox = sandbox;
    if (start_service(&service, init, &error) < 0) {
        service_tell(NOTICE_FAILED, "", 0, "%s", error.message);
        _exit(1);
    }
    service_tell(NOTICE_READY, "", 0, "%s", "");
    accept_until_closed(&service);
    _exit(0);
}
