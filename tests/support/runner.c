/* Finds the tests, runs each in a child process, and counts. */
#include "support/test.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SECONDS_PER_TEST = 240 };

static struct test {
    const char *name;
    void (*run)(void);
    unsigned devices;
    bool opened;
} tests[1024];
static size_t test_count;
static char scratch[PATH_MAX];
const char *device_kind;

static struct {
    const char *devices, *stand_in;
    bool only_gpu, list;
} options = {.devices = "cpu,emulated,cuda"};

void test_register(const char *name, void (*run)(void), unsigned on, bool opened)
{
    EXPECT(test_count < sizeof tests / sizeof *tests);
    tests[test_count++] = (struct test){name, run, on, opened};
}

void test_skip(const char *reason)
{
    static const char *const quiet = "no GPU"; /* said once, in the summary */
    if (strcmp(reason, quiet) != 0)
        fprintf(stderr, "    skipped: %s\n", reason);
    _exit(SKIPPED);
}

void require_small_pages(void)
{
    if (getpagesize() > 4096)
        test_skip("it is laid out for pages of 4 KiB");
}

void test_bytes(const char *file, int line, const char *what, const void *got, const void *want, size_t size)
{
    const uint8_t *a = got, *b = want;
    if (!memcmp(a, b, size))
        return;
    size_t at = 0;
    while (a[at] == b[at])
        at++;
    test_fail(file, line, "byte %zu of %s is %u, not %u", at, what, a[at], b[at]);
}

uint32_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 32);
}

uint8_t *noise(size_t size, uint64_t seed)
{
    uint8_t *bytes = test_memory(size);
    size_t at = 0;
    for (; at + sizeof(uint32_t) <= size; at += sizeof(uint32_t))
        memcpy(bytes + at, &(uint32_t){next_random(&seed)}, sizeof(uint32_t));
    memcpy(bytes + at, &(uint32_t){next_random(&seed)}, size - at);
    return bytes;
}

const char *build_path(const char *relative)
{
    char *path = test_memory(2 * (size_t)PATH_MAX);
    EXPECT(readlink("/proc/self/exe", path, PATH_MAX) > 0);
    *strrchr(path, '/') = '\0';
    snprintf(strrchr(path, '/'), PATH_MAX, "/%s", relative);
    return path;
}

const char *scratch_folder(void)
{
    return scratch;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static int run_in_child(const struct test *test)
{
    const char *temporary = getenv("TMPDIR");
    snprintf(scratch, sizeof scratch, "%s/ferry-test-XXXXXX", temporary ? temporary : "/tmp");
    EXPECT(mkdtemp(scratch));
    fflush(stdout);
    pid_t child = fork();
    if (!child) {
        alarm(SECONDS_PER_TEST);
        if (options.stand_in)
            use_stand_in(options.stand_in);
        if (test->opened)
            open_devices(device_kind);
        test->run();
        close_devices();
        exit(0);
    }
    int status;
    EXPECT(waitpid(child, &status, 0) == child);
    nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static bool selected(const struct test *test, char **words, int count)
{
    if (options.only_gpu && !(test->devices & ON_CUDA))
        return false;
    for (int i = 0; i < count; i++)
        if (*words[i] == '=' ? !strcmp(test->name, words[i] + 1) : strstr(test->name, words[i]) != NULL)
            return true;
    return !count;
}

/* Returns how many words they take, with the program's name. */
static int read_options(int argc, char **argv)
{
    int at = 1;
    for (; at < argc && !strncmp(argv[at], "--", 2); at++) {
        if (!strcmp(argv[at], "--devices") && at + 1 < argc)
            options.devices = argv[++at];
        else if (!strcmp(argv[at], "--gpu"))
            options.only_gpu = true;
        else if (!strcmp(argv[at], "--list"))
            options.list = true;
        else if (!strcmp(argv[at], "--stand-in") || !strncmp(argv[at], "--stand-in=", strlen("--stand-in=")))
            options.stand_in = strchr(argv[at], '=') ? strchr(argv[at], '=') + 1 : "";
        else
            test_fail(__FILE__, __LINE__, "%s is no option", argv[at]);
    }
    if ((options.only_gpu |= options.stand_in != NULL))
        options.devices = "cuda";
    return at;
}

int main(int argc, char **argv)
{
    static const char *const kinds[] = {"cpu", "emulated", "cuda"};
    int first = read_options(argc, argv);
    if (options.list) {
        for (const struct test *test = tests; test < tests + test_count; test++)
            if (selected(test, argv + first, argc - first))
                puts(test->name);
        return 0;
    }
    work_around_sanitizers();
    setenv("OCL_ICD_VENDORS", build_path("lib/libferrycl.so"), 1);
    setenv("FERRY_VERIFY_IR", "1", 0);
    setenv("FERRY_CACHE_DIR", build_path("test-cache"), 0);

    int passed = 0, failed = 0, skipped = 0, without_gpu = 0;
    for (const struct test *test = tests; test < tests + test_count; test++) {
        for (unsigned k = 0; k < (test->devices ? 3 : 1) && selected(test, argv + first, argc - first); k++) {
            device_kind = test->devices ? kinds[k] : NULL;
            if (device_kind && (!(test->devices & 1U << k) || !strstr(options.devices, device_kind)))
                continue;
            int status = run_in_child(test);
            passed += status == 0;
            skipped += status == SKIPPED;
            without_gpu += status == SKIPPED && 1U << k == ON_CUDA;
            if (status && status != SKIPPED) {
                failed++;
                printf("FAIL %s %s (status %d)\n", test->name, device_kind ? device_kind : "", status);
            }
        }
    }
    if (without_gpu)
        printf("%d tests need an NVIDIA GPU, or one that can do more, and were skipped\n", without_gpu);
    printf("%d passed, %d failed, %d skipped\n", passed, failed, skipped);
    return failed || !passed;
}
