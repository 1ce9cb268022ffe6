/* Streams an array through a kernel in chunks. Uploads, kernels and downloads have a queue each, and two sets of
 * buffers take turns, so one chunk goes up while another is computed and a third comes down. */
#include "common.h"

enum { CHUNKS = 16, CHUNK = 1 << 19, COUNT = CHUNKS * CHUNK, SLOTS = 2 };
#define CHUNK_SIZE (CHUNK * sizeof(cl_uint))

static const char source[] = "kernel void scramble(global const uint *in, global uint *out)\n"
                             "{\n"
                             "    uint x = in[get_global_id(0)];\n"
                             "    out[get_global_id(0)] = (x ^ x >> 7) * 2654435761u;\n"
                             "}\n";

struct stream {
    cl_command_queue up, compute, down;
    cl_kernel kernel;
};

struct slot {
    cl_mem in, out;
    cl_event computed;   /* `in` may be used again */
    cl_event downloaded; /* `out` may be used again */
};

static void enqueue_chunk(const struct stream *stream, struct slot *slot, const cl_uint *input, cl_uint *output)
{
    cl_uint reused = slot->computed != NULL;
    cl_event uploaded, computed, downloaded;
    CHECK(clEnqueueWriteBuffer(stream->up, slot->in, CL_FALSE, 0, CHUNK_SIZE, input, reused,
                               reused ? &slot->computed : NULL, &uploaded));
    CHECK(clFlush(stream->up)); /* required before another queue waits for the event */

    set_memory_argument(stream->kernel, 0, slot->in);
    set_memory_argument(stream->kernel, 1, slot->out);
    CHECK(clEnqueueNDRangeKernel(stream->compute, stream->kernel, 1, NULL, &(size_t){CHUNK}, NULL, 1 + reused,
                                 (cl_event[]){uploaded, slot->downloaded}, &computed));
    CHECK(clFlush(stream->compute));

    CHECK(clEnqueueReadBuffer(stream->down, slot->out, CL_FALSE, 0, CHUNK_SIZE, output, 1, &computed, &downloaded));
    CHECK(clFlush(stream->down));

    CHECK(clReleaseEvent(uploaded));
    replace_event(&slot->computed, computed);
    replace_event(&slot->downloaded, downloaded);
}

static void run_stream(const struct session *cl, const cl_uint *input, cl_uint *output)
{
    struct stream stream = {create_queue(cl->context, cl->device), cl->queue, create_queue(cl->context, cl->device),
                            build_kernel(cl->context, source, "", "scramble")};
    struct slot slots[SLOTS] = {0};
    for (int i = 0; i < SLOTS; i++) {
        slots[i].in = create_buffer(cl->context, CL_MEM_READ_ONLY, CHUNK_SIZE, NULL);
        slots[i].out = create_buffer(cl->context, CL_MEM_WRITE_ONLY, CHUNK_SIZE, NULL);
    }

    for (size_t i = 0; i < CHUNKS; i++)
        enqueue_chunk(&stream, &slots[i % SLOTS], input + i * CHUNK, output + i * CHUNK);
    CHECK(clFinish(stream.down)); /* the last download comes after everything else */

    for (int i = 0; i < SLOTS; i++) {
        replace_event(&slots[i].computed, NULL);
        replace_event(&slots[i].downloaded, NULL);
        CHECK(clReleaseMemObject(slots[i].in));
        CHECK(clReleaseMemObject(slots[i].out));
    }
    CHECK(clReleaseKernel(stream.kernel));
    CHECK(clReleaseCommandQueue(stream.up));
    CHECK(clReleaseCommandQueue(stream.down));
}

int main(void)
{
    struct session cl = open_session(best_device());
    cl_uint *input = allocate(COUNT * sizeof *input), *output = allocate(COUNT * sizeof *output);
    for (cl_uint i = 0; i < COUNT; i++)
        input[i] = i;

    run_stream(&cl, input, output);

    for (cl_uint i = 0; i < COUNT; i++)
        if (output[i] != (i ^ i >> 7) * 2654435761U)
            fail("element %u is wrong", i);
    printf("Streamed %d chunks of %zu MiB through %s: correct.\n", CHUNKS, CHUNK_SIZE >> 20, device_name(cl.device));

    free(output);
    free(input);
    close_session(&cl);
    return EXIT_SUCCESS;
}
