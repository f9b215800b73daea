/* A name server on loopback, for which every name is 198.51.100.1. It returns
 * once it listens. */
#include <netinet/in.h>
#include <string.h>
#include <unistd.h>

int main(void)
{
    static const char record[] = "\xc0\x0c\0\1\0\1\0\0\0\5\0\4\xc6\x33\x64\1";
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons(53),
                                  .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    const int server = socket(AF_INET, SOCK_DGRAM, 0);
    unsigned char message[512 + sizeof record];
    ssize_t length = 0;

    if (bind(server, (struct sockaddr *)&address, size) < 0 || daemon(0, 0)) {
        return 1;
    }
    while ((length = recvfrom(server, message, 512, 0,
                              (struct sockaddr *)&address, &size)) > 12) {
        const int found = message[length - 3] == 1;

        message[2] = 0x81;
        message[3] = 0x80;
        message[7] = (unsigned char)found;
        memcpy(message + length, record, sizeof record);
        sendto(server, message, length + found * (sizeof record - 1), 0,
               (struct sockaddr *)&address, size);
    }
    return 1;
}
