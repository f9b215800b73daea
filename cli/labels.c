#include "cli/labels.h"

#include "cli/cli.h"
#include "lib/trace/regroup.h"

enum {
    LABELS_SHOWN = 12
};

void labels_pick(struct labels *labels, struct trace *trace)
{
    array_each(workload, &trace->workloads) {
        strset_add(&labels->available, workload->label);
        if (workload->container) {
            strset_add(&labels->containers, workload->container);
        }
    }
    if (labels->given.count) {
        trace_pick(trace, &labels->given, &labels->used);
    }
}

int labels_check(const struct labels *labels, struct error *error)
{
    AUTO_STRBUF list = {0};

    if (!labels->given.count && labels->containers.list.count > 1) {
        strv_notify(cli_warn, "this takes the containers ",
                    &labels->containers.list, LABELS_SHOWN,
                    " together; --label picks one");
    }
    strv_join(&labels->available.list, LABELS_SHOWN, &list);
    array_each(label, &labels->given) {
        if (!strset_has(&labels->used, *label)) {
            error_describe(error, 0, "no workload has the label '%s'", *label);
            error_advise(error, "%s%s",
                         list.length ? "the labels are " : "give a trace",
                         strbuf_string(&list));
            return -ENOENT;
        }
    }
    return 0;
}

void labels_done(struct labels *labels)
{
    strv_done(&labels->given);
    strset_done(&labels->used);
    strset_done(&labels->available);
    strset_done(&labels->containers);
}
