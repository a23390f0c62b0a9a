/* System V segments are shared, counted, and gone with their last attachment. */
#include <semaphore.h>
#include <sys/shm.h>

#include "tasks.h"

static int id;

static struct shmid_ds status(void)
{
    struct shmid_ds result;

    EXPECT(shmctl(id, IPC_STAT, &result) == 0);
    return result;
}

static void post_through_second_attachment(void)
{
    sem_t *semaphore = shmat(id, NULL, 0);

    EXPECT(status().shm_nattch == 3 && status().shm_lpid == getpid());
    EXPECT(usleep(2000) == 0 && sem_post(semaphore) == 0);
}

static void write_to_read_only(void)
{
    *(volatile char *)shmat(id, NULL, SHM_RDONLY) = 1;
}

int main(void)
{
    key_t key = 0x57000000 + getpid();

    EXPECT_ERROR(shmget(key, 5000, 0600), ENOENT);
    EXPECT((id = shmget(key, 5000, IPC_CREAT | IPC_EXCL | 0600)) >= 0);
    char *memory = shmat(id, NULL, 0);

    EXPECT(shmget(key, 0, 0) == id);
    EXPECT_ERROR(shmget(key, 5000, IPC_CREAT | IPC_EXCL), EEXIST);
    EXPECT_ERROR(shmget(key, 5001, 0), EINVAL);
    EXPECT(shmctl(id, IPC_RMID, NULL) == 0);
    EXPECT_ERROR(shmget(key, 0, 0), ENOENT);
    EXPECT(status().shm_segsz == 5000 && status().shm_perm.mode == (SHM_DEST | 0600));

    EXPECT(memory[8191] == 0 && sem_init((sem_t *)memory, 1, 0) == 0);
    pid_t pid = start_child(post_through_second_attachment);

    EXPECT(sem_wait((sem_t *)memory) == 0 && end_of(pid) == 0 && status().shm_nattch == 1);
    EXPECT(run_child(write_to_read_only) == -SIGSEGV);
    EXPECT_ERROR(shmat(id, memory, 0), EINVAL);
    EXPECT_ERROR(shmdt(memory + 4096), EINVAL);
    EXPECT(shmdt(memory) == 0);
    EXPECT_ERROR(shmat(id, NULL, 0), EINVAL);
    return 0;
}
