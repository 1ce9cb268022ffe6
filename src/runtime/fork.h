/* The driver's threads go on for a moment after the application's last command: they copy what a write captured, free
 * what it used, or are only just starting. A child that was forked then would inherit their locks and half-done work.
 * So where no command is unfinished, `fork` waits until they rest. */
#pragma once

/* The handler that was registered last runs first. Call this once the libraries are loaded whose own handlers take
 * locks that those threads need: the checker and the devices' drivers. */
void prepare_for_forks(void);
