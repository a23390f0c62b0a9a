#include "engine/task/rows.h"

#include <stdio.h>
#include <string.h>

#include "engine/machine/outcome.h"
#include "engine/machine/settings.h"
#include "engine/memory/shared.h"

static RUN_SHARED uint32_t last_image;

/* Threads beyond the limit share two rows, so that --only still adds up. */
static uint32_t own_rows(void)
{
    return outcome->row_limit - 2;
}

void rows_rename(struct thread *thread)
{
    struct engine_row *row = thread->schedule.row;

    if (!row || row - outcome->rows >= own_rows())
        return;
    row->tid = thread->tid;
    memcpy(row->thread_name, thread->name, sizeof row->thread_name);
}

void rows_start(struct thread *thread, const struct engine_row *sibling)
{
    const struct image *image = thread->process->image;
    bool own = outcome->row_count < own_rows();
    bool selected = image->selected && (!settings->first_process_only || !outcome->row_count ||
                                        thread->process->pid == outcome->rows[0].pid);
    struct engine_row *before_exec = thread->schedule.row;
    struct engine_row *row = &outcome->rows[own ? outcome->row_count : own_rows() + selected];

    thread->schedule.row = row;
    row->selected = selected;
    snprintf(row->program, sizeof row->program, "%s", own ? image->name : "(all later threads)");
    if (own) {
        row->pid = thread->process->pid;
        row->image = sibling ? sibling->image : ++last_image;
        rows_rename(thread);
    }
    outcome->row_count = own ? outcome->row_count + 1 : outcome->row_limit;
    if (before_exec)
        probes_exec(before_exec, row);
}

void rows_inherit(struct thread *child)
{
    bool is_sibling = child->process == current->process;

    rows_start(child, is_sibling ? current->schedule.row : NULL);
    if (!is_sibling)
        probes_fork(current->schedule.row, child->schedule.row);
}
