constant int base[] = {10, 20, 30, 40};

kernel void reverse(global int *out, float factor)
{
    local int shared[4];
    int l = get_local_id(0);
    shared[l] = base[l] + convert_int_rte(fabs(factor * l));
    barrier(CLK_LOCAL_MEM_FENCE);
    out[l] = shared[3 - l];
}
