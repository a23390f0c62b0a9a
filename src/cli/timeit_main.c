#include "cli/cli.h"

int main(int argc, char **argv)
{
    return timeit_main(argc, argv);
}
