/* What static.mk puts in the place of the functions that it leaves out. */
#include <capstone/capstone.h>

void *omitted_null(void);
cs_err omitted_machine(void);

void *omitted_null(void)
{
    return NULL;
}

cs_err omitted_machine(void)
{
    return CS_ERR_ARCH;
}
