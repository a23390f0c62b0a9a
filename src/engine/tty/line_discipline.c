#include "engine/tty/line_discipline.h"

#include <ctype.h>
#include <signal.h>

enum {
    TAB_COLUMNS = 8,
    DELETE = 127
};

const struct termios2 terminal_default_modes = {
    .c_iflag = ICRNL | IXON,
    .c_oflag = OPOST | ONLCR,
    .c_cflag = B38400 | CS8 | CREAD,
    .c_lflag = ISIG | ICANON | ECHO | ECHOE | ECHOK | ECHOCTL | ECHOKE | IEXTEN,
    .c_cc = {[VINTR] = 3,
             [VQUIT] = 28,
             [VERASE] = DELETE,
             [VKILL] = 21,
             [VEOF] = 4,
             [VMIN] = 1,
             [VSTART] = 17,
             [VSTOP] = 19,
             [VSUSP] = 26,
             [VREPRINT] = 18,
             [VDISCARD] = 15,
             [VWERASE] = 23,
             [VLNEXT] = 22},
    .c_ispeed = 38400,
    .c_ospeed = 38400,
};

static bool has_local(const struct line_discipline *discipline, tcflag_t flags)
{
    return (discipline->modes.c_lflag & flags) == flags;
}

static bool is_key(const struct line_discipline *discipline, unsigned char byte, int key)
{
    return byte && byte == discipline->modes.c_cc[key];
}

static bool is_continuation(const struct line_discipline *discipline, unsigned char byte)
{
    return (discipline->modes.c_iflag & IUTF8) && (byte & 0xc0) == 0x80;
}

static void put(struct packet_queue *queue, const void *data, size_t size)
{
    struct transfer transfer;
    struct iovec part;

    transfer_from_engine(&transfer, &part, (void *)data, size);
    packets_write(queue, &transfer, size);
}

static void print_byte(struct line_discipline *discipline, unsigned char byte)
{
    tcflag_t flags = discipline->modes.c_oflag;
    unsigned to_next_tab = TAB_COLUMNS - discipline->column % TAB_COLUMNS;

    if (byte == '\n') {
        if (flags & (ONLCR | ONLRET))
            discipline->column = 0;
        if (flags & ONLCR)
            put(&discipline->output, "\r", 1);
    } else if (byte == '\r') {
        if ((flags & ONOCR) && discipline->column == 0)
            return;
        if (!(flags & OCRNL) || (flags & ONLRET))
            discipline->column = 0;
        byte = flags & OCRNL ? '\n' : '\r';
    } else if (byte == '\t') {
        discipline->column += to_next_tab;
        if ((flags & TABDLY) == XTABS) {
            put(&discipline->output, "        ", to_next_tab);
            return;
        }
    } else if (byte == '\b') {
        discipline->column -= discipline->column > 0;
    } else if (!iscntrl(byte)) {
        byte = flags & OLCUC ? toupper(byte) : byte;
        discipline->column += !is_continuation(discipline, byte);
    }
    put(&discipline->output, &byte, 1);
}

void discipline_print(struct line_discipline *discipline, const char *text, size_t size)
{
    if (!(discipline->modes.c_oflag & OPOST)) {
        put(&discipline->output, text, size);
        return;
    }
    for (size_t i = 0; i < size; i++)
        print_byte(discipline, text[i]);
}

/* Echoes are lost if nobody reads them. */
static void echo_text(struct line_discipline *discipline, const char *text, size_t size)
{
    if (has_local(discipline, ECHO) && discipline->output.bytes < 2 * TERMINAL_BUFFER_BYTES)
        discipline_print(discipline, text, size);
}

static bool echoes_with_caret(const struct line_discipline *discipline, unsigned char byte)
{
    return has_local(discipline, ECHOCTL) && iscntrl(byte) && byte != '\t';
}

static void echo(struct line_discipline *discipline, unsigned char byte)
{
    if (echoes_with_caret(discipline, byte))
        echo_text(discipline, (char[]){'^', byte ^ 0x40}, 2);
    else
        echo_text(discipline, (char[]){byte}, 1);
}

static void erase_character(struct line_discipline *discipline, bool visibly)
{
    unsigned char byte;

    do
        byte = discipline->line[--discipline->line_size];
    while (discipline->line_size > 0 && is_continuation(discipline, byte));
    for (int cells = 1 + echoes_with_caret(discipline, byte); visibly && cells > 0; cells--)
        echo_text(discipline, "\b \b", 3);
}

static bool ends_in_word(const struct line_discipline *discipline)
{
    unsigned char byte = discipline->line[discipline->line_size - 1];

    return isalnum(byte) || byte == '_' || byte > DELETE;
}

static void erase(struct line_discipline *discipline, unsigned char key)
{
    if (discipline->line_size == 0)
        return;
    if (is_key(discipline, key, VERASE)) {
        erase_character(discipline, has_local(discipline, ECHOE));
        if (!has_local(discipline, ECHOE))
            echo(discipline, key);
    } else if (is_key(discipline, key, VWERASE)) {
        while (discipline->line_size > 0 && !ends_in_word(discipline))
            erase_character(discipline, true);
        while (discipline->line_size > 0 && ends_in_word(discipline))
            erase_character(discipline, true);
    } else if (has_local(discipline, ECHOK | ECHOKE | ECHOE)) {
        while (discipline->line_size > 0)
            erase_character(discipline, true);
    } else {
        discipline->line_size = 0;
        echo(discipline, key);
        echo_text(discipline, "\n", has_local(discipline, ECHOK));
    }
}

static void finish_line(struct line_discipline *discipline)
{
    packets_append(&discipline->input,
                   packet_from_bytes(discipline->line, discipline->line_size, 0));
    discipline->line_size = 0;
}

/* Returns whether the byte had a meaning. */
static bool edit(struct line_discipline *discipline, unsigned char byte)
{
    bool extended = has_local(discipline, IEXTEN);

    if (is_key(discipline, byte, VERASE) || is_key(discipline, byte, VKILL) ||
        (extended && is_key(discipline, byte, VWERASE))) {
        erase(discipline, byte);
    } else if (extended && is_key(discipline, byte, VLNEXT)) {
        discipline->next_is_literal = true;
        echo_text(discipline, "^\b", has_local(discipline, ECHOCTL) ? 2 : 0);
    } else if (has_local(discipline, IEXTEN | ECHO) && is_key(discipline, byte, VREPRINT)) {
        echo(discipline, byte);
        echo_text(discipline, "\n", 1);
        for (size_t i = 0; i < discipline->line_size; i++)
            echo(discipline, discipline->line[i]);
    } else if (is_key(discipline, byte, VEOF)) {
        finish_line(discipline);
    } else if (byte == '\n' || is_key(discipline, byte, VEOL) ||
               (extended && is_key(discipline, byte, VEOL2))) {
        if (byte != '\n')
            echo(discipline, byte);
        else if (has_local(discipline, ECHO) || has_local(discipline, ECHONL))
            discipline_print(discipline, "\n", 1);
        discipline->line[discipline->line_size++] = byte;
        finish_line(discipline);
    } else {
        return false;
    }
    return true;
}

static void store(struct line_discipline *discipline, unsigned char byte)
{
    if (!discipline_is_canonical(discipline))
        put(&discipline->input, &byte, 1);
    else if (discipline->line_size < TERMINAL_LINE_BYTES - 1)
        discipline->line[discipline->line_size++] = byte;
}

static int interrupt(struct line_discipline *discipline, unsigned char byte)
{
    int number = is_key(discipline, byte, VINTR)   ? SIGINT
                 : is_key(discipline, byte, VQUIT) ? SIGQUIT
                 : is_key(discipline, byte, VSUSP) ? SIGTSTP
                                                   : 0;

    if (!number || !has_local(discipline, ISIG))
        return 0;
    if (!has_local(discipline, NOFLSH))
        discipline_flush_input(discipline);
    discipline->stopped = false;
    echo(discipline, byte);
    return number;
}

int discipline_type(struct line_discipline *discipline, unsigned char byte)
{
    tcflag_t flags = discipline->modes.c_iflag;
    bool is_literal = discipline->next_is_literal, is_return;

    byte &= flags & ISTRIP ? 0x7f : 0xff;
    is_return = !is_literal && byte == '\r';
    discipline->next_is_literal = false;
    if (!is_literal) {
        if ((flags & IXON) &&
            (is_key(discipline, byte, VSTART) || is_key(discipline, byte, VSTOP))) {
            discipline->stopped = !is_key(discipline, byte, VSTART);
            return 0;
        }
        int number = interrupt(discipline, byte);
        if (number || (is_return && (flags & IGNCR)))
            return number;
        if (flags & IXANY)
            discipline->stopped = false;
        if (is_return ? flags & ICRNL : byte == '\n' && (flags & INLCR))
            byte = is_return ? '\n' : '\r';
        if (discipline_is_canonical(discipline) && edit(discipline, byte))
            return 0;
    }
    if (is_return && byte == '\n')
        echo_text(discipline, "\n", 1);
    else
        echo(discipline, byte);
    store(discipline, byte);
    return 0;
}

long discipline_read(struct line_discipline *discipline, struct transfer *transfer)
{
    struct packet *first = packets_first(&discipline->input);
    bool by_line = first && discipline_is_canonical(discipline);
    long count =
        packets_peek(&discipline->input, 0, transfer, by_line ? packet_size(first) : SIZE_MAX);

    if (by_line && count == (long)packet_size(first))
        packets_drop(&discipline->input, first);
    else if (count > 0)
        packets_discard(&discipline->input, count);
    return count;
}

void discipline_set_modes(struct line_discipline *discipline, const struct termios2 *modes)
{
    if (!(modes->c_lflag & ICANON) && discipline->line_size > 0)
        finish_line(discipline);
    if ((discipline->modes.c_iflag & IXON) && !(modes->c_iflag & IXON))
        discipline->stopped = false;
    discipline->modes = *modes;
    discipline->modes.c_cflag = (modes->c_cflag & ~(CSIZE | PARENB)) | CS8 | CREAD;
}

void discipline_flush_input(struct line_discipline *discipline)
{
    packets_clear(&discipline->input);
    discipline->line_size = 0;
}
