/* Order, failure, callbacks and lifetimes. */
#include "support/test.h"

#include <semaphore.h>

static sem_t called;

static cl_event make_gate(void)
{
    return keep_event(MADE(clCreateUserEvent(context, &error)));
}

static cl_event fill_after(cl_command_queue on, cl_mem buffer, uint8_t value, cl_event after)
{
    cl_event event;
    OK(clEnqueueFillBuffer(on, buffer, &value, 1, 0, 1, after ? 1 : 0, after ? &after : NULL, &event));
    return keep_event(event);
}

static uint8_t first_byte(cl_mem buffer)
{
    uint8_t byte;
    read_buffer(buffer, 0, 1, &byte);
    return byte;
}

DEVICE_TEST(failure_travels_through_wait_lists_only)
{
    cl_mem buffer = make_buffer(0, 1, NULL);
    cl_event gate = make_gate();
    fill_after(queue, buffer, 1, NULL);
    cl_event failed = fill_after(queue, buffer, 2, gate),
             dependent = fill_after(make_queue(device, 0), buffer, 3, failed);
    cl_event next = fill_after(queue, make_buffer(0, 1, NULL), 4, NULL);
    OK(clSetUserEventStatus(gate, -1234));
    OK(clWaitForEvents(1, &next));
    EXPECT_EQUAL(clWaitForEvents(1, &dependent), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    EXPECT(status_of(failed) < 0 && first_byte(buffer) == 1);
    EXPECT_EQUAL(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 1, test_memory(1), 1, &failed, NULL),
                 CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
}

DEVICE_TEST(an_unmap_that_failed_can_be_repeated)
{
    cl_mem buffer = make_buffer(0, 1, NULL);
    cl_event gate = make_gate();
    uint8_t *mapped = map_buffer(buffer, CL_MAP_WRITE, 0, 1);
    *mapped = 42;
    OK(clEnqueueUnmapMemObject(queue, buffer, mapped, 1, &gate, NULL));
    OK(clSetUserEventStatus(gate, -1));
    OK(clFinish(queue));
    unmap(buffer, mapped);
    launch(make_increment(buffer), 1);
    EXPECT_EQUAL(first_byte(buffer), 43);
}

DEVICE_TEST(an_out_of_order_queue_passes_a_waiting_command_but_not_a_barrier)
{
    cl_command_queue loose = make_queue(device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_mem a = make_buffer(0, 1, NULL), b = make_buffer(0, 1, NULL);
    cl_event gate = make_gate(), waiting = fill_after(loose, a, 1, gate), passing = fill_after(loose, b, 2, NULL);
    OK(clWaitForEvents(1, &passing));
    OK(clEnqueueBarrier(loose));
    cl_event behind = fill_after(loose, a, 3, NULL);
    EXPECT(status_of(waiting) > CL_RUNNING && status_of(behind) > CL_RUNNING);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clWaitForEvents(1, &behind));
    EXPECT(status_of(waiting) == CL_COMPLETE && first_byte(a) == 3);
}

DEVICE_TEST(host_memory_is_read_only_when_the_write_is_ready)
{
    cl_mem buffer = make_buffer(0, 1, NULL);
    cl_event gate = make_gate();
    uint8_t value = 1;
    OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 1, &value, 1, &gate, NULL));
    value = 2;
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    EXPECT_EQUAL(first_byte(buffer), 2);
}

static void CL_CALLBACK read_and_release(cl_event event, cl_int status, void *buffer)
{
    EXPECT(status == CL_COMPLETE && first_byte(buffer) == 1);
    OK(clReleaseMemObject(buffer));
    OK(clReleaseEvent(event));
    sem_post(&called);
}

DEVICE_TEST(a_callback_comes_without_a_flush_and_may_call_opencl)
{
    cl_event gate = make_gate(), event;
    cl_mem buffer = MADE(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 1, &(uint8_t){0}, &error));
    OK(sem_init(&called, 0, 0));
    OK(clEnqueueTask(queue, make_increment(buffer), 1, &gate, &event));
    OK(clSetEventCallback(event, CL_COMPLETE, read_and_release, buffer));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(sem_wait(&called));
}

static void CL_CALLBACK note_destruction(cl_mem memory, void *data)
{
    (void)memory, (void)data;
    sem_post(&called);
}

DEVICE_TEST(objects_live_as_long_as_commands_and_children_need_them)
{
    cl_context own = MADE(clCreateContext(NULL, 1, &device, NULL, NULL, &error));
    cl_command_queue on = MADE(clCreateCommandQueue(own, device, 0, &error));
    OK(clReleaseContext(own));
    cl_mem buffer = MADE(clCreateBuffer(own, 0, 1, NULL, &error));
    cl_event gate = keep_event(MADE(clCreateUserEvent(own, &error))), read;
    uint8_t got = 0;
    OK(sem_init(&called, 0, 0));
    OK(clSetMemObjectDestructorCallback(buffer, note_destruction, NULL));
    fill_after(on, buffer, 9, gate);
    OK(clEnqueueReadBuffer(on, buffer, CL_FALSE, 0, 1, &got, 0, NULL, &read));
    OK(clReleaseMemObject(buffer));
    OK(clReleaseCommandQueue(on));
    EXPECT(sem_trywait(&called) != 0);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(sem_wait(&called));
    OK(clWaitForEvents(1, (cl_event[]){keep_event(read)}));
    EXPECT_EQUAL(got, 9);
}

DEVICE_TEST(profiling_times_are_in_order_and_on_the_hosts_clock)
{
    queue = make_queue(device, CL_QUEUE_PROFILING_ENABLE);
    cl_mem buffer = make_buffer(0, MEGA, NULL);
    cl_kernel kernel = make_increment(buffer);
    cl_event events[3];
    cl_ulong before, after, last_end = 0;
    OK(clGetHostTimer(device, &before));
    OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, MEGA, noise(MEGA, 1), 0, NULL, &events[0]));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, XYZ(MEGA, 1, 1), NULL, 0, NULL, &events[1]));
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, MEGA, test_memory(MEGA), 0, NULL, &events[2]));
    OK(clGetHostTimer(device, &after));
    for (int i = 0; i < 3; i++) {
        cl_ulong times[4];
        for (cl_uint k = 0; k < 4; k++)
            OK(clGetEventProfilingInfo(events[i], CL_PROFILING_COMMAND_QUEUED + k, sizeof *times, &times[k], NULL));
        EXPECT(before <= times[0] && times[0] <= times[1] && times[1] <= times[2] && times[2] < times[3] &&
               times[3] <= after);
        EXPECT(times[2] >= last_end);
        last_end = times[3];
        keep_event(events[i]);
    }
}

DEVICE_TEST(a_long_queue_behind_a_gate_runs_in_order)
{
    cl_mem buffer = make_buffer(0, 1, NULL);
    cl_kernel kernel = make_increment(buffer);
    cl_event gate = make_gate();
    fill_after(queue, buffer, 0, gate);
    for (int i = 0; i < 20000; i++)
        launch(kernel, 1);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    EXPECT_EQUAL(first_byte(buffer), 20000 % 256);
}
