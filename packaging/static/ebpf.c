/* Replaces tracer/ebpf/, which is large, and needs privilege that a container
 * does not have. */
#include "tracer/ebpf/ebpf.h"

int ebpf_trace(struct recorder *recorder, bool *ret_loaded,
               struct outcome *ret_outcome, struct error *error)
{
    (void)recorder;
    (void)ret_outcome;
    *ret_loaded = false;
    error_describe(error, 0, "the static snug has only ptrace");
    error_advise(error, "for eBPF, use the ordinary build, on the host");
    return -ENOSYS;
}
