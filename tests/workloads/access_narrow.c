/* Usage: access_narrow FILE
 * Makes i386 calls. It truncates the file with truncate64. With socketcall it
 * binds a free port, and reaches three of its own by sendto, sendmsg and
 * connect; it prints those. */
#ifdef __x86_64__
#include <linux/net.h>
#include <netinet/in.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>

enum {
    SOCKETCALL = 102,
    TRUNCATE64 = 193,
    FIRST_PORT = 23400,
    LAST_PORT = 23499,
};

static int call(int number, uint32_t first, uint32_t second)
{
    __asm__ volatile("int $0x80"
                     : "+a"(number)
                     : "b"(first), "c"(second), "d"(0)
                     : "r8", "r9", "r10", "r11", "memory");
    return number;
}

/* Returns the address of a copy that 32 bits can reach. */
static uint32_t low(const void *data, size_t size)
{
    void *copy = mmap(NULL, size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);

    return (uint32_t)(uintptr_t)memcpy(copy, data, size);
}

#define WORDS(...) \
    low((uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}))

static uint32_t open_port(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int udp = socket(AF_INET, SOCK_DGRAM, 0);

    /* A port that the kernel picked would be recorded as a range. */
    for (int port = FIRST_PORT;; port++) {
        address.sin_port = htons(port);
        if (call(SOCKETCALL, SYS_BIND, WORDS(udp, low(&address, size), size)) ==
            0) {
            break;
        }
        if (port == LAST_PORT) {
            exit(1);
        }
    }
    printf("%d\n", ntohs(address.sin_port));
    return low(&address, size);
}

int main(int count, char **words)
{
    const uint32_t size = sizeof(struct sockaddr_in);
    int udp = socket(AF_INET, SOCK_DGRAM, 0);
    uint32_t message = WORDS(open_port(), size, 0, 0, 0, 0, 0);

    return count != 2 ||
           call(TRUNCATE64, low(words[1], strlen(words[1]) + 1), 0) < 0 ||
           call(SOCKETCALL, SYS_SENDMSG, WORDS(udp, message, 0)) < 0 ||
           call(SOCKETCALL, SYS_SENDTO,
                WORDS(udp, 0, 0, 0, open_port(), size)) < 0 ||
           call(SOCKETCALL, SYS_CONNECT, WORDS(udp, open_port(), size)) < 0;
}
#else
int main(void)
{
    return 77;
}
#endif
