/* A running program's file cannot be written, and /proc/self/exe follows it when it loses its name.
 */
#include <sys/sendfile.h>

#include "files.h"

static void as_copy(void)
{
    EXPECT_ERROR(open("copy", O_WRONLY), ETXTBSY);
    EXPECT_ERROR(truncate("copy", 0), ETXTBSY);
    EXPECT(rename("copy", "moved") == 0 && ends_with(link_target("/proc/self/exe"), "/moved"));
    EXPECT(link("moved", "kept") == 0 && unlink("moved") == 0);
    EXPECT(ends_with(link_target("/proc/self/exe"), "/moved (deleted)"));
    execl("/proc/self/exe", "again", NULL);
    EXPECT(!"the file still runs");
}

int main(int count, char **arguments)
{
    EXPECT(count == 1);
    if (strcmp(arguments[0], "again") == 0)
        return 0;
    if (strcmp(arguments[0], "copy") == 0)
        as_copy();
    int copy = open("copy", O_WRONLY | O_CREAT, 0700);

    EXPECT(sendfile(copy, open("/proc/self/exe", O_RDONLY), NULL, INT_MAX) > 0 && close(copy) == 0);
    pid_t child = fork();

    if (child == 0)
        _exit(execl("copy", "copy", NULL));
    expect_success_of(child);
    EXPECT(truncate("kept", 0) == 0);
    return 0;
}
