/* Linked lists that the host builds and a kernel walks, with the same pointers on both sides.
 *
 * Every node is a coarse-grain SVM block of its own. That level asks two things of a program: the host maps a block
 * while it touches it, and a kernel is told of the blocks that it reaches without an argument naming them. */
#include "common.h"

enum { LISTS = 16, LENGTH = 64, NODES = LISTS * LENGTH };

struct node {
    struct node *next;
    cl_long value;
};

struct list {
    struct node *first;
};

static const char source[] = "struct node { global struct node *next; long value; };\n"
                             "struct list { global struct node *first; };\n"
                             "kernel void running_totals(global const struct list *lists)\n"
                             "{\n"
                             "    long total = 0;\n"
                             "    for (global struct node *n = lists[get_global_id(0)].first; n; n = n->next)\n"
                             "        n->value = total += n->value;\n"
                             "}\n";

/* Allocates a block and gives it its contents. */
static void *create_block(const struct session *cl, const void *contents, size_t size)
{
    void *block = clSVMAlloc(cl->context, CL_MEM_READ_WRITE, size, 0);
    if (!block)
        fail("clSVMAlloc failed");
    CHECK(clEnqueueSVMMap(cl->queue, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, block, size, NO_EVENTS));
    memcpy(block, contents, size);
    CHECK(clEnqueueSVMUnmap(cl->queue, block, NO_EVENTS));
    return block;
}

/* List number n holds n, n + 1, n + 2 and so on. Notes its nodes in `nodes`. */
static struct list build_list(const struct session *cl, int number, void **nodes)
{
    struct list list = {NULL};
    for (int i = LENGTH - 1; i >= 0; i--)
        nodes[i] = list.first = create_block(cl, &(struct node){list.first, number + i}, sizeof(struct node));
    return list;
}

static void verify_list(const struct session *cl, struct list list, int number)
{
    cl_long total = 0;
    int length = 0;
    for (struct node *node = list.first, *next; node; node = next, length++) {
        total += number + length;
        CHECK(clEnqueueSVMMap(cl->queue, CL_TRUE, CL_MAP_READ, node, sizeof *node, NO_EVENTS));
        if (node->value != total)
            fail("node %d of list %d is wrong", length, number);
        next = node->next;
        CHECK(clEnqueueSVMUnmap(cl->queue, node, NO_EVENTS));
    }
    if (length != LENGTH)
        fail("list %d has %d nodes", number, length);
}

int main(void)
{
    struct session cl = open_session(best_device());
    if (!svm_capabilities(cl.device))
        fail("%s has no shared virtual memory", device_name(cl.device));
    cl_kernel kernel = build_kernel(cl.context, source, "-cl-std=CL3.0", "running_totals");

    void *nodes[NODES];
    struct list lists[LISTS];
    for (int i = 0; i < LISTS; i++)
        lists[i] = build_list(&cl, i, nodes + (size_t)i * LENGTH);
    void *shared_lists = create_block(&cl, lists, sizeof lists);

    CHECK(clSetKernelArgSVMPointer(kernel, 0, shared_lists));
    CHECK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof nodes, nodes));
    CHECK(clEnqueueNDRangeKernel(cl.queue, kernel, 1, NULL, &(size_t){LISTS}, NULL, NO_EVENTS));

    for (int i = 0; i < LISTS; i++)
        verify_list(&cl, lists[i], i);
    printf("Walked %d lists of %d nodes on %s: correct.\n", LISTS, LENGTH, device_name(cl.device));

    CHECK(clFinish(cl.queue)); /* clSVMFree does not wait for the unmaps */
    for (int i = 0; i < NODES; i++)
        clSVMFree(cl.context, nodes[i]);
    clSVMFree(cl.context, shared_lists);
    CHECK(clReleaseKernel(kernel));
    close_session(&cl);
    return EXIT_SUCCESS;
}
