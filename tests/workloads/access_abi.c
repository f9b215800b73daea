/* Prints the kernel's version of Landlock, or 0. */
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(void)
{
    long abi = syscall(SYS_landlock_create_ruleset, NULL, 0L, 1L);

    return printf("%ld\n", abi < 0 ? 0 : abi) < 0;
}
