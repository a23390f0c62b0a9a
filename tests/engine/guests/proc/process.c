/* /proc/PID for this process, its threads and its child. */
#include <dirent.h>
#include <pthread.h>
#include <sys/mman.h>

#include "file/files.h"

static int count_entries(const char *path)
{
    DIR *directory = opendir(path);
    int count = 0;

    EXPECT(directory);
    for (struct dirent *entry; (entry = readdir(directory));)
        count += entry->d_name[0] != '.';
    closedir(directory);
    return count;
}

static void *in_thread(void *unused)
{
    char text[64];

    EXPECT(count_entries("/proc/self/task") == 2);
    EXPECT(atoi(read_file("/proc/thread-self/stat")) == gettid());
    snprintf(text, sizeof text, "/proc/self/task/%d/comm", gettid());
    write_file(text, "worker");
    EXPECT(pthread_getname_np(pthread_self(), text, sizeof text) == 0);
    EXPECT(strcmp(text, "worker") == 0 && holds("/proc/self/comm", "process\n"));
    return unused;
}

static void own_state(const char *program)
{
    char expected[64];
    int fields = 1, before = count_entries("/proc/self/fd");

    EXPECT(atoi(link_target("/proc/self")) == getpid() && holds("/proc/self/cmdline", program));
    EXPECT(status_of("/proc/self/exe").st_ino == status_of(program).st_ino);
    EXPECT(dup(0) >= 0 && count_entries("/proc/self/fd") == before + 1);
    for (const char *text = read_file("/proc/self/stat"); *text; text++)
        fields += *text == ' ';
    EXPECT(fields == 52);
    snprintf(expected, sizeof expected, "\nPid:\t%d\nPPid:\t%d\n", getpid(), getppid());
    EXPECT(strstr(read_file("/proc/self/status"), expected));
}

static void own_mappings(void)
{
    char expected[64];
    pthread_attr_t attributes;
    size_t size;
    void *stack;

    write_file("mapped", "text");
    char *page = mmap(NULL, 4096, PROT_READ, MAP_SHARED, open("mapped", O_RDONLY), 0);

    snprintf(expected, sizeof expected, "%08lx-%08lx r--s 00000000 ", (long)page,
             (long)page + 4096);
    char *line = strstr(read_file("/proc/self/maps"), expected);

    EXPECT(line && ends_with(strtok(line, "\n"), "/mapped"));
    /* The C library finds the first thread's stack in that file. */
    EXPECT(pthread_getattr_np(pthread_self(), &attributes) == 0);
    EXPECT(pthread_attr_getstack(&attributes, &stack, &size) == 0);
    EXPECT(expected > (char *)stack && expected < (char *)stack + size);
}

static void child_state(void)
{
    char path[64];
    siginfo_t info;
    pid_t child = fork();

    if (child == 0)
        _exit(0);
    snprintf(path, sizeof path, "/proc/%d/stat", child);
    EXPECT(waitid(P_PID, child, &info, WEXITED | WNOWAIT) == 0 && strstr(read_file(path), ") Z "));
    int fd = open(path, O_RDONLY);

    expect_success_of(child);
    EXPECT_ERROR(read(fd, &info, 1), ESRCH);
    EXPECT_ERROR(open(path, O_RDONLY), ENOENT);
}

int main(int count, char **arguments)
{
    pthread_t thread;

    EXPECT(count == 1);
    own_state(arguments[0]);
    own_mappings();
    EXPECT(pthread_create(&thread, NULL, in_thread, NULL) == 0 && pthread_join(thread, NULL) == 0);
    child_state();
    return 0;
}
