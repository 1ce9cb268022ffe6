/* Preloaded, it makes any driver get the last byte of every blocking read wrong. */
#include <CL/cl.h>
#include <dlfcn.h>

cl_int clEnqueueReadBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_read, size_t offset,
                           size_t size, void *ptr, cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                           cl_event *event)
{
    __typeof__(clEnqueueReadBuffer) *real = dlsym(RTLD_NEXT, "clEnqueueReadBuffer");
    cl_int status =
        real(command_queue, buffer, blocking_read, offset, size, ptr, num_events_in_wait_list, event_wait_list, event);
    if (blocking_read)
        ((unsigned char *)ptr)[size - 1] ^= 1;
    return status;
}
