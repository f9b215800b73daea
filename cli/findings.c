#include "cli/findings.h"

#include "cli/progress.h"

#include <sys/ioctl.h>
#include <unistd.h>

enum {
    USUAL_WIDTH = 120,
    SMALLEST_WIDTH = 40,
};

int findings_print(struct page *page, int format, bool found,
                   struct outcome *outcome, struct error *error)
{
    struct page_style style = {.format = (enum page_format)format,
                               .width = USUAL_WIDTH};
    AUTO_STRBUF content = {0};
    struct winsize window;

    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0) {
        style.colour = !*(getenv("NO_COLOR") ?: "") &&
                       !string_equal(getenv("TERM") ?: "", "dumb");
        style.width =
            window.ws_col >= SMALLEST_WIDTH ? window.ws_col : style.width;
    }
    progress_clear();
    page_write(page, &style, &content);
    TRY(cli_print(&content, error));
    outcome->status = found ? STATUS_FINDING : 0;
    return 0;
}

int findings_parse(const struct subcommand *subcommand,
                   const struct cli_option *options, int argc, char **argv,
                   size_t fewest, size_t most, char ***ret_rest,
                   struct error *error)
{
    size_t given = 0;

    TRY(cli_parse(subcommand, options, argc, argv, ret_rest, error));
    while ((*ret_rest)[given]) {
        given++;
    }
    if (given < fewest || given > most) {
        return cli_misuse(subcommand, error, "too %s arguments",
                          given < fewest ? "few" : "many");
    }
    return 0;
}
