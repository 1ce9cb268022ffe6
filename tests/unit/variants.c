/* When a launch gets code of its own. */
#include "base/wait.h"
#include "runtime/variant.h"
#include "support/test.h"

static const struct variant plain = {.local_size = {64, 1, 1}}, with_image = {.constants = {1}};

static struct kernel_history after(size_t variants, uint64_t cost_ms, uint64_t generic_ms)
{
    return (struct kernel_history){variants, cost_ms * MILLISECONDS, generic_ms * MILLISECONDS};
}

TEST(large_launches_get_a_few_cheap_variants_at_once)
{
    EXPECT(variant_repays(&plain, 1024, true, after(0, 0, 0)));
    EXPECT(!variant_repays(&plain, 1023, true, after(0, 0, 0)));
    EXPECT(variant_repays(&plain, 65536, true, after(3, 100, 0)));
    EXPECT(!variant_repays(&plain, 65536, true, after(4, 100, 0)));
    EXPECT(!variant_repays(&plain, 1 << 30, false, after(0, 0, 0)));
    EXPECT(variant_repays(&with_image, 262144, false, after(15, 3000, 0)));
    EXPECT(!variant_repays(&with_image, 262144, false, after(16, 100, 0)));
}

TEST(after_a_dear_variant_generic_code_runs_as_long_before_the_next)
{
    EXPECT(!variant_repays(&plain, 1 << 30, true, after(1, 3000, 2999)));
    EXPECT(!variant_repays(&with_image, 1 << 30, true, after(1, 3000, 2999)));
    EXPECT(variant_repays(&plain, 1, true, after(100, 3000, 3001)));
    EXPECT(!variant_repays(&plain, 1, true, after(100, 1, 49)));
    EXPECT(variant_repays(&plain, 1, true, after(100, 1, 51)));
}
