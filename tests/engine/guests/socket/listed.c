/* /proc/net lists a listener, which is how scripts wait for a server. */
#include <sys/stat.h>

#include "channels.h"

static bool has_line_with(const char *path, const char *text)
{
    FILE *file = fopen(path, "r");
    bool found = false;

    EXPECT(file);
    for (char line[512]; !found && fgets(line, sizeof line, file);)
        found = strstr(line, text) != NULL;
    fclose(file);
    return found;
}

int main(void)
{
    int listener = tcp_listener(AF_INET, 1), local = socket(AF_UNIX, SOCK_STREAM, 0);
    struct stat status;
    char text[128];

    snprintf(text, sizeof text, "0100007F:%04X 00000000:0000 0A",
             ntohs(name_of(listener).v4.sin_port));
    EXPECT(has_line_with("/proc/net/tcp", text));

    EXPECT(bind_to(local,
                   (struct address){sizeof(struct sockaddr_un), .local = {AF_UNIX, "name"}}) == 0);
    EXPECT(listen(local, 1) == 0 && fstat(local, &status) == 0);
    snprintf(text, sizeof text, "00010000 0001 01 %5lu name\n", status.st_ino);
    EXPECT(has_line_with("/proc/net/unix", text));
    return 0;
}
