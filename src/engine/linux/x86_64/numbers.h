/* The numbers of system calls, with those that are newer than the oldest supported headers. */
#pragma once

#include <sys/syscall.h>

#ifndef __NR_cachestat
#define __NR_cachestat 451
#endif

#ifndef __NR_fchmodat2
#define __NR_fchmodat2 452
#endif

#ifndef __NR_setxattrat
#define __NR_setxattrat 463
#endif

#ifndef __NR_getxattrat
#define __NR_getxattrat 464
#endif

#ifndef __NR_listxattrat
#define __NR_listxattrat 465
#endif

#ifndef __NR_removexattrat
#define __NR_removexattrat 466
#endif
