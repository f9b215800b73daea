/* Counts the lines of a file read whole into a growing buffer. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    FILE *file = argc > 1 ? fopen(argv[1], "r") : NULL;
    size_t size = 0, room = 4096, got, lines = 0;
    char *text = malloc(room);

    if (!file) {
        perror("count");
        return 1;
    }
    while ((got = fread(text + size, 1, room - size, file)) > 0) {
        if ((size += got) == room) {
            text = realloc(text, room *= 2);
        }
    }
    for (size_t i = 0; i < size; i++) {
        lines += text[i] == '\n';
    }
    free(text);
    usleep(200000);
    printf("%zu\n", lines);
}
