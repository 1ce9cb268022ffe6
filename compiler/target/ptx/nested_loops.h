/* Where a loop begins with another, LLVM makes one loop of both, and then lanes that leave the inner one go on without
 * waiting for the others. A sub-group function in such loops would see other work-items than the source has there. */
#pragma once

/* Before optimization: keeps the loops around each SUB_GROUP_ACTIVE apart. */
void keep_nested_loops_apart(void);
