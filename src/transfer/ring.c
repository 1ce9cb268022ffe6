/* Large staged transfers. A transfer is cut into *chunks*, each of which crosses the link in one DMA through one slot
 * of a ring. All threads work on the same chunk, a piece each, so the link starts early and the slots stay few. */
#include "base/machine.h"
#include "base/parallel.h"
#include "base/wait.h"
#include "transfer/host.h"
#include "transfer/staging.h"

#define SLOT_SIZE (4 * MIB)
#define SHORTEST_PIECE (64 * KIB)
/* Under this size, one thread is done before others have woken. */
#define SMALLEST_SHARED MIB
#define NOTABLE_WAIT (5 * MICROSECONDS)
enum { SLOTS = 8, MAX_RINGS = 7 };
/* With so many, the link is the limit even if each of them works at half its speed. */
enum { PLENTY_OF_THREADS = 12 };

struct slot {
    _Alignas(64) atomic_size_t chunk; /* the one whose turn it is; setting it publishes `ready` */
    struct fence ready;               /* the DMA that has to end before the host touches the slot */
    atomic_size_t pieces_done;
};

struct ring {
    char *memory;
    bool taken;
    struct bell turned;
    struct slot slots[SLOTS];
};

static struct ring rings[MAX_RINGS];
static atomic_size_t rings_taken;
static pthread_mutex_t rings_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t ring_returned = PTHREAD_COND_INITIALIZER;

struct passage {
    struct ring *ring;
    struct stream *stream;
    enum direction direction;
    const struct copy *copy;
    size_t bytes, chunk_size, piece_size, threads;
    _Atomic cl_int status;
    struct failure failure; /* written by whoever sets the status */
};

/* Whether a transfer on this stream could start without waiting for another stream's. */
static bool is_clear_for(const struct ring *ring, const struct stream *stream)
{
    for (const struct slot *slot = ring->slots; slot < ring->slots + SLOTS; slot++)
        if (slot->ready.stream != stream && fence_poll(slot->ready) == CL_RUNNING)
            return false;
    return true;
}

static struct ring *take_ring(const struct stream *stream)
{
    struct ring *chosen = NULL;
    pthread_mutex_lock(&rings_lock);
    for (;;) {
        /* Rings get their memory in order, so an unused one is reached only when no used one will do. */
        for (struct ring *ring = rings; ring < rings + MAX_RINGS; ring++)
            if (!ring->taken && (!chosen || !is_clear_for(chosen, stream)))
                chosen = ring;
        if (chosen)
            break;
        pthread_cond_wait(&ring_returned, &rings_lock);
    }
    chosen->taken = true;
    rings_taken++;
    pthread_mutex_unlock(&rings_lock);

    for (struct slot *slot = chosen->slots; slot < chosen->slots + SLOTS; slot++)
        if (slot->ready.stream != stream) {
            fence_wait(slot->ready);
            slot->ready = (struct fence){0};
        }
    failure_pending()->code = CL_SUCCESS; /* another stream's trouble */
    return chosen;
}

static void return_ring(struct ring *ring)
{
    pthread_mutex_lock(&rings_lock);
    ring->taken = false;
    rings_taken--;
    pthread_cond_signal(&ring_returned);
    pthread_mutex_unlock(&rings_lock);
}

/* After a failure the pieces still take their turns, but do nothing. */
static void check(struct passage *passage, cl_int status)
{
    if (status && atomic_compare_exchange_strong(&passage->status, &(cl_int){CL_SUCCESS}, status))
        passage->failure = *failure_pending();
}

static char *slot_memory(const struct passage *passage, size_t chunk)
{
    return passage->ring->memory + chunk % SLOTS * SLOT_SIZE;
}

static void send_chunk(struct passage *passage, size_t chunk)
{
    size_t from = chunk * passage->chunk_size, to = min_size(from + passage->chunk_size, passage->bytes);
    if (from >= to || passage->status)
        return;
    check(passage, staging_move_device_side(passage->stream, passage->direction, passage->copy, from, to,
                                            slot_memory(passage, chunk)));
    passage->ring->slots[chunk % SLOTS].ready = stream_sharp_end(passage->stream);
}

/* DMA is at its fastest with lines that are in the shared cache, and runs at half speed with lines that are in a core's
 * own. Putting them right takes as long as the copy, so without threads to spare the stores pass all caches by. */
static void move_host_side(const struct passage *passage, size_t from, size_t to, char *slot, bool waited)
{
    /* An upload loses little without it, so it is worth only time that would be spent waiting for the link. */
    bool has_time = passage->direction == UPLOAD ? waited && passage->threads >= PLENTY_OF_THREADS
                                                 : passage->threads >= PLENTY_OF_THREADS * rings_taken;
    if (!has_time || !can_demote()) {
        staging_move_host_side(passage->direction, passage->copy, from, to, slot, true);
        return;
    }
    size_t step = passage->direction == UPLOAD ? 4 * KIB : 16 * KIB;
    for (size_t at = from; at < to; at += step, slot += step) {
        size_t size = min_size(step, to - at);
        staging_move_host_side(passage->direction, passage->copy, at, at + size, slot, passage->direction == DOWNLOAD);
        demote(slot, size);
    }
}

static void move_piece(void *job, size_t index)
{
    struct passage *passage = job;
    size_t from = index * passage->piece_size, to = min_size(from + passage->piece_size, passage->bytes);
    size_t chunk = from / passage->chunk_size, chunk_start = chunk * passage->chunk_size;
    struct slot *slot = &passage->ring->slots[chunk % SLOTS];
    WAIT_UNTIL(&passage->ring->turned, slot->chunk == chunk);
    uint64_t arrival = now();
    check(passage, fence_wait(slot->ready));
    if (!passage->status)
        move_host_side(passage, from, to, slot_memory(passage, chunk) + (from - chunk_start),
                       now() - arrival > NOTABLE_WAIT);

    size_t pieces = divide_up(min_size(passage->chunk_size, passage->bytes - chunk_start), passage->piece_size);
    if (++slot->pieces_done < pieces)
        return;
    send_chunk(passage, passage->direction == UPLOAD ? chunk : chunk + SLOTS);
    slot->pieces_done = 0;
    slot->chunk = chunk + SLOTS;
    bell_ring(&passage->ring->turned);
}

/* The first and last chunk overlap with nothing, so there should be many; but each DMA costs a few microseconds. */
static size_t chunk_size_for(size_t bytes)
{
    size_t size = SMALL_TRANSFER;
    while (size < SLOT_SIZE && size / KIB * size < bytes * 256)
        size *= 2;
    return size;
}

cl_int stage_through_ring(struct stream *stream, enum direction direction, const struct copy *copy)
{
    struct passage passage = {
        .stream = stream, .direction = direction, .copy = copy, .bytes = extent_bytes(copy->extent)};
    passage.chunk_size = chunk_size_for(passage.bytes);
    passage.piece_size = max_size(passage.chunk_size / (SLOT_SIZE / HOST_PIECE), SHORTEST_PIECE);
    passage.threads =
        passage.bytes < SMALLEST_SHARED ? 1 : min_size(passage.bytes / SHORTEST_PIECE, machine()->threads);
    /* If the stream is busy with something long, one thread waits for it, and holds no ring meanwhile. */
    if (passage.bytes > SLOTS * passage.chunk_size || (direction == DOWNLOAD && passage.bytes > MIB))
        TRY(fence_wait(stream_end(stream)));

    struct ring *ring = passage.ring = take_ring(stream);
    if (ring->memory || (ring->memory = staging_allocate(SLOTS * SLOT_SIZE))) {
        for (size_t chunk = 0; chunk < SLOTS; chunk++) {
            ring->slots[chunk].chunk = chunk;
            if (direction == DOWNLOAD)
                send_chunk(&passage, chunk);
        }
        parallel_for(divide_up(passage.bytes, passage.piece_size), passage.threads, move_piece, &passage);
    } else {
        check(&passage, OUT_OF_MEMORY());
    }
    return_ring(ring);
    return passage.status ? FAIL(passage.status, "%s", passage.failure.reason) : CL_SUCCESS;
}
