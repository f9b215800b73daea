/* Shared by the files that make up an output. */
#pragma once

#include "core/base/output.h"

/* An output's place, at the time of writing. */
struct site {
    const struct output *output;
    int folder;
    const char *name;
    const char
        *model; /* whose owner and mode it takes; NULL makes it private */
    /* If set, runs when the content is safe on disk but not yet in place. */
    int (*when_staged)(const struct site *site, struct error *error);
    void *context;
};

#define AUTO_SITE CLEANUP(site_done) struct site

int site_open(const struct output *output, struct site *ret_site,
              struct error *error);
void site_done(struct site *site);
int site_install(const struct site *site, const struct text *content,
                 bool replacing, struct error *error);
/* Returns -1 and sets errno on failure. */
int site_move(int folder, const char *from, const char *to, bool replacing);
