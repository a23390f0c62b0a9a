/* Threads that build and drop lists. They all hold their largest at once, so the peak does not
 * depend on the schedule. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    THREADS = 4,
    NODES = 5000,
};

struct node {
    struct node *next;
    char *text;
};

static pthread_barrier_t all_are_full;
static long rounds;

static struct node *build(long count)
{
    struct node *list = NULL;
    char word[32];

    for (long i = 0; i < count; i++) {
        struct node *node = calloc(1, sizeof *node);

        snprintf(word, sizeof word, "%ld", i * i);
        *node = (struct node){list, strdup(word)};
        if (i % 5 == 0) {
            char *longer = realloc(node->text, 40 + i % 200);

            node->text = longer ? longer : node->text;
        }
        list = node;
    }
    return list;
}

static void drop(struct node *list)
{
    for (struct node *next; list; list = next) {
        next = list->next;
        free(list->text);
        free(list);
    }
}

static void *work(void *unused)
{
    for (long round = 0; round < rounds; round++) {
        struct node *list = build(NODES);

        pthread_barrier_wait(&all_are_full);
        drop(list);
    }
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t threads[THREADS];

    rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    pthread_barrier_init(&all_are_full, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    puts("done");
}
