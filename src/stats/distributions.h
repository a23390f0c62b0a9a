/* Student's t distribution. `freedom` is its degrees of freedom, which need not be whole. */
#pragma once

/* The chance of a value at least as far from 0 as `t`, on either side. */
double stats_student_two_tails(double t, double freedom);

/* The value that has `share` of the distribution below it. */
double stats_student_quantile(double share, double freedom);
