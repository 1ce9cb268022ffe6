/* A binary search tree that the host grows and a kernel searches, in turns.
 *
 *   search_tree [system|fine|coarse|buffer]
 *
 * The nodes lie in one pool and name their children by index. So one map covers the whole tree, and the same code
 * works at every SVM level and, where there is none, in a plain buffer. */
#include "common.h"

enum { ROUNDS = 4, KEYS_PER_ROUND = 1 << 13, KEYS = ROUNDS * KEYS_PER_ROUND };

/* Node 0 is the root, so 0 also stands for "no child". */
struct node {
    cl_uint key, value, child[2];
};

static const char source[] = "struct node { uint key, value, child[2]; };\n"
                             "kernel void search(global const struct node *pool, global const uint *keys,\n"
                             "                   global uint *values)\n"
                             "{\n"
                             "    uint key = keys[get_global_id(0)], at = 0;\n"
                             "    while (pool[at].key != key && (at = pool[at].child[key > pool[at].key]))\n"
                             "        ;\n"
                             "    values[get_global_id(0)] = pool[at].key == key ? pool[at].value : UINT_MAX;\n"
                             "}\n";

enum level { SYSTEM, FINE, COARSE, BUFFER, LEVELS };

static const struct {
    const char *name;
    cl_device_svm_capabilities needs;
} levels[LEVELS] = {
    [SYSTEM] = {"system", CL_DEVICE_SVM_FINE_GRAIN_SYSTEM},
    [FINE] = {"fine", CL_DEVICE_SVM_FINE_GRAIN_BUFFER},
    [COARSE] = {"coarse", CL_DEVICE_SVM_COARSE_GRAIN_BUFFER},
    [BUFFER] = {"buffer", 0},
};

static bool offers(cl_device_id device, enum level level)
{
    return (svm_capabilities(device) & levels[level].needs) == levels[level].needs;
}

/* The finest level is the simplest to use, but a device with memory of its own would cross the link for every node. */
static enum level best_level(cl_device_id device)
{
    cl_bool unified;
    CHECK(clGetDeviceInfo(device, CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof unified, &unified, NULL));
    enum level level = unified ? SYSTEM : COARSE;
    while (level < BUFFER && !offers(device, level))
        level++;
    return level;
}

static enum level named_level(cl_device_id device, const char *name)
{
    for (enum level level = 0; level < LEVELS; level++) {
        if (strcmp(name, levels[level].name) != 0)
            continue;
        if (!offers(device, level))
            fail("%s does not offer that level", device_name(device));
        return level;
    }
    fail("usage: search_tree [system|fine|coarse|buffer]");
}

struct pool {
    enum level level;
    struct node *nodes; /* at the level BUFFER, only while it is open */
    cl_mem buffer;
};

#define POOL_SIZE (KEYS * sizeof(struct node))

static struct pool create_pool(const struct session *cl, enum level level)
{
    if (level == BUFFER)
        return (struct pool){level, NULL, create_buffer(cl->context, CL_MEM_READ_ONLY, POOL_SIZE, NULL)};
    cl_svm_mem_flags flags = CL_MEM_READ_WRITE | (level == FINE ? CL_MEM_SVM_FINE_GRAIN_BUFFER : 0);
    struct node *nodes = level == SYSTEM ? malloc(POOL_SIZE) : clSVMAlloc(cl->context, flags, POOL_SIZE, 0);
    if (!nodes)
        fail("there is no room for the pool");
    return (struct pool){level, nodes, NULL};
}

/* The host may touch the nodes between these two. Fine grain needs only that no kernel is running. */
static void open_pool(const struct session *cl, struct pool *pool)
{
    if (pool->level == BUFFER)
        pool->nodes = map_buffer(cl->queue, pool->buffer, CL_MAP_READ | CL_MAP_WRITE, 0, POOL_SIZE);
    else if (pool->level == COARSE)
        CHECK(clEnqueueSVMMap(cl->queue, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, pool->nodes, POOL_SIZE, NO_EVENTS));
    else
        CHECK(clFinish(cl->queue));
}

static void close_pool(const struct session *cl, const struct pool *pool)
{
    if (pool->level == BUFFER)
        CHECK(clEnqueueUnmapMemObject(cl->queue, pool->buffer, pool->nodes, NO_EVENTS));
    else if (pool->level == COARSE)
        CHECK(clEnqueueSVMUnmap(cl->queue, pool->nodes, NO_EVENTS));
}

static void free_pool(const struct session *cl, const struct pool *pool)
{
    if (pool->level == BUFFER)
        CHECK(clReleaseMemObject(pool->buffer));
    else if (pool->level == SYSTEM)
        free(pool->nodes);
    else
        clSVMFree(cl->context, pool->nodes);
}

/* Makes node `number` a leaf that maps `key` to that number. */
static void insert(struct node *nodes, cl_uint number, cl_uint key)
{
    nodes[number] = (struct node){key, number, {0, 0}};
    for (cl_uint at = 0; at != number;) {
        cl_uint *link = &nodes[at].child[key > nodes[at].key];
        if (!*link)
            *link = number;
        at = *link;
    }
}

/* Every key is looked for each time, and only the first `inserted` may be found. */
static void search_all(const struct session *cl, cl_kernel search, cl_mem results, cl_uint inserted)
{
    static cl_uint values[KEYS];
    CHECK(clEnqueueNDRangeKernel(cl->queue, search, 1, NULL, &(size_t){KEYS}, NULL, NO_EVENTS));
    CHECK(clEnqueueReadBuffer(cl->queue, results, CL_TRUE, 0, sizeof values, values, NO_EVENTS));
    for (cl_uint i = 0; i < KEYS; i++)
        if (values[i] != (i < inserted ? i : CL_UINT_MAX))
            fail("the search for key %u of %u found %u", i, inserted, values[i]);
}

int main(int argc, char **argv)
{
    cl_device_id device = best_device();
    enum level level = argc > 1 ? named_level(device, argv[1]) : best_level(device);
    struct session cl = open_session(device);
    struct pool pool = create_pool(&cl, level);

    static cl_uint keys[KEYS];
    for (cl_uint i = 0; i < KEYS; i++)
        keys[i] = i * 2654435761U; /* all different, and scattered enough to keep the tree shallow */
    cl_mem wanted = create_buffer(cl.context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, sizeof keys, keys);
    cl_mem results = create_buffer(cl.context, CL_MEM_WRITE_ONLY, sizeof keys, NULL);

    cl_kernel search = build_kernel(cl.context, source, "", "search");
    if (level == BUFFER)
        set_memory_argument(search, 0, pool.buffer);
    else
        CHECK(clSetKernelArgSVMPointer(search, 0, pool.nodes));
    set_memory_argument(search, 1, wanted);
    set_memory_argument(search, 2, results);

    for (cl_uint inserted = 0; inserted < KEYS;) {
        open_pool(&cl, &pool);
        for (int i = 0; i < KEYS_PER_ROUND; i++, inserted++)
            insert(pool.nodes, inserted, keys[inserted]);
        close_pool(&cl, &pool);
        search_all(&cl, search, results, inserted);
    }
    printf("Searched %d nodes at the level \"%s\" on %s: correct.\n", KEYS, levels[level].name, device_name(device));

    CHECK(clReleaseKernel(search));
    CHECK(clReleaseMemObject(results));
    CHECK(clReleaseMemObject(wanted));
    free_pool(&cl, &pool);
    close_session(&cl);
    return EXIT_SUCCESS;
}
