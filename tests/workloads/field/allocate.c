/* Allocates one block of the given size. */
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    char *block = argc > 1 ? malloc(strtoul(argv[1], NULL, 10)) : NULL;

    if (!block) {
        return 1;
    }
    *block = 1;
    puts("done");
    free(block);
}
