#include "cli/findings.h"

#include "core/base/output.h"
#include "core/base/progress.h"

#include <sys/ioctl.h>
#include <unistd.h>

enum {
    USUAL_WIDTH = 120,
    SMALLEST_WIDTH = 40,
};

static int print(struct findings *findings, struct error *error)
{
    struct page_style style = {(enum page_format)findings->format, false,
                               USUAL_WIDTH};
    AUTO_OUTPUT output = OUTPUT_UNOPENED;
    AUTO_TEXT content = {0};
    struct winsize window;

    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0) {
        style.colour = !*(getenv("NO_COLOR") ?: "") &&
                       !string_equal(getenv("TERM") ?: "", "dumb");
        style.width =
            window.ws_col >= SMALLEST_WIDTH ? window.ws_col : style.width;
    }
    progress_clear();
    page_write(&findings->page, &style, &content);
    TRY(output_open(NULL, &output, error));
    return output_write(&output, &content, error);
}

struct outcome findings_run(findings_fn *gather, int count, char **words)
{
    struct findings findings = {0};
    struct error error;
    int result =
        gather(count, words, &findings, &error) ?: print(&findings, &error);

    page_done(&findings.page);
    if (result < 0) {
        cli_fail(&error);
        return (struct outcome){.status = STATUS_TROUBLE};
    }
    return (struct outcome){.status = findings.found ? STATUS_FINDING : 0};
}

int findings_parse(const struct subcommand *subcommand,
                   const struct cli_option *options, int count, char **words,
                   size_t fewest, size_t most, char ***ret_rest,
                   struct error *error)
{
    size_t given = 0;

    TRY(cli_parse(subcommand, options, count, words, ret_rest, error));
    while ((*ret_rest)[given]) {
        given++;
    }
    if (given < fewest || given > most) {
        return cli_misuse(subcommand, error, "too %s arguments",
                          given < fewest ? "few" : "many");
    }
    return 0;
}
