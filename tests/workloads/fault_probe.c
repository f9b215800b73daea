/* Usage: fault_probe FILE
 * Prints a line with a word for each thing that it is still able to do. */
#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

static void say(bool able, const char *word)
{
    if (able) {
        printf(" %s", word);
    }
}

static bool can_bind(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};

    return bind(socket(AF_INET, SOCK_STREAM, 0), (struct sockaddr *)&address,
                sizeof address) == 0;
}

static bool has_capability(int capability)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};

    syscall(SYS_capget, &header, sets);
    return sets[0].permitted & CAP_TO_MASK(capability);
}

int main(int count, char **words)
{
    char memory[64];
    struct statvfs root;

    if (count != 2) {
        return 2;
    }
    snprintf(memory, sizeof memory, "/proc/%d/mem", getppid());
    printf("able:");
    say(syscall(SYS_getsid, 0) >= 0, "getsid");
    say(open(words[1], O_RDONLY) >= 0, "read");
    say(can_bind(), "bind");
    /* With no descriptor, only a filter answers anything but EBADF. */
    say(ioctl(-1, TIOCSTI, "") < 0 && errno == EBADF, "type");
    say(kill(getppid(), 0) == 0, "signal");
    say(open(memory, O_RDONLY) >= 0, "memory");
    say(has_capability(CAP_SYS_PTRACE), "ptrace");
    say(has_capability(CAP_SYS_ADMIN), "admin");
    say(statvfs("/", &root) == 0 && !(root.f_flag & ST_RDONLY), "system");
    say(fcntl(9, F_GETFD) >= 0, "descriptor");
    puts("");
    return 0;
}
