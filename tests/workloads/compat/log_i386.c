/* For -m32 -nostdlib. Only mmap2 shows by its name that this is 32-bit code. */
void start(void);

static void call(int number, int first, int second, int third)
{
    __asm__ volatile("int $0x80"
                     : "+a"(number)
                     : "b"(first), "c"(second), "d"(third)
                     : "memory");
}

void start(void)
{
    call(20, 0, 0, 0);   /* getpid */
    call(192, 0, 0, 3);  /* mmap2 */
    call(221, 0, 12, 0); /* fcntl64(F_GETLK64) */
    call(252, 0, 0, 0);  /* exit_group */
}
