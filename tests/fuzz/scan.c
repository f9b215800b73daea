/* The static scan of an ELF file. */
#include "scan/scan.h"

#include "tests/fuzz/fuzz.h"

#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_CLOSE int file = memfd_create("input", MFD_CLOEXEC);
    AUTO_FREE char *path = string_format("/proc/self/fd/%d", file);
    struct error error = {0};
    AUTO_SCAN scan = {0};

    require(write(file, data, size) == (ssize_t)size, "the input is stored",
            strerror(errno));
    passed(scan_program(path, notify_nobody, &scan, &error), &error);
    return 0;
}
