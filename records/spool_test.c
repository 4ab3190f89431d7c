/* Tests packing a spool's rows and redirecting its texts, as its writer and a reader see them. */
#include "records/spool.h"

#include "base/sys.h"
#include "base/text.h"
#include "base/unit_test.h"
#include "records/packed_row.h"
#include "records/spool_reader.h"

#include <glob.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

static char directory[] = "spool-test-XXXXXX";
static char *spool_path;

static int create_file(void *unused, uint64_t size)
{
    (void)unused;
    return spool_create_file(directory, size);
}

static void describe_process(void *unused, struct process_row *process)
{
    (void)unused;
    process->id = 1;
}

static void remove_spool(void)
{
    unlink(spool_path);
    rmdir(directory);
}

static void begin_spool(void)
{
    glob_t found;
    LOCAL_TEXTS(texts);
    ck_assert(mkdtemp(directory));
    ck_assert(
        spool_create((struct spool_home){NULL, create_file, describe_process}, CLOCK_KIND_SYSTEM));
    ck_assert_int_eq(glob(format_in(texts, "%s/*", directory), 0, NULL, &found), 0);
    spool_path = copy_text(found.gl_pathv[0]);
    globfree(&found);
    atexit(remove_spool);
}

/* Opens the spool for reading, and lists its rows after the process's own. */
static spool_items open_spool(struct spool_reader *reader)
{
    struct error error;
    static spool_items items;
    ck_assert(spool_open(reader, spool_path, &error));
    ck_assert(reader->is_alive);
    ck_assert(spool_entries(reader, &items, &error));
    return (spool_items){items.items + 1, items.count - 1};
}

START_TEST(packed_cells_come_back_as_they_were)
{
    uint64_t seed = 1;
    for (size_t count = 1; count <= MOST_COLUMNS; count++) {
        union row row = {0};
        union row back;
        uint8_t packed[sizeof row * 2] = {0};
        for (size_t i = 0; i < count; i++) {
            seed = hash_pair(seed, 0);
            row.cells[i].number = seed % 3 ? seed >> (seed >> 8) % 64 : 0;
        }
        size_t size = pack_cells(packed, row.cells, count);
        ck_assert_uint_eq(pack_cells(NULL, row.cells, count), size);
        unpack_cells(back.cells, count, packed, size + count % 8); /* with an entry's padding */
        ck_assert_mem_eq(back.cells, row.cells, count * sizeof *row.cells);
    }
}
END_TEST

START_TEST(nonsense_is_not_unpacked_past_the_row)
{
    uint64_t seed = 1;
    for (int round = 0; round < 10000; round++) {
        uint64_t nonsense[4];
        union cell cells[UINT8_MAX + 1] = {0};
        for (size_t i = 0; i < COUNT_OF(nonsense); i++)
            nonsense[i] = seed = hash_pair(seed, 0);
        unpack_cells(cells, 100, (const uint8_t *)nonsense, seed % sizeof nonsense);
        ck_assert_mem_eq(cells + 100, (union cell[156]){0}, sizeof(union cell[156]));
    }
}
END_TEST

START_TEST(a_reader_finds_each_row_once_whether_it_is_packed_or_not)
{
    begin_spool();
    struct site_row *room = spool_add(TABLE_SITE, &(struct site_row){7, .calls = {1}});
    ck_assert(spool_pack(room));
    spool_refill(room, TABLE_SITE, &(struct site_row){7, .calls = {10}});
    struct site_row *restored = spool_unpack(spool_pack(room));
    restored->calls[READING] += 100;

    struct spool_reader reader;
    spool_items items = open_spool(&reader);
    ck_assert_uint_eq(items.count, 2);
    for (size_t i = 0; i < items.count; i++) {
        union row row;
        ck_assert(spool_load_if_there(&reader, items.items[i], &row));
        ck_assert_uint_eq(row.site.file, 7);
        ck_assert_uint_eq(row.site.calls[READING], i ? 110 : 1);
        ck_assert_str_eq(row.site.dataset.text, "");
    }
}
END_TEST

START_TEST(a_text_that_is_redirected_to_a_redirected_one_shows_the_final_text)
{
    begin_spool();
    union cell first = spool_text_with_room("first", 16);
    union cell second = spool_text_with_room("second", 16);
    spool_add(TABLE_SITE, &(struct site_row){7, .dataset = second});
    spool_redirect(first, spool_text("a name that is longer than either"));
    spool_redirect(second, first);
    ck_assert_str_eq(spool_string(second), "a name that is longer than either");

    struct spool_reader reader;
    union row row;
    spool_items items = open_spool(&reader);
    spool_load(&reader, items.items[0], &row);
    ck_assert_str_eq(row.site.dataset.text, "a name that is longer than either");
}
END_TEST

START_TEST(a_row_whose_name_came_after_the_spool_was_mapped_is_left_out)
{
    begin_spool();
    void *room = spool_add(TABLE_SITE, &(struct site_row){7, .dataset = spool_text("early")});
    struct spool_reader reader;
    union row row;
    spool_items items = open_spool(&reader);
    ck_assert(spool_load_if_there(&reader, items.items[0], &row));
    union cell late = {0};
    while (late.offset < reader.size)
        late = spool_text("late");
    spool_pack(room);
    spool_refill(room, TABLE_SITE, &(struct site_row){7, .dataset = late});
    ck_assert(!spool_load_if_there(&reader, items.items[0], &row));
}
END_TEST

static atomic_bool has_refilled_all;

/* Gives the room one row after another. Each has one number in its first and last counters. */
static void *refill_for_a_while(void *room)
{
    for (uint64_t number = 2; number < 200000; number++) {
        spool_pack(room);
        spool_refill(room, TABLE_HDF5_DATASET,
                     &(struct hdf5_dataset_row){{7, .bytes = {number}}, .flags = number});
    }
    has_refilled_all = true;
    return NULL;
}

START_TEST(a_row_that_is_being_replaced_is_never_read_half_and_half)
{
    begin_spool();
    void *room = spool_add(TABLE_HDF5_DATASET, &(struct hdf5_dataset_row){{7}});
    struct spool_reader reader;
    spool_items items = open_spool(&reader);
    pthread_t writer;
    pthread_create(&writer, NULL, refill_for_a_while, room);
    size_t mixed = 0;
    union row row;
    while (!has_refilled_all) {
        if (spool_load_if_there(&reader, items.items[0], &row))
            mixed += row.dataset.bytes[READING] != row.hdf5_dataset.flags;
    }
    pthread_join(writer, NULL);
    ck_assert_uint_eq(mixed, 0);
    ck_assert(spool_load_if_there(&reader, items.items[0], &row));
    ck_assert_uint_eq(row.hdf5_dataset.flags, 199999);
}
END_TEST

int main(void)
{
    return RUN_TESTS(packed_cells_come_back_as_they_were, nonsense_is_not_unpacked_past_the_row,
                     a_reader_finds_each_row_once_whether_it_is_packed_or_not,
                     a_text_that_is_redirected_to_a_redirected_one_shows_the_final_text,
                     a_row_whose_name_came_after_the_spool_was_mapped_is_left_out,
                     a_row_that_is_being_replaced_is_never_read_half_and_half);
}
