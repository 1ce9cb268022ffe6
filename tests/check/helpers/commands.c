/* Twins about mappings, non-blocking transfers and queues. */
#include "checked.h"

PROGRAM(mapping_used_before_its_event)
{
    cl_mem buffer = zeroed_buffer(100);
    cl_event mapped;
    void *bytes = MADE(clEnqueueMapBuffer(queue, buffer, CL_FALSE, CL_MAP_READ, 0, 100, 0, NULL, &mapped, &error));
    if (!wrong)
        OK(clWaitForEvents(1, &mapped));
    HERE(BYTE(bytes, 0));
    keep_event(mapped);
    unmap(buffer, bytes);
}

PROGRAM(mapping_used_after_the_unmap)
{
    cl_mem buffer = zeroed_buffer(100);
    void *bytes = map_buffer(buffer, CL_MAP_READ, 0, 100);
    if (wrong)
        unmap(buffer, bytes);
    HERE(BYTE(bytes, 10));
    if (!wrong)
        unmap(buffer, bytes);
}

PROGRAM(mapping_written_past_its_end)
{
    cl_mem buffer = zeroed_buffer(1000);
    void *bytes = map_buffer(buffer, CL_MAP_WRITE, 0, 100);
    for (int i = 0; i < 100 + wrong; i++)
        BYTE(bytes, i) = 1;
    HERE(unmap(buffer, bytes));
}

static void write_through(cl_mem buffer)
{
    void *bytes = map_buffer(buffer, wrong ? CL_MAP_READ : CL_MAP_READ | CL_MAP_WRITE, 0, SIZE);
    HERE(BYTE(bytes, SIZE - 1) = BYTE(bytes, SIZE - 2));
    unmap(buffer, bytes);
}

PROGRAM(read_map_written)
{
    write_through(zeroed_buffer(SIZE));
}

PROGRAM(read_map_of_a_host_array_written)
{
    write_through(make_buffer(CL_MEM_USE_HOST_PTR, SIZE, pages(SIZE)));
}

PROGRAM(kernel_writes_a_mapped_range)
{
    cl_mem buffer = zeroed_buffer(SIZE);
    void *bytes = map_buffer(buffer, CL_MAP_READ, 1000, 1000);
    HERE(increment(buffer, 1000 + wrong));
    unmap(buffer, bytes);
}

PROGRAM(kernel_reads_a_range_mapped_for_writing)
{
    cl_mem buffer = zeroed_buffer(SIZE);
    cl_kernel kernel = make_kernel(
        "", "kernel void k(global uchar *a, global uchar *b) { b[get_global_id(0)] = a[get_global_id(0)]; }");
    set_buffer(kernel, 0, make_sub_buffer(buffer, PAGE, PAGE));
    set_buffer(kernel, 1, make_buffer(0, PAGE, NULL));
    void *bytes = map_buffer(buffer, wrong ? CL_MAP_WRITE : CL_MAP_READ, 0, SIZE);
    HERE(launch(kernel, PAGE));
    unmap(buffer, bytes);
}

PROGRAM(command_writes_a_mapped_range)
{
    cl_mem buffer = zeroed_buffer(SIZE);
    void *bytes = map_buffer(buffer, CL_MAP_WRITE, 0, 100);
    HERE(write_buffer(buffer, wrong ? 90 : 100, 50, pages(PAGE)));
    unmap(buffer, bytes);
}

static cl_event start_write(cl_command_queue on, cl_mem buffer, size_t size, const void *from)
{
    cl_event written;
    OK(clEnqueueWriteBuffer(on, buffer, CL_FALSE, 0, size, from, 0, NULL, &written));
    return keep_event(written);
}

PROGRAM(source_changed_under_a_write)
{
    uint8_t *source = pages(SIZE);
    cl_event written = start_write(queue, make_buffer(0, SIZE, NULL), SIZE, source);
    EXPECT_EQUAL(BYTE(source, 0), 0);
    while (!wrong && status_of(written) != CL_COMPLETE)
        continue;
    HERE(BYTE(source, PAGE) = 1);
}

PROGRAM(small_source_changed_under_a_write)
{
    int source = 1;
    cl_mem buffer = make_buffer(0, sizeof source, NULL);
    HERE(start_write(queue, buffer, sizeof source, &source));
    if (!wrong)
        finish();
    BYTE(&source, 0) = 2;
    finish();
}

PROGRAM(source_changed_under_a_write_that_waits)
{
    uint8_t *source = pages(SIZE);
    cl_event opened = gate();
    OK(clEnqueueWriteBuffer(queue, make_buffer(0, SIZE, NULL), CL_FALSE, 0, SIZE, source, 1, &opened, NULL));
    if (wrong)
        HERE(BYTE(source, 0) = 1);
    OK(clSetUserEventStatus(opened, CL_COMPLETE));
}

PROGRAM(source_freed_under_a_write)
{
    uint8_t *source = calloc(1, 100);
    start_write(queue, make_buffer(0, 100, NULL), 100, source);
    if (!wrong)
        finish();
    HERE(free(source));
}

__attribute__((noinline)) static void upload_a_variable(cl_mem buffer)
{
    long source = 1;
    HERE(start_write(queue, buffer, sizeof source, &source));
    if (!wrong)
        finish();
}

PROGRAM(source_out_of_scope_under_a_write)
{
    upload_a_variable(make_buffer(0, sizeof(long), NULL));
    finish();
}

PROGRAM(target_used_before_the_read_is_waited_for)
{
    uint8_t *target = pages(SIZE);
    cl_mem buffer = zeroed_buffer(SIZE);
    OK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, SIZE, target, NO_EVENTS));
    /* A later blocking command of the same queue is as good as a wait. */
    OK(clEnqueueReadBuffer(wrong ? make_queue(device, 0) : queue, buffer, CL_TRUE, 0, 1, pages(PAGE), NO_EVENTS));
    HERE(BYTE(target, 0));
}

PROGRAM(variable_used_before_the_read_is_waited_for)
{
    int target = 1;
    OK(clEnqueueReadBuffer(queue, zeroed_buffer(SIZE), !wrong, 0, sizeof target, &target, NO_EVENTS));
    HERE(BYTE(&target, 0));
    finish();
}

PROGRAM(rectangle_used_before_the_read_is_waited_for)
{
    uint8_t *target = pages(SIZE);
    OK(clEnqueueReadBufferRect(queue, zeroed_buffer(SIZE), CL_FALSE, XYZ(0, 0, 0), XYZ(0, 0, 0), XYZ(100, 10, 1), 100,
                               0, PAGE, 0, target, NO_EVENTS));
    HERE(BYTE(target, 3 * PAGE + (wrong ? 99 : 100)));
}

PROGRAM(kernel_races_with_a_write_on_another_queue)
{
    cl_mem buffer = zeroed_buffer(SIZE);
    cl_event written = start_write(make_queue(device, 0), buffer, 1000, pages(PAGE));
    OK(clEnqueueBarrierWithWaitList(queue, !wrong, wrong ? NULL : &written, NULL));
    HERE(increment(buffer, SIZE));
}

PROGRAM(kernels_on_two_queues_share_a_byte)
{
    cl_kernel kernel = make_increment(zeroed_buffer(SIZE));
    cl_command_queue other = make_queue(device, 0);
    launch(kernel, SIZE / 2 + wrong);
    HERE(OK(clEnqueueNDRangeKernel(other, kernel, 1, &(size_t){SIZE / 2}, &(size_t){SIZE / 2}, NULL, NO_EVENTS)));
}

PROGRAM(write_races_with_a_kernel_that_reads)
{
    cl_command_queue other = make_queue(device, 0);
    cl_mem input = zeroed_buffer(SIZE);
    cl_kernel kernel = make_kernel(
        "", "kernel void k(global uchar *a, global uchar *b) { b[get_global_id(0)] = a[get_global_id(0)]; }");
    set_buffer(kernel, 0, input);
    set_buffer(kernel, 1, make_buffer(0, PAGE, NULL));
    launch(kernel, PAGE);
    if (!wrong)
        finish();
    HERE(start_write(other, input, SIZE, pages(SIZE)));
}

PROGRAM(commands_race_on_a_queue_without_order)
{
    queue = make_queue(device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_mem buffer = zeroed_buffer(SIZE);
    increment(buffer, SIZE);
    OK(wrong ? clEnqueueMarkerWithWaitList(queue, NO_EVENTS) : clEnqueueBarrierWithWaitList(queue, NO_EVENTS));
    HERE(read_buffer(buffer, 100, 200, pages(PAGE)));
}

PROGRAM(queues_race_on_host_memory)
{
    uint8_t *between = pages(SIZE);
    cl_event read;
    OK(clEnqueueReadBuffer(queue, zeroed_buffer(SIZE), CL_FALSE, 0, SIZE, between, 0, NULL, &read));
    cl_command_queue other = make_queue(device, 0);
    cl_mem target = make_buffer(0, SIZE, NULL);
    HERE(OK(clEnqueueWriteBuffer(other, target, CL_TRUE, 0, SIZE, between, !wrong, wrong ? NULL : &read, NULL)));
    keep_event(read);
}

PROGRAM(unwritten_buffer_read_back)
{
    cl_mem buffer = make_buffer(0, SIZE, NULL), copy = make_buffer(0, SIZE, NULL);
    if (!wrong)
        write_buffer(buffer, 0, 100, pages(PAGE));
    OK(clEnqueueCopyBuffer(queue, buffer, copy, 0, 0, SIZE, NO_EVENTS));
    HERE(read_buffer(copy, 0, SIZE, pages(SIZE)));
}
