#include "gen/facts.h"

#include "lib/syscall/notation.h"
#include "lib/trace/trait.h"

#include <sys/socket.h>

/* An import that this snug cannot read is left out, which only narrows. */
void facts_list_imports(const struct trace *trace, unsigned abi_set,
                        pattern_list *imports)
{
    struct error ignored;

    array_each(import, &trace->imports) {
        const struct syscall *syscall = syscall_by_name(*import);

        notation_parse(*import, imports, &ignored);
        if (syscall && syscall->arm64 && (abi_set & ABI_BIT(ABI_AARCH64))) {
            notation_parse(syscall->arm64, imports, &ignored);
        }
    }
}

/* What the calls in a trace show of libc's behaviours. */
struct signs {
    bool io_uring;
    bool nscd;
    bool connects;
    bool internet;
    bool datagrams;
};

static struct signs read_signs(const struct trace *trace)
{
    struct signs signs = {0};

    array_each(sighting, &trace->sightings) {
        const struct pattern *pattern = &sighting->key.pattern;
        enum syscall_role role = syscall_role(pattern->syscall);
        bool internet =
            role == ROLE_SOCKET && (pattern->conditions[0].value == AF_INET ||
                                    pattern->conditions[0].value == AF_INET6);

        signs.io_uring |= role == ROLE_IO_URING;
        signs.nscd |= sighting->key.nscd_probe;
        signs.connects |= role == ROLE_CONNECT && !sighting->key.nscd_probe;
        signs.internet |= internet;
        signs.datagrams |=
            internet && pattern->conditions[1].value == SOCK_DGRAM;
    }
    return signs;
}

static void add_settings(const struct gen_request *request, unsigned abi_set,
                         strv *facts)
{
    const struct signs signs = read_signs(&request->trace);
    bool any = request->runtime == RUNTIME_ANY;
    const struct {
        const char *name;
        bool holds;
    } settings[] = {
        {"runc", any || request->runtime == RUNTIME_RUNC},
        {"crun", any || request->runtime == RUNTIME_CRUN},
        {"gvisor", request->runtime == RUNTIME_GVISOR},
        {"no-new-privileges", request->no_new_privileges},
        {"x32", abi_set & ABI_BIT(ABI_X32)},
        {"aarch64", abi_set & ABI_BIT(ABI_AARCH64)},
        {"no-imports", !request->trace.imports_whole},
        {"io_uring", signs.io_uring},
        {"nscd", signs.nscd},
        /* A name from /etc/hosts leaves no sign but the probe. */
        {"lookup",
         signs.connects && (signs.datagrams || (signs.nscd && signs.internet))},
    };

    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        if (settings[i].holds) {
            strv_add(facts, settings[i].name);
        }
    }
}

void facts_gather(const struct gen_request *request, unsigned abi_set,
                  const pattern_list *imports, strv *facts)
{
    add_settings(request, abi_set, facts);
    array_each(workload, &request->trace.workloads) {
        array_each(program, &workload->programs) {
            array_each(trait, &program->traits) {
                if (trait_is_known(*trait)) {
                    strv_add(facts, *trait);
                }
            }
        }
    }
    array_each(import, imports) {
        AUTO_FREE char *fact = string_format("can-%s", import->syscall->name);

        strv_add(facts, fact);
    }
}
