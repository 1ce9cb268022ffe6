#include "support/command.h"

#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *read_and_close(int file)
{
    struct stat status;
    EXPECT(file >= 0 && !fstat(file, &status));
    char *text = test_memory((size_t)status.st_size + 1);
    EXPECT_EQUAL(pread(file, text, (size_t)status.st_size, 0), status.st_size);
    close(file);
    return text;
}

/* Appending keeps the writes of several processes from landing on each other. */
static int capture_file(void)
{
    int file = memfd_create("output", MFD_CLOEXEC);
    EXPECT(file >= 0 && !fcntl(file, F_SETFL, O_APPEND));
    return file;
}

struct outcome run_command(const char *const *words)
{
    int out = capture_file(), err = capture_file(), status;
    pid_t child = fork();
    if (!child) {
        prctl(PR_SET_PDEATHSIG, SIGKILL); /* a test that runs out of time leaves nothing behind */
        dup2(out, STDOUT_FILENO);
        dup2(err, STDERR_FILENO);
        execvp(words[0], (char *const *)words);
        perror(words[0]);
        _exit(127);
    }
    EXPECT(child > 0 && waitpid(child, &status, 0) == child);
    status = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
    return (struct outcome){status, read_and_close(out), read_and_close(err)};
}

struct outcome test_status(const char *file, int line, struct outcome outcome, int status)
{
    if (outcome.status != status)
        test_fail(file, line, "the status is %d, not %d:\n%s%s", outcome.status, status, outcome.out, outcome.err);
    return outcome;
}

void test_contains(const char *file, int line, const char *text, const char *part)
{
    if (!strstr(text, part))
        test_fail(file, line, "\"%s\" is not in:\n%s", part, text);
}

const char *formatted(const char *format, ...)
{
    va_list arguments;
    char *text;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    EXPECT(size >= 0);
    char *kept = memcpy(test_memory((size_t)size + 1), text, (size_t)size);
    free(text);
    return kept;
}

const char *scratch_path(const char *name)
{
    return formatted("%s/%s", scratch_folder(), name);
}

const char *read_file(const char *path)
{
    return read_and_close(open(path, O_RDONLY | O_CLOEXEC));
}

void write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    EXPECT(file);
    bool written = fputs(text, file) >= 0;
    EXPECT(!fclose(file) && written);
}
