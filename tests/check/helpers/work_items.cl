/* Twins about work-items, for ../work_items.c. Each kernel runs in groups of 64, on zeros, first without `wrong`.
 * With it, a kernel gets the findings that its comments give: the kind, and a piece of the message, in which @N
 * stands for the Nth line after the comment. A kernel without such a comment never gets any. */
#define TWINS(name) kernel void name(global int *a, global int *b, local int *shared, int wrong)
#define G ((int)get_global_id(0))
#define L ((int)get_local_id(0))
#define LOCAL_BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#define ATOMIC(pointer) ((volatile global atomic_int *)(pointer))

/* Races */

//! work-item-race: a read by work-item 0 at @7 and a write by work-item 63 at @4 meet in byte 252 of a local variable
TWINS(read_without_a_barrier)
{
    local int s[64];
    s[L] = L;
    if (!wrong)
        LOCAL_BARRIER;
    a[G] = G ? 0 : s[63];
}

//! work-item-race: at @5 meet in byte
TWINS(large_tile_refilled_with_the_same_values_too_soon)
{
    int sum = 0;
    for (int round = 0; round < 2; round++) {
        shared[L] = b[G];
        LOCAL_BARRIER;
        sum += shared[63 - L];
        if (!wrong)
            LOCAL_BARRIER;
    }
    a[G] = sum;
}

//! work-item-race: meet in byte 0 of buffer
TWINS(groups_add_to_one_total)
{
    if (!L)
        a[wrong ? 0 : G] += 1;
}

//! work-item-race: a write by work-item
TWINS(large_neighbours_store_different_vectors)
{
    vstore4((int4)(1, 2, 3, G), wrong ? G / 2 : G, a);
}

//! work-item-race: meet in byte 5 of buffer
TWINS(byte_written_under_a_word)
{
    if (G == 0)
        a[1] = 0x01010101;
    ((global char *)a)[G == 70 && wrong ? 5 : 8 + G] = 2;
}

//! work-item-race: a read by work-item
TWINS(last_reader_writes)
{
    b[G] = a[0];
    if (G == get_global_size(0) - 1)
        a[!wrong] = 1;
}

//! work-item-race: a write by work-item 2 at @7 and a read by work-item 0 at @5
//! work-item-race: a read by work-item 3 at @8 and a write by work-item 2 at @6
TWINS(third_reader_is_judged_though_not_remembered)
{
    if (G < 2)
        b[G] = *a;
    if (G == 2)
        a[!wrong] = 1;
    if (G == 3)
        b[G] = *a + 1;
}

//! work-item-race: lacks CLK_LOCAL_MEM_FENCE
TWINS(barrier_without_the_local_flag)
{
    shared[L] = L;
    barrier(wrong ? CLK_GLOBAL_MEM_FENCE : CLK_LOCAL_MEM_FENCE);
    a[G] = shared[L ^ 1];
}

//! note, missing-global-fence: lacks CLK_GLOBAL_MEM_FENCE
TWINS(barrier_without_the_global_flag)
{
    a[G] = G;
    barrier(wrong ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE);
    b[G] = a[G ^ 1];
}

//! work-item-race: an atomic write by work-item
TWINS(bins_read_while_others_count)
{
    shared[L] = 0;
    LOCAL_BARRIER;
    atomic_inc(shared + L % 4);
    if (!wrong)
        LOCAL_BARRIER;
    if (L == 63)
        a[G] = shared[3];
}

//! work-item-race: a read by work-item
TWINS(data_behind_a_flag)
{
    if (G == 0) {
        a[0] = 1;
        atomic_store_explicit(ATOMIC(b), 1, wrong ? memory_order_relaxed : memory_order_release);
    }
    if (G % 64 == 63 && atomic_load_explicit(ATOMIC(b), memory_order_acquire))
        a[G] = a[0];
}

//! work-item-race: a read by work-item
TWINS(last_group_sums_the_parts)
{
    a[G] = G;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (!L) {
        if (!wrong)
            mem_fence(CLK_GLOBAL_MEM_FENCE);
        shared[0] = atomic_inc(b) == get_num_groups(0) - 1;
    }
    LOCAL_BARRIER;
    if (shared[0])
        b[1 + L] = a[G ^ 64];
    if (shared[0] && !L && !wrong)
        *b = 0;
}

//! work-item-race: an atomic write by work-item
TWINS(counter_cleared_by_the_first_group)
{
    global int *counter = a + (wrong ? 0 : get_group_id(0));
    if (!(wrong ? G : L))
        *counter = 0;
    barrier(CLK_GLOBAL_MEM_FENCE);
    atomic_inc(counter);
}

//! work-item-race: of buffer
TWINS(local_atomics_order_only_their_group)
{
    local atomic_int arrived;
    if (!L)
        atomic_init(&arrived, 0);
    LOCAL_BARRIER;
    a[G] = G;
    if (atomic_fetch_add(&arrived, 1) == 63)
        b[G] = a[wrong ? 0 : G ^ 32];
}

//! work-item-race: The scope of one does not include the other's group.
TWINS(atomics_of_too_narrow_a_scope)
{
    atomic_fetch_add_explicit(ATOMIC(a), 1, memory_order_relaxed, wrong ? memory_scope_work_group : memory_scope_device);
}

//! work-item-race: an asynchronous copy in the group of work-item
TWINS(copy_not_waited_for)
{
    event_t copied = async_work_group_copy(shared, b, 64, 0);
    int early = wrong ? shared[L] : 0;
    wait_group_events(1, &copied);
    a[G] = early + shared[63 - L];
}

//! work-item-race: a read by work-item
TWINS(neighbour_in_the_sub_group)
{
    shared[L] = L;
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    a[G] = shared[L ^ (wrong ? 32 : 1)] + sub_group_reduce_add(L);
}

void put(int *to, int value)
{
    *to = value;
}

//! work-item-race: local
TWINS(generic_pointer_from_a_table)
{
    int own, *places[] = {shared, a, &own};
    put(places[b[G]] + (wrong ? 0 : L), L);
}

TWINS(lock_around_a_total)
{
    for (bool done = L; !done;) {
        if ((done = !atomic_cmpxchg(b, 0, 1))) {
            *a += 1;
            mem_fence(CLK_GLOBAL_MEM_FENCE);
            atomic_xchg(b, 0);
        }
    }
}

TWINS(float_sum_by_compare_and_exchange)
{
    for (int old = *a; atomic_cmpxchg(a, old, as_int(as_float(old) + 1)) != old;)
        old = *a;
}

TWINS(components_of_one_vector)
{
    global int4 *v = (global int4 *)a + G / 2;
    if (G % 2)
        v->x += 1;
    else
        v->zw += v->yy;
}

TWINS(collectives)
{
    int first, lane;
    if (!L)
        first = G;
    if (!get_sub_group_local_id())
        lane = G;
    a[G] = work_group_scan_inclusive_add(L) + work_group_broadcast(first, 0) + sub_group_broadcast(lane, 0);
}

//! note, same-value-race: All that wrote stored the same value.
TWINS(flag_raised_by_many)
{
    if (wrong || !G)
        *a = 1;
}

struct padded {
    char tag;
    int value;
    char flag;
};

//! note, same-value-race: All that wrote stored the same value.
TWINS(equal_structures_with_unequal_padding)
{
    struct padded item;
    item.tag = item.value = item.flag = 1;
    if (wrong || !G)
        *(global struct padded *)a = item;
}

/* Barriers */

//! barrier-divergence: reached the barrier at @5, but work-item
TWINS(return_before_a_barrier)
{
    if (wrong ? G == 40 : G >= 64)
        return;
    barrier(CLK_GLOBAL_MEM_FENCE);
    a[G] = 1;
}

//! barrier-divergence: of its group went to another, at @
TWINS(large_barrier_in_each_branch)
{
    if ((wrong ? G : get_group_id(0)) % 2)
        LOCAL_BARRIER;
    else
        LOCAL_BARRIER;
}

void wait_for_group(void)
{
    LOCAL_BARRIER;
}

//! barrier-divergence: came to that line by another way
TWINS(one_function_called_in_each_branch)
{
    if ((wrong ? G : get_group_id(0)) % 2) {
        wait_for_group();
        a[G] = 1;
    } else {
        b[G] = 2;
        wait_for_group();
    }
}

//! barrier-divergence: ended without it
TWINS(barrier_in_a_loop_of_uneven_length)
{
    for (int i = L; i < 128 + wrong; i += 64)
        LOCAL_BARRIER;
}

/* Memory that was never written */

//! uninitialized-read: read local memory that was never written, and used the value at @8
TWINS(large_local_array_written_in_part)
{
    local float s[64];
    if (L < 64 - wrong || !get_group_id(0))
        s[L] = L;
    LOCAL_BARRIER;
    float twice = 2 * s[63 - L];
    a[G] = twice;
}

//! uninitialized-read: read local memory
TWINS(local_counter_never_cleared)
{
    if (!L && !wrong)
        shared[0] = 0;
    LOCAL_BARRIER;
    a[G] = atomic_inc(shared);
}

//! uninitialized-read: read private memory
TWINS(sum_that_starts_from_nothing)
{
    int sum;
    if (!wrong)
        sum = 0;
    for (int i = 0; i < L; i++)
        sum += i;
    a[G] = sum;
}

//! uninitialized-read: used the value at @6
TWINS(branch_on_an_unwritten_element)
{
    int flags[4];
    for (int i = wrong; i < 4; i++)
        put(flags + i, i);
    if (flags[L % 4])
        a[G] = 1;
}

//! uninitialized-read: read local memory
TWINS(unwritten_values_are_masked_out)
{
    bool has_value = L < 32 + wrong;
    if (L < 32)
        shared[L] = L;
    a[G] = (shared[L] & -has_value) + shared[L] * (L < 32);
    if ((L < 32) & (shared[L] > 5) || ((L >= 32) | (shared[L] > 5)))
        b[G] = 1;
}

//! uninitialized-read: read private memory
TWINS(word_written_in_the_middle)
{
    uint words[2];
    ((uchar *)words)[4 * wrong + 1] = G;
    a[G] = words[b[G]] >> 8 & 255;
}

struct padded make_item(bool whole)
{
    struct padded item;
    item.tag = item.flag = 1;
    if (whole)
        item.value = 2;
    return item;
}

//! uninitialized-read: read private memory
TWINS(structure_returned_without_a_field)
{
    a[G] = make_item(!wrong).value;
}

//! uninitialized-read: read private memory
TWINS(field_of_a_copied_structure)
{
    struct padded item = make_item(!wrong), copy = item;
    a[G] = copy.value;
}

//! uninitialized-read: read local memory
TWINS(structure_changed_on_its_way_through_local_memory)
{
    local struct padded items[64];
    struct padded item = make_item(!wrong), copy = item;
    copy.tag++;
    items[L] = copy;
    LOCAL_BARRIER;
    a[G] = items[63 - L].value;
}

TWINS(structure_stored_whole_and_its_field_used_if_written)
{
    struct padded item = make_item(L % 2), copy = item;
    ((global struct padded *)a)[G] = copy;
    if (L % 2)
        b[G] = copy.value + 1;
}

//! uninitialized-read: read private memory
TWINS(unwritten_value_added_to_a_local_total)
{
    int sum;
    if (!wrong)
        sum = 0;
    if (!L)
        shared[0] = 0;
    LOCAL_BARRIER;
    atomic_add(shared, sum + L);
    LOCAL_BARRIER;
    a[G] = shared[0];
}

int sign_of(int value)
{
    if (value)
        return value < 0 ? -1 : 1;
}

//! uninitialized-read: read private memory
TWINS(function_that_ends_without_a_result)
{
    sign_of(0);
    a[G] = sign_of(G + !wrong);
}

//! uninitialized-read: read private memory that was never written, and used the value at @10
//! out-of-bounds: where there is no memory. The write was left out.
TWINS(pointer_set_on_some_paths)
{
    global int *target, *unused;
    if (L < 64 - wrong)
        target = a;
    if (b[G])
        unused = b;
    global int *copy = unused;
    target[G] = b[G] ? *copy : 1;
}

//! uninitialized-read: read private memory that was never written, and used the value at @9
TWINS(unwritten_value_in_a_reduction)
{
    int sum, early;
    if (!wrong)
        sum = 0;
    if (L < 32)
        early = L;
    int before = work_group_scan_inclusive_add(early), first = sub_group_broadcast(early, 0);
    a[G] = work_group_reduce_add(sub_group_reduce_max(sum + L));
    b[G] = L < 32 ? before + first : 0;
}

TWINS(padding_in_an_asynchronous_copy)
{
    local struct padded items[64];
    items[L].tag = items[L].value = items[L].flag = 1;
    LOCAL_BARRIER;
    event_t copied = async_work_group_copy((global char *)a + G / 64 * sizeof items, (local char *)items, sizeof items, 0);
    wait_group_events(1, &copied);
}

TWINS(unwritten_values_are_only_moved)
{
    local struct padded items[64];
    struct padded item;
    int4 partly;
    item.tag = item.value = item.flag = partly.y = 1;
    items[L] = item;
    if (L % 2)
        shared[L] = 1;
    LOCAL_BARRIER;
    struct padded copy = items[63 - L];
    copy.flag += partly.y;
    int perhaps = shared[L] + 1;
    ((global struct padded *)a)[G] = copy;
    b[G] = L % 2 ? perhaps : 0;
}

/* Bounds */

//! out-of-bounds: which has 64 bytes. The read gave zero. A later write was left out.
TWINS(one_line_reads_and_writes_outside)
{
    int counts[16] = {0};
    counts[15 + wrong]++;
    a[G] = counts[L % 16];
}

//! out-of-bounds: read 4 bytes at offset 64 of a variable, which has 64 bytes. The read gave zero.
TWINS(large_one_of_two_local_arrays)
{
    local int x[16], y[64];
    y[L] = L;
    if (L < 16)
        x[L] = L;
    LOCAL_BARRIER;
    a[G] = (b[G] + L % 2 ? y : x)[L % 2 ? 63 : 15 + wrong];
}

//! out-of-bounds: wrote 4 bytes at offset 16 of a variable, which has 16 bytes. The write was left out.
TWINS(one_of_two_private_arrays_from_a_table)
{
    int x[4] = {0}, y[8] = {0}, *arrays[] = {x, y};
    arrays[b[G]][3 + wrong] = 1;
    (arrays[b[G] + 1] + 8)[-1] = 1;
    a[G] = x[3] + y[7];
}
