/* What opencl.c needs of the runner, for programs that tests start and that have a `main` of their own. */
#include "support/test.h"

void test_skip(const char *reason)
{
    test_fail(__FILE__, __LINE__, "%s", reason);
}
