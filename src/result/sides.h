/* The two things that are compared. In a suite, A is the baseline and B is the present build. */
#pragma once

enum side {
    SIDE_A,
    SIDE_B,
    SIDES
};
