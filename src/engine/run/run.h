#pragma once

/* The life of the current guest thread. */
_Noreturn void run_thread(void);
