/* Built without libc, this is a small first input for the scan. */
long seed_call(long number);
void seed_start(long choice);

long __attribute__((noinline)) seed_call(long number)
{
#ifdef __x86_64__
    __asm__ volatile("syscall" : "+a"(number) : : "rcx", "r11");
#else
    __asm__ volatile("mov x8, %0\n svc 0" : : "r"(number) : "x0", "x8");
#endif
    return number;
}

long (*seed_pointer)(long) = seed_call;

void seed_start(long choice)
{
    seed_call(choice ? 39 : 60);
    seed_pointer(choice);
    seed_call(231);
}
