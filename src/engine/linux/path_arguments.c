#include "engine/linux/path_arguments.h"

long path_argument_read(guest_addr address, char path[PATH_MAX])
{
    long length = guest_read_string(address, path, PATH_MAX);

    return length < 0 ? length : 0;
}

long path_argument_find(struct place *place, int directory_fd, guest_addr address, int at_flags)
{
    char path[PATH_MAX];
    long error = path_argument_read(address, path);

    return error ? error : place_find(place, directory_fd, path, at_flags);
}
