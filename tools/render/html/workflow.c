/* The workflow's graph: commands on the left, in the order of their start, and files on the right.
 *
 * An arrow leads from a command to the files that it wrote, and from files to a command that read
 * them. Each arrow has a line of its own beside the files' box, where its bytes are written, so no
 * two labels can overlap. */
#include "views/workflow.h"
#include "base/text.h"
#include "tools/render/html/sections.h"
#include "tools/render/words.h"

enum {
    MOST_NODES = 40,
    LONGEST_LABEL = 46, /* characters */
    /* The rest are pixels. */
    WIDTH = 1000,
    BOX_WIDTH = 350,
    FILES_LEFT = WIDTH - BOX_WIDTH,
    LABEL_WIDTH = 85,
    LABEL_RISE = 7, /* above its arrow */
    LINE = 20,
    GAP = 10,
};

struct command_box {
    const char *name;
    uint64_t started;
    size_t arrows;
    size_t sum_of_heights; /* of its arrows' other ends */
    size_t middle;
};
typedef ARRAY(struct command_box) box_list;

static size_t arrows_of(const struct workflow_node *node)
{
    return node->users[READING].count + node->users[WRITING].count;
}

static uint64_t bytes_of(const struct workflow_node *node)
{
    uint64_t bytes = 0;
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        EACH(user, node->users[direction])
            bytes = known_sum(bytes, user->bytes);
    }
    return bytes;
}

/* Whether the node is among those with the most bytes, which are the ones that are drawn. */
static bool is_drawn(node_list nodes, const struct workflow_node *node)
{
    size_t larger = 0;
    uint64_t bytes = bytes_of(node);
    for (size_t i = 0; i < nodes.count && larger < MOST_NODES; i++)
        larger += bytes_of(&nodes.items[i]) > bytes ||
                  (bytes_of(&nodes.items[i]) == bytes && &nodes.items[i] < node);
    return larger < MOST_NODES;
}

static struct command_box *box_of(box_list *boxes, const struct file_user *user)
{
    EACH(box, *boxes) {
        if (same_text(box->name, user->command))
            return box;
    }
    APPEND(*boxes, (struct command_box){user->command, user->started});
    return &boxes->items[boxes->count - 1];
}

static int by_start(const void *a, const void *b)
{
    return order_of(((const struct command_box *)a)->started,
                    ((const struct command_box *)b)->started);
}

/* Sets each command level with its files, as far as their order allows. Returns the graph's height.
 */
static size_t place_commands(box_list *boxes, node_list nodes)
{
    size_t top = 0;
    EACH(node, nodes) {
        for (enum direction direction = DIRECTIONS; direction-- > 0;) {
            EACH(user, node->users[direction]) {
                struct command_box *box = box_of(boxes, user);
                box->started = LESSER(box->started, user->started);
                box->arrows++;
                box->sum_of_heights += top + LINE / 2;
                top += LINE;
            }
        }
        top += GAP;
    }
    SORT(*boxes, by_start);
    size_t least = LINE / 2;
    EACH(box, *boxes) {
        size_t room_below = (size_t)(boxes->items + boxes->count - box) * (LINE + GAP);
        box->middle =
            GREATER(least, LESSER(box->sum_of_heights / box->arrows, less(top, room_below)));
        least = box->middle + LINE + GAP;
    }
    return GREATER(top, least - LINE / 2);
}

/* The text as HTML, without its middle if it is too long for a box. */
static const char *label_of(text_store *texts, const char *text)
{
    text = plain(texts, text);
    if (strlen(text) <= LONGEST_LABEL)
        return html(texts, text);
    const char *head_end = text + LONGEST_LABEL / 3;
    const char *tail = text + strlen(text) - (LONGEST_LABEL - LONGEST_LABEL / 3 - 3);
    while ((*head_end & 0xc0) == 0x80) /* inside a character of UTF-8 */
        head_end--;
    while ((*tail & 0xc0) == 0x80)
        tail++;
    return html(texts, format_in(texts, "%.*s...%s", (int)(head_end - text), text, tail));
}

static void print_box(FILE *stream, size_t left, size_t top, size_t height, const char *text)
{
    LOCAL_TEXTS(texts);
    fprintf(stream,
            "<g><title>%s</title><rect x=%zu y=%zu width=%d height=%zu rx=%d /><text x=%zu "
            "y=%zu>%s</text></g>\n",
            html(texts, text), left, top, BOX_WIDTH, height, left ? 0 : LINE / 2, left + GAP,
            top + height / 2, label_of(texts, text));
}

static void print_arrow(FILE *stream, size_t at_command, size_t at_files, uint64_t bytes,
                        enum direction direction)
{
    LOCAL_TEXTS(texts);
    const int bend = (BOX_WIDTH + FILES_LEFT - LABEL_WIDTH) / 2;
    fprintf(stream, "<g class=%s><path d=\"M%d %zuC%d %zu %d %zu %d %zuH%d\" />",
            direction == WRITING ? "write" : "read", BOX_WIDTH, at_command, bend, at_command, bend,
            at_files, FILES_LEFT - LABEL_WIDTH, at_files, FILES_LEFT);
    if (direction == WRITING)
        fprintf(stream, "<path class=head d=\"M%d %zul-8 -4v8z\" />", FILES_LEFT, at_files);
    else
        fprintf(stream, "<path class=head d=\"M%d %zul8 -4v8z\" />", BOX_WIDTH, at_command);
    fprintf(stream, "<text x=%d y=%zu>%s</text></g>\n", FILES_LEFT - GAP - 2, at_files - LABEL_RISE,
            size_text(texts, bytes));
}

static void print_graph(FILE *stream, node_list nodes)
{
    box_list boxes = {0};
    fprintf(stream,
            "<svg class=workflow role=img aria-label=\"Commands, and the files that they wrote and "
            "read\" viewBox=\"-1 -%d %d %zu\">\n",
            GAP, WIDTH + 2, GAP + place_commands(&boxes, nodes));
    size_t top = 0;
    EACH(node, nodes) {
        LOCAL_TEXTS(texts);
        print_box(stream, FILES_LEFT, top, arrows_of(node) * LINE, node_text(texts, node));
        for (enum direction direction = DIRECTIONS; direction-- > 0;) {
            EACH(user, node->users[direction]) {
                print_arrow(stream, box_of(&boxes, user)->middle, top + LINE / 2, user->bytes,
                            direction);
                top += LINE;
            }
        }
        top += GAP;
    }
    EACH(box, boxes)
        print_box(stream, 0, box->middle - LINE / 2, LINE, box->name);
    fputs("</svg>\n", stream);
    free(boxes.items);
}

void html_workflow(struct report_page *page)
{
    LOCAL_TEXTS(texts);
    FILE *stream = page->page.stream;
    node_list nodes = workflow_nodes(texts, page->overview->report);
    node_list drawn = {0};
    EACH(node, nodes) {
        if (is_drawn(nodes, node))
            APPEND(drawn, *node);
    }
    fputs("<figure><div class=scroll>", stream);
    print_graph(stream, drawn);
    fputs("</div><figcaption>POSIX bytes <b class=write>written</b> and <b class=read>read</b>. "
          "Files that "
          "the same commands wrote and read share a box.",
          stream);
    if (drawn.count < nodes.count)
        fprintf(stream,
                " %s left out; <code>ioledger report --table workflow</code> has every file.",
                counted(texts, nodes.count - drawn.count, "smaller box is", "smaller boxes are"));
    fputs("</figcaption></figure>\n", stream);
    free(drawn.items);
    nodes_free(&nodes);
}
