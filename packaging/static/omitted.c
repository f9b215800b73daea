/* What static.mk puts in the place of the functions that it leaves out. */
#include <capstone/capstone.h>
#include <iconv.h>

void *omitted_null(void);
cs_err omitted_machine(void);
iconv_t __wrap_iconv_open(void);

void *omitted_null(void)
{
    return NULL;
}

cs_err omitted_machine(void)
{
    return CS_ERR_ARCH;
}

iconv_t __wrap_iconv_open(void)
{
    return (iconv_t)-1; // NOLINT(performance-no-int-to-ptr)
}
