/* A stencil on a torus that is cut into strips of rows, one for each MPI rank and device.
 *
 *   mpirun -n 2 halo_exchange
 *
 * In every step a strip needs one row from each neighbour. MPI sends and receives those straight from and into mapped
 * ALLOC_HOST_PTR buffers, while the device works on the inner rows, which need none. The arithmetic is exact, so the
 * result is the same for any number of ranks. */
#include "common.h"

#include <mpi.h>

enum { WIDTH = 512, HEIGHT = 384, STEPS = 40 };
#define ROW_SIZE (WIDTH * sizeof(cl_uint))

/* `borders` and `halo` hold two rows each: the upper one, then the lower one. */
static const char source[] =
    "uint blend(global const uint *above, global const uint *row, global const uint *below)\n"
    "{\n"
    "    uint x = get_global_id(0), width = get_global_size(0);\n"
    "    return (above[x] + below[x] + row[(x + 1) % width] + row[(x + width - 1) % width] + 4 * row[x]) / 8;\n"
    "}\n"
    "kernel void inner_rows(global const uint *old, global uint *next)\n"
    "{\n"
    "    size_t width = get_global_size(0), start = (get_global_id(1) + 1) * width;\n"
    "    next[start + get_global_id(0)] = blend(old + start - width, old + start, old + start + width);\n"
    "}\n"
    "kernel void border_rows(global const uint *old, global uint *next, uint rows, global const uint *halo,\n"
    "                        global uint *borders)\n"
    "{\n"
    "    size_t x = get_global_id(0), width = get_global_size(0), last = (rows - 1) * width;\n"
    "    borders[x] = next[x] = blend(halo, old, old + width);\n"
    "    borders[width + x] = next[last + x] = blend(old + last - width, old + last, halo + width);\n"
    "}\n";

struct strip {
    struct session cl;
    cl_command_queue exchange; /* a second queue, so that maps do not wait for the inner rows */
    cl_kernel inner_rows, border_rows;
    cl_mem cells[2], borders, halo;
    cl_uint rows;
    int above, below;      /* ranks */
    cl_event borders_made; /* NULL before the first step */
};

static int first_row(int rank, int ranks)
{
    return HEIGHT * rank / ranks;
}

/* The ranks of one host take its devices in turn. */
static cl_device_id device_for_rank(void)
{
    MPI_Comm host;
    int rank_on_host;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_rank(host, &rank_on_host);
    MPI_Comm_free(&host);
    cl_device_id devices[MOST_DEVICES];
    cl_uint count = find_devices(devices);
    return devices[(cl_uint)rank_on_host % count];
}

static struct strip open_strip(int rank, int ranks, cl_uint (*grid)[WIDTH])
{
    struct strip strip = {.cl = open_session(device_for_rank()),
                          .rows = (cl_uint)(first_row(rank + 1, ranks) - first_row(rank, ranks)),
                          .above = (rank + ranks - 1) % ranks,
                          .below = (rank + 1) % ranks};
    cl_context context = strip.cl.context;
    strip.exchange = create_queue(context, strip.cl.device);
    strip.inner_rows = build_kernel(context, source, "", "inner_rows");
    strip.border_rows = build_kernel(context, source, "", "border_rows");

    cl_uint(*own)[WIDTH] = grid + first_row(rank, ranks), borders[2][WIDTH];
    memcpy(borders[0], own[0], ROW_SIZE);
    memcpy(borders[1], own[strip.rows - 1], ROW_SIZE);
    strip.cells[0] = create_buffer(context, CL_MEM_COPY_HOST_PTR, strip.rows * ROW_SIZE, own);
    strip.cells[1] = create_buffer(context, CL_MEM_READ_WRITE, strip.rows * ROW_SIZE, NULL);
    strip.borders = create_buffer(context, CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR, sizeof borders, borders);
    strip.halo = create_buffer(context, CL_MEM_ALLOC_HOST_PTR | CL_MEM_READ_ONLY, sizeof borders, NULL);

    CHECK(clSetKernelArg(strip.border_rows, 2, sizeof strip.rows, &strip.rows));
    set_memory_argument(strip.border_rows, 3, strip.halo);
    set_memory_argument(strip.border_rows, 4, strip.borders);
    return strip;
}

static void close_strip(struct strip *strip)
{
    replace_event(&strip->borders_made, NULL);
    cl_mem buffers[] = {strip->cells[0], strip->cells[1], strip->borders, strip->halo};
    for (int i = 0; i < 4; i++)
        CHECK(clReleaseMemObject(buffers[i]));
    CHECK(clReleaseKernel(strip->inner_rows));
    CHECK(clReleaseKernel(strip->border_rows));
    CHECK(clReleaseCommandQueue(strip->exchange));
    close_session(&strip->cl);
}

/* Returns the event after which kernels may use the halo and the borders. */
static cl_event exchange_borders(const struct strip *strip)
{
    if (strip->borders_made)
        CHECK(clWaitForEvents(1, &strip->borders_made));
    cl_uint *borders = map_buffer(strip->exchange, strip->borders, CL_MAP_READ, 0, 2 * ROW_SIZE);
    cl_uint *halo = map_buffer(strip->exchange, strip->halo, CL_MAP_WRITE_INVALIDATE_REGION, 0, 2 * ROW_SIZE);

    enum { UPWARDS, DOWNWARDS };
    MPI_Sendrecv(borders, WIDTH, MPI_UINT32_T, strip->above, UPWARDS, halo + WIDTH, WIDTH, MPI_UINT32_T, strip->below,
                 UPWARDS, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(borders + WIDTH, WIDTH, MPI_UINT32_T, strip->below, DOWNWARDS, halo, WIDTH, MPI_UINT32_T, strip->above,
                 DOWNWARDS, MPI_COMM_WORLD, MPI_STATUS_IGNORE);

    cl_event unmapped;
    CHECK(clEnqueueUnmapMemObject(strip->exchange, strip->borders, borders, NO_EVENTS));
    CHECK(clEnqueueUnmapMemObject(strip->exchange, strip->halo, halo, 0, NULL, &unmapped));
    CHECK(clFlush(strip->exchange));
    return unmapped;
}

static void advance(struct strip *strip, cl_mem old, cl_mem next)
{
    cl_command_queue queue = strip->cl.queue;
    set_memory_argument(strip->inner_rows, 0, old);
    set_memory_argument(strip->inner_rows, 1, next);
    CHECK(
        clEnqueueNDRangeKernel(queue, strip->inner_rows, 2, NULL, (size_t[]){WIDTH, strip->rows - 2}, NULL, NO_EVENTS));
    CHECK(clFlush(queue));

    cl_event exchanged = exchange_borders(strip), made;

    set_memory_argument(strip->border_rows, 0, old);
    set_memory_argument(strip->border_rows, 1, next);
    CHECK(clEnqueueNDRangeKernel(queue, strip->border_rows, 1, NULL, &(size_t){WIDTH}, NULL, 1, &exchanged, &made));
    replace_event(&strip->borders_made, made);
    CHECK(clReleaseEvent(exchanged));
}

static void seed(cl_uint (*grid)[WIDTH])
{
    for (cl_uint y = 0; y < HEIGHT; y++)
        for (cl_uint x = 0; x < WIDTH; x++)
            grid[y][x] = (y * WIDTH + x) * 2654435761U >> 8;
}

/* The whole computation in plain C. */
static void verify(cl_uint (*result)[WIDTH])
{
    static cl_uint grids[2][HEIGHT][WIDTH];
    seed(grids[0]);
    for (int step = 0; step < STEPS; step++) {
        cl_uint(*old)[WIDTH] = grids[step % 2], (*next)[WIDTH] = grids[(step + 1) % 2];
        for (int y = 0; y < HEIGHT; y++)
            for (int x = 0; x < WIDTH; x++)
                next[y][x] = (old[(y + HEIGHT - 1) % HEIGHT][x] + old[(y + 1) % HEIGHT][x] + old[y][(x + 1) % WIDTH] +
                              old[y][(x + WIDTH - 1) % WIDTH] + 4 * old[y][x]) /
                             8;
    }
    if (memcmp(result, grids[STEPS % 2], sizeof grids[0]) != 0)
        fail("the result differs from the host's");
}

static cl_uint checksum(cl_uint (*grid)[WIDTH])
{
    cl_uint sum = 0;
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            sum = sum * 31 + grid[y][x];
    return sum;
}

int main(int argc, char **argv)
{
    int rank, ranks, threading;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading); /* the driver has threads of its own */
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (ranks > HEIGHT / 3)
        fail("there are rows for at most %d ranks", HEIGHT / 3);

    static cl_uint grid[HEIGHT][WIDTH];
    seed(grid);
    struct strip strip = open_strip(rank, ranks, grid);
    for (int step = 0; step < STEPS; step++)
        advance(&strip, strip.cells[step % 2], strip.cells[(step + 1) % 2]);
    CHECK(clEnqueueReadBuffer(strip.cl.queue, strip.cells[STEPS % 2], CL_TRUE, 0, strip.rows * ROW_SIZE,
                              grid[first_row(rank, ranks)], NO_EVENTS));
    close_strip(&strip);

    for (int owner = 0; owner < ranks; owner++) {
        int first = first_row(owner, ranks), rows = first_row(owner + 1, ranks) - first;
        MPI_Bcast(grid[first], rows * WIDTH, MPI_UINT32_T, owner, MPI_COMM_WORLD);
    }
    if (rank == 0) {
        verify(grid);
        printf("After %d steps the checksum is %08x: correct.\n", STEPS, checksum(grid));
    }
    MPI_Finalize();
    return EXIT_SUCCESS;
}
