/* Everyday work that glibc and musl spell with different syscalls. */
#include <dirent.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static void *rest(void *unused)
{
    usleep(1000);
    return unused;
}

static int change_files(void)
{
    struct stat status;
    FILE *file = mkdir("made", 0700) ? NULL : fopen("made/draft", "we");

    if (!file || fclose(file) || rename("made/draft", "made/file") ||
        chmod("made/file", 0600) || lstat("made/file", &status)) {
        return -1;
    }
    DIR *directory = opendir("made");
    if (!directory) {
        return -1;
    }
    int listed = readdir(directory) != NULL;
    return closedir(directory) || !listed || remove("made/file") ||
           remove("made");
}

static int hear_from_child(void)
{
    int ends[2];
    int status = 0;
    pid_t child = pipe(ends) ? -1 : fork();

    if (child == 0) {
        _exit(write(ends[1], "", 1) != 1);
    }
    return child < 0 ||
           poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, -1) != 1 ||
           waitpid(child, &status, 0) != child || status;
}

int main(void)
{
    pthread_t thread;

    return change_files() || hear_from_child() ||
           pthread_create(&thread, NULL, rest, NULL) ||
           pthread_join(thread, NULL) || puts("done") < 0;
}
