/* A *lane* issues ready commands one at a time onto its stream, and retires them in the same order.
 *
 * A thread that enqueues onto an idle lane issues the command itself, and a thread that waits retires it itself, so
 * the common case involves no other thread. Otherwise a task of the lane's issues, and one watcher retires for all
 * lanes. Lanes are never destroyed: a queue gives its lanes back to the device, for the next queue. */
#pragma once

#include "runtime/command.h"

cl_int lane_take(cl_device_id device, struct lane **lane);
void lane_give_back(cl_device_id device, struct lane *lane);

/* With the scheduler's lock held: for a command that has just been connected, and for one that has become ready. */
void lane_submit_and_unlock(struct command *command);
void lane_add_ready(struct command *command, struct followup *followup);

/* Completes the commands whose fences have passed. With `poll` it asks the device; otherwise it goes by what is known.
 */
void lane_retire(struct lane *lane, bool poll);
/* Somebody has begun to care how soon completion is noticed. */
void lanes_look_again(void);
