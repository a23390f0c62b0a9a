/* What the modelled kernel's work costs, in cycles. These are round figures for Linux on an
 * ordinary modern core. linux/prices.c has those of the system calls. All are even, so whole
 * nanoseconds. */
#pragma once

enum {
    KERNEL_ENTRY_CYCLES = 300, /* of any system call or fault */
    KERNEL_SIGNAL_CYCLES = 2500,
    KERNEL_WAKE_CYCLES = 2000,
    KERNEL_SWITCH_CYCLES = 3000,
    KERNEL_PAGE_FAULT_CYCLES = 2800, /* with clearing or copying the page, and freeing it later */
    KERNEL_FILE_FAULT_CYCLES = 3000, /* more, for mapping sixteen pages of a file */
    KERNEL_POPULATE_CYCLES = 1200,   /* for a page that comes with no fault */
    KERNEL_FORK_PAGE_CYCLES = 100,
};
